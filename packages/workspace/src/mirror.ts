import { hash } from "node:crypto";
import { readdir, readFile, rm } from "node:fs/promises";
import { join, posix } from "node:path";
import type { RouteOptions } from "@nightjar/sandbox/contract";
import pLimit, { type LimitFunction } from "p-limit";
import { archiveFolder } from "./archive.ts";
import { commitFiles, NO_FILES } from "./commit-files.ts";
import {
  type Base,
  type CommitFiles,
  GitError,
  type Mirror,
  type OpenTaskOptions,
  type Remote,
  type TaskRepository,
} from "./contract.ts";
import { CHECKPOINT_LIMITS, type CheckpointLimits, GIT_LIMITS } from "./limits.ts";
import { ObjectStore } from "./object-store.ts";
import { tryPush } from "./push-trial.ts";
import { fetchObjects, listBranches } from "./remote-branches.ts";
import { openTaskRepository } from "./task-repository.ts";
import { Transport } from "./transport.ts";
import { idsByPath } from "./trees.ts";

export interface MirrorOptions {
  folder: string;
  remote: Remote;
  limits?: Partial<CheckpointLimits>;
  /** For telling whether an address that an LFS server names is private. */
  route?: RouteOptions;
}

/** Each branch's last fetched tip. They tell git what is whole here, and what a remote need not send. */
const FETCHED_REFS = "refs/fetched";
const MAX_LISTING_BYTES = 64 * 1024;

/** By folder, so that tasks which start together download once. Other processes are not waited for. */
const fetchQueues = new Map<string, LimitFunction>();

export async function openMirror({ folder, remote, limits, route }: MirrorOptions): Promise<Mirror> {
  const store = await ObjectStore.open(folder, [FETCHED_REFS]);
  const tips = await removeBrokenRefs(store);
  return new GitMirror(store, new Transport(remote, store, route), { ...CHECKPOINT_LIMITS, ...limits }, tips);
}

/** A ref whose commit is gone, as after a half-finished removal, would fail every fetch. Gives the others' commits. */
async function removeBrokenRefs(store: ObjectStore): Promise<Set<string>> {
  const folder = join(store.folder, FETCHED_REFS);
  const files = (await readdir(folder)).map((name) => join(folder, name));
  const ids = await Promise.all(
    files.map(async (file) => (await readFile(file, "utf8").catch(() => "")).trim()),
  );
  const present = await store.sizesOf(ids);
  const broken = files.filter((_, index) => !present.has(ids[index] ?? ""));
  await Promise.all(broken.map((file) => rm(file, { force: true })));
  return new Set(present.keys());
}

class GitMirror implements Mirror {
  private readonly store: ObjectStore;
  private readonly transport: Transport;
  private readonly limits: CheckpointLimits;
  private readonly queue: LimitFunction;
  /** Commits that were found whole. Asking git again would cost a process for each file that is looked for. */
  private readonly present: Set<string>;

  constructor(store: ObjectStore, transport: Transport, limits: CheckpointLimits, tips: Set<string>) {
    this.present = tips;
    this.store = store;
    this.transport = transport;
    this.limits = limits;
    this.queue = fetchQueues.get(store.folder) ?? pLimit(1);
    fetchQueues.set(store.folder, this.queue);
  }

  async pin(requested: string | null): Promise<Base> {
    for (let attempt = 0; attempt < GIT_LIMITS.attempts; attempt++) {
      const { defaultBranch, tips } = await listBranches(this.transport, this.store);
      const baseBranch = requested ?? defaultBranch ?? "main";
      const baseCommit = tips.get(baseBranch) ?? null;
      if (baseCommit === null && defaultBranch !== null) {
        throw new GitError(
          "noSuchBranch",
          `The repo has no branch "${baseBranch}". Its default is "${defaultBranch}".`,
        );
      }
      if (await this.fetchBranches(tips, [baseBranch, defaultBranch])) {
        return { baseBranch, baseCommit, settingsCommit: tips.get(defaultBranch ?? "") ?? null };
      }
    }
    throw new GitError(
      "unreachable",
      'The remote did not send the whole history. If it is a shallow clone, run "git fetch --unshallow" there.',
    );
  }

