import { posix } from "node:path";
import type { RepoFiles } from "./contract.ts";
import { inFolder, nameOf } from "./files.ts";

const MAX_DEPTH = 3;
const MAX_PATTERNS = 100;
/** With more wildcards than these, a match can take without bound. */
const SIMPLE_GLOB = /^[^*{(]*(\{[\w,-]*\}[^*{(]*)?(\*\*?(?!\*)[^*{(]*){0,3}$/;
const NOT_A_PROJECT =
  /^(\..*|_.*|node_modules|vendor(ed)?|third[-_]?party|extern(al)?|deps|dist|build|target|docs?|documentation|website|(.*[-_])?(examples?|samples?|fixtures?|templates?)|demos?|playgrounds?|bench(es|marks?)?|fuzz|tests?|e2e|test[-_]?data|scripts|tools|hack)$/i;

/** The files with such a name that may belong to one of the repo's own projects, from the top down. */
export function projectFiles(files: RepoFiles, name: RegExp): string[] {
  const depth = (path: string): number => path.split("/").length;
  return [...files.ids.keys()]
    .filter((path) => name.test(nameOf(path)))
    .filter((path) => {
      const folders = path.split("/").slice(0, -1);
      return folders.length <= MAX_DEPTH && !folders.some((folder) => NOT_A_PROJECT.test(folder));
    })
    .sort((a, b) => depth(a) - depth(b) || (a < b ? -1 : 1));
}

/** Whether the folder is a member of the workspace at `root`. A pattern that starts with `!` excludes. */
export function isMember(folder: string, root: string, patterns: string[]): boolean {
  const usable = patterns.slice(0, MAX_PATTERNS).filter((pattern) => SIMPLE_GLOB.test(pattern));
  const matches = (pattern: string): boolean =>
    posix.matchesGlob(posix.relative(`/${root}`, `/${folder}`), inFolder("", pattern));
  if (
    !isBelow(folder, root) ||
    usable.some((pattern) => pattern.startsWith("!") && matches(pattern.slice(1)))
  )
    return false;
  return usable.some(matches);
}

export function isBelow(path: string, folder: string): boolean {
  return path !== folder && (folder === "" || path.startsWith(`${folder}/`));
}
