import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { ROOT } from "../root.js";
import { manifestOf, write } from "./files.ts";
import { needsOf, pinsFor } from "./lockfile.ts";
import { compiledName, Modules } from "./modules.ts";

const SDK = "packages/sdk";

function declarationName(file: string): string {
  return file.replace(/\.ts$/, ".d.ts");
}

function writeDeclarations(sources: string[], target: string): void {
  const project = join(target, "tsconfig.json");
  write(project, {
    extends: join(ROOT, "tsconfig.json"),
    compilerOptions: {
      noEmit: false,
      declaration: true,
      emitDeclarationOnly: true,
      rootDir: ROOT,
      outDir: target,
      // With Node's types, an inferred `URL` would be written as an import that a browser project lacks.
      types: [],
      lib: ["esnext", "dom"],
    },
    include: [],
    files: sources.map((file) => join(ROOT, file)),
  });
  execaSync("tsc", ["--project", project], { preferLocal: true, cwd: ROOT });
  rmSync(project);
}

/** The SDK with the protocol inside it, and nothing of the service. */
export function layOutSdkPackage(target: string): void {
  const { workspaces, libraries } = needsOf(SDK);
  const modules = new Modules(workspaces);
  writeDeclarations(modules.files, target);
  for (const file of modules.files) {
    write(join(target, compiledName(file)), modules.compile(file));
    const declarations = join(target, declarationName(file));
    write(declarations, modules.relink(file, readFileSync(declarations, "utf8")));
  }
  const { name, version, description, type, exports = {} } = manifestOf(SDK);
  const entries = Object.entries(exports).map(([part, path]) => {
    const file = `./${join(SDK, path)}`;
    return [part, { types: declarationName(file), default: compiledName(file) }];
  });
  const { dependencies } = pinsFor(libraries.filter(({ isDirect }) => isDirect));
  const manifest = { name, version, description, private: true, type };
  write(join(target, "package.json"), { ...manifest, exports: Object.fromEntries(entries), dependencies });
}
