import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Checkpoint } from "@nightjar/protocol";
import { createEgress, type Egress } from "@nightjar/sandbox";
import type { RouteOptions } from "@nightjar/sandbox/contract";
import { createRepo, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { serveLfs } from "@nightjar/testing/git-lfs-server";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { startTestSandbox, type TestSandbox } from "@nightjar/testing/sandbox";
import { onTestFinished } from "vitest";
import {
  type Base,
  type Capture,
  type CheckpointLimits,
  type Delivery,
  type DeliveryRequest,
  openMirror,
  type PathPolicy,
  type Remote,
  type TaskRepository,
  type WorkspaceMerge,
} from "../src/index.ts";

export const BRANCH = "nightjar/fix-abc123";
export const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

export async function temporaryFolder(): Promise<string> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "nightjar git 100% ")));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function fixture(...args: Parameters<typeof createRepo>): Promise<FixtureRepo> {
  const repo = await createRepo(...args);
  onTestFinished(() => repo.remove());
  return repo;
}

export function closing<Server extends { close(): Promise<void> }>(server: Server): Server {
  onTestFinished(() => server.close());
  return server;
}

/** Denies the repo's paths that match. */
export function denying(patterns: { read?: RegExp; edit?: RegExp }): PathPolicy {
  return {
    denying: (access, path) =>
      patterns[access]?.test(path.replace("/workspace/", ""))
        ? { text: access === "read" ? "Read(test)" : "Edit(test)", layer: "repo" }
        : null,
  };
}

interface TaskOptions {
  setup?: string;
  policy?: PathPolicy;
  remote?: Remote;
  baseBranch?: string;
  limits?: Partial<CheckpointLimits>;
  branch?: string;
  egress?: Egress;
  route?: RouteOptions;
  skipsSubmodules?: boolean;
}

/** Plays the worker's part for one task, and keeps what its log would. */
export class TestTask {
  readonly packs: Buffer[] = [];
  git!: TaskRepository;
  sandbox!: TestSandbox;
  base!: Base;
  baseline!: Checkpoint;
  checkpoint!: Checkpoint;
  warnings: string[] = [];
  delivered: DeliveryRequest["previous"] = null;
  folder = "";
  policy: PathPolicy;
  secrets: DeliveryRequest["secrets"] = [];
  readonly merged: DeliveryRequest["merged"] = [];
  private readonly remote: Remote;
  private readonly options: TaskOptions;

  private constructor(repo: FixtureRepo, options: TaskOptions) {
    this.remote = options.remote ?? { url: repo.path, credential: null };
    this.options = options;
    this.policy = options.policy ?? denying({});
  }

  static async start(repo: FixtureRepo, options: TaskOptions = {}): Promise<TestTask> {
    const task = new TestTask(repo, options);
    await task.moveToNewWorker();
    await task.prepareSandbox();
    await task.takeBaseline();
    return task;
  }

  /** Checked out and set up, as a snapshot is: with no capture yet. */
  static async setUp(repo: FixtureRepo, options: TaskOptions = {}): Promise<TestTask> {
    const task = new TestTask(repo, options);
    await task.moveToNewWorker();
    await task.prepareSandbox();
    return task;
  }

  /** On a new worker, from a copy of the other task's disk. Null when that does not fit. */
  static async startOver(
    other: TestTask,
    repo: FixtureRepo,
    options: TaskOptions = {},
  ): Promise<TestTask | null> {
    const task = new TestTask(repo, options);
    await task.moveToNewWorker();
    await task.startSandbox();
    const limits = { maxOutputBytes: 1024 ** 3, timeoutMs: 60_000 };
    const disk = await other.sandbox.exec({
      argv: ["tar", "-cC/", "workspace", "var/nightjar/git"],
      ...limits,
    });
    await task.sandbox.exec({ argv: ["tar", "-xC/", "--no-same-owner"], stdin: disk.stdout, ...limits });
    const warnings = await task.git.checkOutOver(task.sandbox, other.base.baseCommit);
    if (!warnings) return null;
    task.warnings = warnings;
    await task.takeBaseline();
    return task;
  }

  /** An empty disk: only the log and the remote are left. */
  async moveToNewWorker(): Promise<void> {
    this.folder = await temporaryFolder();
    await this.reopen();
  }

  /** Another lease on the same disk. */
  async reopen(): Promise<void> {
    const { limits, route, baseBranch = null } = this.options;
    const mirror = await openMirror({
      folder: join(this.folder, "mirror"),
      remote: this.remote,
      limits,
      route,
    });
    this.base ??= await mirror.pin(baseBranch);
    await mirror.ensure(this.base);
    this.git = await mirror.openTask({
      folder: join(this.folder, "task"),
      base: this.base,
      branch: this.options.branch ?? BRANCH,
      policy: async () => this.policy,
    });
    for (const pack of this.packs) await this.git.addPack(pack);
  }

  async rebuild(): Promise<void> {
    await this.moveToNewWorker();
    await this.prepareSandbox();
    await this.rewind(this.checkpoint);
  }

  async rewind(checkpoint: Checkpoint): Promise<void> {
    await this.git.restore(this.sandbox, checkpoint);
    this.checkpoint = checkpoint;
  }

