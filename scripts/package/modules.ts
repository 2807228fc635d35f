import { existsSync, readFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { dirname, join, posix, relative } from "node:path";
import { ROOT } from "../root.js";
import { filesAt, manifestOf } from "./files.ts";

/** Where a workspace keeps what runs: its source, and what its build writes. */
const RUN_FOLDERS = ["src", "generated", "dist"];

/** An import, or the address of a module that is resolved or started as a thread. */
const MODULE_NAME = /(?<=\b(?:from|import|import\(|resolve\(|URL\()\s*["'])[^"'\s]+(?=["'])/g;
/** Of a template, the folder before its first `${` counts. */
const URL_BESIDE = /new URL\(\s*["`]([^"`$]*)(\$[^`]*)?["`],\s*import\.meta\.url/g;
const PATH_BESIDE = /import\.meta\.dirname((?:,\s*"[^"]*")+)/g;

/** Some workspaces' files, as JavaScript that finds each other by path. All paths are from the checkout's root. */
export class Modules {
  readonly files: string[];
  readonly #exported = new Map<string, string>();

  constructor(workspaces: string[]) {
    this.files = workspaces
      .flatMap((workspace) => RUN_FOLDERS.map((folder) => join(workspace, folder)))
      .filter((folder) => existsSync(join(ROOT, folder)))
      .flatMap((folder) => filesAt(ROOT, folder));
    for (const workspace of workspaces) {
      const { name, exports = {} } = manifestOf(workspace);
      for (const [part, file] of Object.entries(exports)) {
        this.#exported.set(posix.join(name, part), join(workspace, file));
      }
    }
  }

  /** Types become spaces, so a line in a stack trace is that line of the source. */
  compile(file: string): string {
    return this.relink(file, stripTypeScriptTypes(readFileSync(join(ROOT, file), "utf8")));
  }

  /** Points `text`, which was made from `file`, at the JavaScript of the modules that it names. */
  relink(file: string, text: string): string {
    return text.replace(MODULE_NAME, (name) => {
      const target = this.#exported.get(name) ?? join(dirname(file), name);
      if (!target.endsWith(".ts") || !this.files.includes(target)) return name;
      const path = relative(dirname(file), compiledName(target));
      return path.startsWith("../") ? path : `./${path}`;
    });
  }
}

export function compiledName(file: string): string {
  return file.replace(/\.ts$/, ".js");
}

/** The files and folders that `text`, the module `file`, finds from its own place. */
export function pathsNamedIn(file: string, text: string): string[] {
  const urls = [...text.matchAll(URL_BESIDE)].map(([, path = "", rest]) =>
    rest ? path.replace(/[^/]*$/, "") : path,
  );
  const paths = [...text.matchAll(PATH_BESIDE)].map(([, parts = ""]) =>
    join(...(JSON.parse(`[${parts.slice(1)}]`) as string[])),
  );
  return [...urls, ...paths].map((path) => join(dirname(file), path, "."));
}