  async ensure({ baseBranch, baseCommit, settingsCommit }: Base): Promise<void> {
    const commits = [baseCommit, settingsCommit].filter((commit) => commit !== null);
    if (await this.has(commits)) return;
    const { defaultBranch, tips } = await listBranches(this.transport, this.store);
    for (const names of [[baseBranch, defaultBranch], [...tips.keys()]]) {
      await this.fetchBranches(tips, names);
      if (await this.has(commits)) return;
    }
    // Many servers still hand out a commit that no branch leads to, when asked for it by id.
    await fetchObjects(this.transport, this.store, commits).catch((error: unknown) => {
      if (!(error instanceof GitError && /not our ref|unadvertised/.test(error.detail ?? ""))) throw error;
    });
    for (const commit of commits) {
      if (await this.has([commit])) continue;
      const role = commit === baseCommit ? "started from" : "read the repo's settings from";
      throw new GitError(
        "baseGone",
        `The remote no longer has commit ${commit.slice(0, 12)}, which this task ${role}. A force-push may have removed it. Download the task's diff, or start a new task.`,
      );
    }
  }

  async readFile(
    commit: string,
    path: string,
    maxBytes: number,
    mayRead?: (path: string) => boolean,
  ): ReturnType<Mirror["readFile"]> {
    const inside = posix.normalize(path);
    if (/\p{Cc}|^\.{0,2}(\/|$)/u.test(inside)) return null;
    const found = await this.store.gitLine(["cat-file", "--batch-check", "--follow-symlinks"], {
      input: `${commit}:${inside}\n`,
    });
    const id = /^([\da-f]+) blob \d+$/.exec(found)?.[1];
    if (!id && !(await this.has([commit])))
      throw new GitError("baseGone", `The mirror lacks commit ${commit}.`);
    if (!id || (mayRead && !(await this.isReadable(commit, inside, id, mayRead)))) return null;
    const read = await this.store.tryGit(["cat-file", "blob", id], { maxOutputBytes: maxBytes });
    if (!read.ok && !read.truncated) throw new Error(`Could not read ${path}: ${read.complaint}`);
    return { bytes: read.stdout, truncated: read.truncated };
  }

  async listTop(commit: string): Promise<string[]> {
    const read = await this.store.tryGitOnce(["ls-tree", "-z", commit], {
      maxOutputBytes: MAX_LISTING_BYTES,
    });
    if (!read.ok && !read.truncated) throw new Error(`Could not list ${commit}: ${read.complaint}`);
    const entries = read.stdout.toString().matchAll(/\d+ (\w+) \w+\t([^\0]+)\0/g);
    return [...entries].map(([, kind, name]) => `${name}${kind === "blob" ? "" : "/"}`);
  }

  listFiles(commit: string): Promise<Map<string, string>> {
    return idsByPath(this.store, commit);
  }

  async filesOf(commit: string | null): Promise<CommitFiles> {
    return commit ? commitFiles(this.store, commit) : NO_FILES;
  }

  archive(commit: string, folder: string, mayRead: (path: string) => boolean): AsyncIterable<Uint8Array> {
    return archiveFolder(this.store, { commit, folder, mayRead });
  }

  tryPush(commit: string | null, branch: string): ReturnType<Mirror["tryPush"]> {
    return tryPush(this.store, this.transport, { commit, branch });
  }

  openTask(options: OpenTaskOptions): Promise<TaskRepository> {
    return openTaskRepository({
      ...options,
      mirror: this.store,
      transport: this.transport,
      limits: this.limits,
    });
  }

  /** Git does not say where a link led, so its content must be that of some file that may be read. */
  private async isReadable(
    commit: string,
    path: string,
    id: string,
    mayRead: (path: string) => boolean,
  ): Promise<boolean> {
    if (!mayRead(path)) return false;
    const direct = await this.store.gitLine(["cat-file", "--batch-check"], { input: `${commit}:${path}\n` });
    if (direct.startsWith(id)) return true;
    return (await this.listFiles(commit)).entries().some(([name, blob]) => blob === id && mayRead(name));
  }

  private async has(commits: string[]): Promise<boolean> {
    if (commits.every((commit) => this.present.has(commit))) return true;
    if (!(await this.store.isComplete(commits, ["--all"]))) return false;
    for (const commit of commits) this.present.add(commit);
    return true;
  }

  /** False when a listed tip did not arrive, as when its branch was rewritten meanwhile. */
  private fetchBranches(tips: Map<string, string>, names: (string | null)[]): Promise<boolean> {
    const wanted = [...tips].filter(([name]) => names.includes(name));
    const commits = wanted.map(([, commit]) => commit);
    return this.queue(async () => {
      if (!(await this.has(commits))) {
        await fetchObjects(
          this.transport,
          this.store,
          wanted.map(([name]) => `refs/heads/${name}`),
        );
        if (!(await this.has(commits))) return false;
      }
      for (const [name, commit] of wanted) {
        await this.store.ensureFile(`${FETCHED_REFS}/${hash("sha256", name)}`, `${commit}\n`);
      }
      return true;
    });
  }
}