  async run(command: string): Promise<string> {
    const result = await this.sandbox.shell({
      command: `set -e; ${command}`,
      cwd: "/workspace",
      timeoutMs: 60_000,
    });
    if (result.exitCode !== 0) throw new Error(`${command}\n${result.output}`);
    return result.output.trim();
  }

  /** A tool call, and the capture after it. */
  async step(command: string): Promise<Capture | null> {
    await this.run(command);
    return this.keep(await this.git.capture(this.sandbox, this.checkpoint));
  }

  async noticedStep(command: string): Promise<Capture | null> {
    await this.run(command);
    return this.keep(await this.git.captureNoticed(this.sandbox, this.checkpoint));
  }

  /** A delivery that the log never hears of. */
  push(message = "Fix it"): Promise<Delivery> {
    const { baseline, checkpoint, delivered: previous } = this;
    return this.git.deliver({
      baseline,
      checkpoint,
      previous,
      message,
      secrets: this.secrets,
      merged: this.merged,
      signal: new AbortController().signal,
    });
  }

  async deliver(): Promise<Delivery> {
    const delivery = await this.push();
    this.delivered = { tree: delivery.tree, commit: delivery.commit ?? this.delivered?.commit ?? null };
    return delivery;
  }

  /** Takes people's commits into the workspace. */
  async merge(): Promise<WorkspaceMerge> {
    const { baseline, checkpoint, delivered: previous } = this;
    const incoming = await this.git.incoming({
      baseline,
      checkpoint,
      previous,
      signal: new AbortController().signal,
    });
    if (!incoming) throw new Error("There is no branch.");
    const merge = await this.git.merge(checkpoint, [incoming]);
    const commit = incoming.unlogged?.commit ?? previous?.commit ?? null;
    this.delivered = { tree: incoming.to, commit, mergedCommit: incoming.commit };
    this.merged.push(incoming);
    this.keep(merge);
    await this.rewind(merge.checkpoint);
    return merge;
  }

  private async takeBaseline(): Promise<void> {
    this.keep(await this.git.capture(this.sandbox, null));
    this.baseline = this.checkpoint;
  }

  private async startSandbox(): Promise<void> {
    const sandbox = await startTestSandbox({ egress: this.options.egress });
    onTestFinished(() => sandbox.dispose());
    this.sandbox = sandbox;
  }

  private async prepareSandbox(): Promise<void> {
    await this.startSandbox();
    this.warnings = await this.git.checkOut(this.sandbox);
    const submodules = await this.git.submoduleScript();
    if (submodules && !this.options.skipsSubmodules) await this.run(submodules);
    if (this.options.setup) await this.run(this.options.setup);
  }

  private keep(capture: Capture | null): Capture | null {
    if (capture?.pack) this.packs.push(capture.pack);
    if (capture) this.checkpoint = capture.checkpoint;
    return capture;
  }
}

export function pathsOf(listed: { path: string }[] | undefined): string[] | undefined {
  return listed?.map(({ path }) => path);
}

export const LFS_ATTRIBUTES = { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" };

/** A repo behind a token, at a server that has LFS. */
export async function lfsRepo() {
  const credential = { type: "token", token: "s3cret-token" } as const;
  const repo = await fixture(LFS_ATTRIBUTES);
  const server = closing(await startGitHttpServer(repo, credential));
  const lfs = closing(await serveLfs(server, credential));
  return { repo, server, lfs, remote: { url: server.url, credential } };
}

/** Commits a submodule. Its URL may be any that .gitmodules can hold. */
export async function pinSubmodule(
  repo: FixtureRepo,
  path: string,
  url: string,
  commit: string,
): Promise<void> {
  for (const [key, value] of Object.entries({ path, url }))
    await repo.git("config", "--file", ".gitmodules", `submodule.${path}.${key}`, value);
  await repo.git("update-index", "--add", "--cacheinfo", `160000,${commit},${path}`, ".gitmodules");
  await repo.commit({});
}

/** A forge with `app`, whose submodule `lib` is pinned a commit behind its tip and has a submodule `inner`. */
export async function repoWithSubmodules() {
  const [app, lib, inner] = await Promise.all([
    fixture({ a: "1" }),
    fixture({ file: "old" }),
    fixture({ deep: "deep" }),
  ]);
  const server = closing(await startGitHttpServer(app, { siblings: { "lib.git": lib, "inner.git": inner } }));
  await pinSubmodule(lib, "inner", "git@127.0.0.1:inner.git", await inner.git("rev-parse", "HEAD"));
  const old = await lib.git("rev-parse", "HEAD");
  const tip = await lib.commit({ file: "new" });
  await pinSubmodule(app, "lib", "../lib.git", old);
  const egress = createEgress({
    rule: ({ host, port }) =>
      `${host}:${port}` === new URL(server.url).host
        ? { allowed: true, allowPrivate: true, reason: "It is the test's forge." }
        : { allowed: false, reason: "It is not the test's forge." },
    onDecision: () => {},
  });
  return { app, lib, old, tip, options: { egress, remote: { url: server.url, credential: null } } };
}
