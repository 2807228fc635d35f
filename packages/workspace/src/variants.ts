import type { Checkpoint, FileChange } from "@nightjar/protocol";
import { AUTHOR_CONFIG } from "./git.ts";
import { carryChanges, writeTree } from "./merge.ts";
import { EMPTY_TREE } from "./object-store.ts";
import type { TaskStore } from "./task-store.ts";
import { changesBetween, displayPath, type Entry, filesBetween, idsByPath } from "./trees.ts";

const CONFIGURATION_BYTES = 1024 * 1024;
const FIXED_DATE = "@946684800 +0000";

/** Null stands for the base of a repo that has no commits. */
type Commit = string | null;

export interface Mix {
  onto: Commit;
  from: Commit;
  /** These become as `from` has them, which may be not at all. */
  paths: ReadonlySet<string>;
  /** What some of them hold instead. */
  texts?: ReadonlyMap<string, string>;
}

/** Reads a commit and its base, and makes the mixtures of the two that a proof runs checks on. */
export class Variants {
  private readonly task: TaskStore;

  constructor(task: TaskStore) {
    this.task = task;
  }

  treeOf(commit: Commit): Promise<string> {
    return this.task.treeOf(commit);
  }

  listFiles(commit: Commit): Promise<Map<string, string>> {
    return idsByPath(this.task.objects, commit ?? EMPTY_TREE);
  }

  /** Null for a submodule, or a file too large to be configuration. */
  async readFile(id: string): Promise<Buffer | null> {
    const blob = await this.task.objects.tryGit(["cat-file", "blob", id], {
      maxOutputBytes: CONFIGURATION_BYTES,
    });
    return blob.ok ? blob.stdout : null;
  }

  filesBetween(base: Commit, commit: string): Promise<FileChange[]> {
    return filesBetween(this.task.objects, base ?? EMPTY_TREE, commit);
  }

  /** A commit that is never pushed. The same mix always gives the same one. */
  async mix({ onto, from, paths, texts }: Mix): Promise<string> {
    const { objects } = this.task;
    const entries = new Map<string, Entry | null>();
    for (const { path, before, after } of await changesBetween(
      objects,
      onto ?? EMPTY_TREE,
      from ?? EMPTY_TREE,
    )) {
      if (!paths.has(displayPath(path))) continue;
      const input = texts?.get(displayPath(path));
      const id =
        input === undefined ? null : await objects.gitLine(["hash-object", "-w", "--stdin"], { input });
      entries.set(path, id && before ? { mode: before.mode, id } : after);
    }
    const tree = await writeTree(objects, onto ?? EMPTY_TREE, entries);
    return objects.gitLine(["commit-tree", tree, ...(onto ? ["-p", onto] : [])], {
      input: "Mix the change and its base for a proof\n",
      config: AUTHOR_CONFIG,
      env: { GIT_AUTHOR_DATE: FIXED_DATE, GIT_COMMITTER_DATE: FIXED_DATE },
    });
  }

  /** A workspace at this commit, with what setup made of the files in `baseline`, or else before setup. */
  async checkpointOf(commit: Commit, branch: string, baseline: Checkpoint | null): Promise<Checkpoint> {
    const { objects, start } = this.task;
    const carried = { from: start.tree, to: await this.treeOf(commit), onto: baseline?.tree ?? start.tree };
    const { tree } = await carryChanges(objects, carried);
    return { tree, head: commit, headBranch: branch, leftOut: baseline?.leftOut ?? [] };
  }
}
