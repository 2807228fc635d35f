import { randomUUID } from "node:crypto";
import { mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { AUTHOR, git, gitLine } from "@nightjar/workspace/git";
import type { Files } from "./suite.ts";

/** Each file's mode and object id, by its path. A path's bytes are held as Latin-1, since it need not be UTF-8. */
export type Tree = Map<string, string>;

/** With a fixed date, equal files give equal commits. */
const COMMIT_ENV = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, AUTHOR.name],
    [`GIT_${role}_EMAIL`, AUTHOR.email],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

export function readablePath(path: string): string {
  return Buffer.from(path, "latin1").toString();
}

/** A temporary folder of bare repos. Nothing is ever checked out, so no task's file is a file on the host. */
export class Scratch implements AsyncDisposable {
  readonly folder: string;
  readonly #gitDir: string;

  private constructor(folder: string) {
    this.folder = folder;
    this.#gitDir = join(folder, "objects.git");
  }

  /** It can read the objects of the `history` repo. */
  static async open(history: string | null): Promise<Scratch> {
    const objects = history && (await objectsOf(history));
    const scratch = new Scratch(await realpath(await mkdtemp(join(tmpdir(), "nightjar-eval-"))));
    await git(["init", "--bare", "--template=", scratch.#gitDir]);
    if (objects) await writeFile(join(scratch.#gitDir, "objects/info/alternates"), `${objects}\n`);
    return scratch;
  }

  async treeAt(commit: string): Promise<Tree> {
    const listing = await git(["ls-tree", "-r", "-z", commit], { gitDir: this.#gitDir });
    const rows = listing.toString("latin1").matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
    return new Map(rows.map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
  }

  async treeOf(files: Files): Promise<Tree> {
    const tree: Tree = new Map();
    for (const [path, input] of Object.entries(files)) {
      const id = await gitLine(["hash-object", "-w", "--stdin"], { gitDir: this.#gitDir, input });
      tree.set(Buffer.from(path).toString("latin1"), `${input.startsWith("#!") ? "100755" : "100644"} ${id}`);
    }
    return tree;
  }

  /** A commit with no parent. */
  async commit(tree: Tree): Promise<string> {
    const index = join(this.folder, `${randomUUID()}.index`);
    const options = { gitDir: this.#gitDir, env: { ...COMMIT_ENV, GIT_INDEX_FILE: index } };
    const input = Buffer.from([...tree].map(([path, entry]) => `${entry}\t${path}\0`).join(""), "latin1");
    await git(["update-index", "-z", "--index-info"], { ...options, input });
    const id = await gitLine(["write-tree"], options);
    await rm(index, { force: true });
    return gitLine(["commit-tree", "-m", "Start", id], options);
  }

  /** Makes a repo that holds this commit's objects and no others, and gives its path. */
  async publish(commit: string): Promise<string> {
    const path = join(this.folder, `${randomUUID()}.git`);
    await git(["init", "--bare", "--template=", "--initial-branch=main", path]);
    await git(["push", path, `${commit}:refs/heads/main`], { gitDir: this.#gitDir });
    return path;
  }

  /** The files of a branch that was pushed to a published repo. */
  async fetch(path: string, branch: string): Promise<Tree> {
    const ref = `refs/work/${randomUUID()}`;
    await git(["fetch", "--no-write-fetch-head", path, `refs/heads/${branch}:${ref}`], {
      gitDir: this.#gitDir,
    });
    return this.treeAt(ref);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }
}

async function objectsOf(repo: string): Promise<string> {
  try {
    return await gitLine(["-C", repo, "rev-parse", "--path-format=absolute", "--git-path", "objects"]);
  } catch (error) {
    throw new Error(`Cannot read the history of ${repo}. ${(error as Error).message}`);
  }
}
