import { readable } from "./git.ts";
import type { TaskStore } from "./task-store.ts";
import { displayPath, fromRecords, type RawPath, SUBMODULE_MODE } from "./trees.ts";

const NAMED_PATHS = 5;

function someOf(paths: RawPath[]): string {
  const names = readable(paths.slice(0, NAMED_PATHS).map(displayPath).join(", "));
  return paths.length > NAMED_PATHS ? `${names} and ${paths.length - NAMED_PATHS} more` : names;
}

/** What a fresh workspace lacks, a sentence each. */
export async function checkoutWarnings({ objects, start }: TaskStore): Promise<string[]> {
  if (start.head === null) {
    return ["The repo has no commits, so the task's branch will have no base for a pull request."];
  }
  const rows = fromRecords(await objects.git(["ls-tree", "-r", "-z", start.tree]));
  const pathOf = (row: string): RawPath => row.slice(row.indexOf("\t") + 1);
  const warnings: string[] = [];
  const submodules = rows.filter((row) => row.startsWith(SUBMODULE_MODE)).map(pathOf);
  if (submodules.length > 0)
    warnings.push(`Submodules are not fetched, so these are empty: ${someOf(submodules)}.`);
  const lfs = await objects.tryGit([
    "grep",
    "--quiet",
    "^[^#]*filter=lfs",
    start.tree,
    "--",
    ":(glob)**/.gitattributes",
  ]);
  if (lfs.ok) warnings.push("Git LFS contents are not fetched, so the repo's LFS files are pointers.");
  return warnings;
}
