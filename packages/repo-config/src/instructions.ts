import { posix } from "node:path";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import type { Instruction } from "./agent-config.ts";
import { readDocument } from "./front-matter.ts";
import { CONFIG_LIMITS } from "./limits.ts";
import { importsIn, withoutComments } from "./markdown.ts";
import type { Place } from "./place.ts";
import { describeScope, matchesGlob, type Scope, scopeOf } from "./scope.ts";
import { isOutside, joinPath, type TextFile, type Unread } from "./tree.ts";

/** Both kinds are loaded, since a CLAUDE.md often only points at AGENTS.md. */
const FILE_NAMES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/AGENTS.md"];
/** Other words after an @ name people, packages and decorators. */
const LOOKS_LIKE_A_FILE = /^(\.{0,2}|~)\/|\.(md|mdx|txt|json|ya?ml|toml)$/i;

interface Found {
  kind: Instruction["kind"];
  path: string;
  file: TextFile | Unread;
  scope: Scope | null;
  importers: string[];
}

async function findInFolder(place: Place, folder: string, excludes: string[]): Promise<Found[]> {
  const { tree } = place;
  // A Mac finds claude.md too. Further down, agents.md is as likely to be a page of the docs.
  const respelt = folder === "" ? tree.paths(/^(claude|agents)\.md$/i) : [];
  const names = new Set([...FILE_NAMES, ...respelt].map((name) => joinPath(folder, name)));
  const own = [...names].map(async (path): Promise<Found> => {
    return { kind: "instructions", path, file: await tree.text(path), scope: scopeOf(folder), importers: [] };
  });
  const rules = place.listMarkdown("rule", joinPath(folder, ".claude/rules")).then((paths) =>
    Promise.all(
      paths.map(async (path): Promise<Found> => {
        const read = await readDocument(tree, path);
        if ("why" in read) return { kind: "rule", path, file: read, scope: null, importers: [] };
        const scope = scopeOf(folder, read);
        const file = { realPath: read.realPath, text: read.body, notes: read.notes };
        return { kind: "rule", path, file, scope, importers: [] };
      }),
    ),
  );
  const found = (await Promise.all([Promise.all(own), rules])).flat();
  const isExcluded = (path: string): boolean =>
    excludes.some(
      (glob) => matchesGlob(glob, path) || matchesGlob(glob, `${WORKSPACE_DIR.slice(1)}/${path}`),
    );
  return found
    .filter(({ file }) => !("why" in file && file.isMissing))
    .map((each) => (isExcluded(each.path) ? { ...each, file: { why: "claudeMdExcludes names it." } } : each));
}

/** Takes in files in order, each followed by its imports, and none twice. */
class Collector {
  readonly instructions: Instruction[] = [];
  readonly #place: Place;
  /** By scope, and then by real path and by text: the file that it was loaded as. */
  readonly #seen = new Map<string, Map<string, string>>();

  constructor(place: Place) {
    this.#place = place;
  }

  async add(found: Found): Promise<void> {
    const { kind, path, file, scope, importers } = found;
    const importedBy = importers.slice(-1).map((importer) => `Imported by ${importer}.`);
    const skip = (why: string): void => this.#place.note(kind, path, path, "skipped", [why, ...importedBy]);
    if ("why" in file) return skip(file.why);
    const text = withoutComments(file.text.slice(0, CONFIG_LIMITS.instructionChars + 1)).toWellFormed();
    const twin = this.#twinOf(scope, file.realPath) ?? this.#twinOf(scope, `\n${text}`);
    if (twin === path) return;
    if (twin) return skip(`It is the same as ${twin}.`);
    if (text === "") return skip("It is empty.");
    this.#seenIn(scope).set(file.realPath, path).set(`\n${text}`, path);
    this.instructions.push({ kind, source: path, text, scope });

    const imports = importsIn(text);
    const notes = [...(scope ? [`Loads when ${describeScope(scope)}.`] : []), ...importedBy, ...file.notes];
    if (imports.length > CONFIG_LIMITS.importsPerFile)
      notes.push(`Only its first ${CONFIG_LIMITS.importsPerFile} imports are followed.`);
    this.#place.note(kind, path, path, scope ? "onDemand" : "loaded", notes);
    const wanted = imports.slice(0, CONFIG_LIMITS.importsPerFile);
    for (const imported of await Promise.all(wanted.map((each) => this.#import(each, found, file))))
      if (imported) await this.add(imported);
  }

  async #import(written: string, by: Found, { realPath }: TextFile): Promise<Found | null> {
    const { tree } = this.#place;
    const isAbsolute = /^[/~]/.test(written);
    const folders = [posix.dirname(realPath), posix.dirname(by.path)];
    const candidates = isAbsolute
      ? [written.replace(`${WORKSPACE_DIR}/`, "")]
      : [...new Set(folders.map((folder) => joinPath(folder, written)))];
    const files = await Promise.all(candidates.map((candidate) => tree.text(candidate)));
    const index = Math.max(
      files.findIndex((file) => "text" in file),
      0,
    );
    const path = candidates[index] ?? written;
    let file = files[index] as TextFile | Unread;
    const isMention =
      "why" in file && (file.isMissing || isOutside(path)) && !LOOKS_LIKE_A_FILE.test(written);
    if (isMention) return null;
    const importers = [...by.importers, by.path];
    if (
      importers.length > CONFIG_LIMITS.importHops &&
      !("text" in file && this.#twinOf(by.scope, file.realPath))
    )
      file = { why: `It is more than ${CONFIG_LIMITS.importHops} imports away.` };
    return { ...by, path, file, importers };
  }

  #seenIn(scope: Scope | null): Map<string, string> {
    const key = JSON.stringify(scope);
    const seen = this.#seen.get(key) ?? new Map<string, string>();
    this.#seen.set(key, seen);
    return seen;
  }

  #twinOf(scope: Scope | null, key: string): string | undefined {
    return this.#seenIn(null).get(key) ?? this.#seenIn(scope).get(key);
  }
}

/** `folders` start with the top, and each comes before those inside it. */
export async function loadInstructions(
  place: Place,
  folders: string[],
  excludes: string[],
): Promise<Instruction[]> {
  const found = (await Promise.all(folders.map((folder) => findInFolder(place, folder, excludes)))).flat();
  const collector = new Collector(place);
  for (const each of found.toSorted((a, b) => Number(a.scope !== null) - Number(b.scope !== null)))
    await collector.add(each);
  return collector.instructions;
}
