import { isDeepStrictEqual } from "node:util";
import type { Pause } from "@nightjar/agent";
import { type NewEvent, type Variables, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import { LeaseLostError } from "@nightjar/store";
import { CHECKPOINT_LIMITS, type WorkspaceMerge } from "@nightjar/workspace";
import type { StartedDisk } from "../disks.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { announce, confine, policyNow, tellOfMounts } from "./confinement/confine.ts";
import { planConfinement } from "./confinement/plan.ts";
import type { RunContext } from "./context.ts";
import { watchDisk } from "./disk-watch.ts";
import { type Bench, type Provisioned, Provisioner } from "./environment/provision.ts";
import { type Recipe, readRecipe } from "./environment/recipe.ts";
import { startServices } from "./environment/services.ts";
import { makeReportsFolder, variablesFor } from "./environment/variables.ts";
import { newsOfRebuild, newsOfRestart } from "./sandbox-news.ts";
import { baselineWithPatch, fitStartingPatch } from "./starting-patch.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskNetwork } from "./task-network.ts";
import { policyOf } from "./task-policy.ts";

/** The task's sandbox during one lease: kept from the lease before if it can be, else rebuilt from the log. */
export class TaskWorkspace {
  readonly #run: RunContext;
  readonly #git: TaskGit;
  readonly #onDiskFull: (usedMb: number) => void;
  #started: StartedDisk | null = null;
  #isReady = false;
  #watching = new AbortController();

  constructor(run: RunContext, git: TaskGit, onDiskFull: (usedMb: number) => void) {
    this.#run = run;
    this.#git = git;
    this.#onDiskFull = onDiskFull;
  }

  /** Null until the workspace holds the task's latest checkpoint. */
  get sandbox(): Sandbox | null {
    return this.#isReady ? (this.#started?.sandbox ?? null) : null;
  }

  /** For every command in `sandbox`, without secrets. */
  get variables(): Variables {
    return this.#started?.variables ?? {};
  }

  /** Afterwards the next step has to be derived again, since this takes time and may ask for an approval. */
  async prepare(network: TaskNetwork, onFound?: Bench["found"]): Promise<Pause | null> {
    const { signal } = this.#run;
    await unlessAborted(this.#git.repository(), signal);
    const patchedTree = await unlessAborted(fitStartingPatch(this.#run, this.#git), signal);
    if (Array.isArray(patchedTree)) return patchedTree;
    const recipe = await unlessAborted(readRecipe(this.#run, await this.#git.mirror()), signal);
    let outcome = (await this.#reuse(network)) ? "done" : await this.#rebuild(network, recipe, onFound);
    if (outcome === "done") outcome = (await this.#open(network, recipe, patchedTree)) ?? "done";
    this.#isReady = outcome === "done";
    if (!this.#isReady) await this.putAway("discard");
    return Array.isArray(outcome) ? outcome : null;
  }

  /** Whether there is a sandbox, and `followPolicy` would leave it alone. */
  async suitsPolicy(): Promise<boolean> {
    const suits = this.#started?.suits;
    if (
      suits &&
      ((await this.#git.hiddenSetChanged()) || (await policyNow(this.#run)).settings !== suits.settings)
    )
      return false;
    return this.sandbox !== null;
  }

  /** Before each step. Afterwards `sandbox` may be null, so that it has to be prepared again. */
  async followPolicy(): Promise<void> {
    const started = this.#started;
    if (!started?.suits || !this.#isReady) return;
    const { sandbox, suits } = started;
    if (await this.#git.hiddenSetChanged()) return this.#saveAndPutAway(sandbox, "discard");
    const now = await policyNow(this.#run);
    if (now.settings === suits.settings) return;
    // Both are planned on the files as they are now, or any that the agent has made would look like a new rule.
    const before = await planConfinement(started, suits.policy);
    const after = await planConfinement(started, now.policy);
    if (this.#run.disks.driver.confines && !isDeepStrictEqual(before.confinement, after.confinement)) {
      return this.#saveAndPutAway(sandbox, "shelve");
    }
    await announce(this.#run, started, after);
    started.suits = now;
  }

  /** Before each step that has a sandbox. */
  async tellOfMounts(): Promise<void> {
    if (this.#started) await tellOfMounts(this.#run, this.#started);
  }

  /** A sandbox that is behind the log must never be captured. Without it, the next step rebuilds one. */
  async takeMerge({ checkpoint, files }: WorkspaceMerge): Promise<void> {
    const { sandbox } = this;
    if (!sandbox) return;
    const policy = await policyOf(this.#run);
    const paths = files.flatMap(({ path, oldPath }) => (oldPath === undefined ? [path] : [path, oldPath]));
    const hasMounts = Object.values(this.#started?.confinement ?? {}).flat().length > 0;
    const mayMeetUnlisted = hasMounts && files.length >= CHECKPOINT_LIMITS.listedPaths;
    const meetsMounts =
      mayMeetUnlisted || paths.some((path) => policy.denying("edit", `${WORKSPACE_DIR}/${path}`));
    // The mounts are never lifted for git on this disk: the agent has had a hand in its configuration.
    if (meetsMounts && this.#run.disks.driver.confines) return this.putAway("discard");
    const repository = await this.#git.repository();
    await repository.restore(sandbox, checkpoint).catch(() => this.putAway("discard"));
  }

  /** Stores what has changed since the last tool call, as by a background process. */
  async settle(): Promise<void> {
    if (!this.sandbox) return;
    try {
      const { events, blobs } = await this.#git.checkpoint(this.sandbox, { cause: "turn" });
      if (events.length > 0) await this.#run.journal.append(events, blobs);
    } catch (error) {
      await this.dropChanges(error);
    }
  }

  /** The disk no longer matches the latest checkpoint, so it must not be used again. */
  async dropChanges(error: unknown): Promise<void> {
    if (error instanceof LeaseLostError) throw error;
    await this.putAway("discard");
    const cause = error instanceof Error ? error.message : String(error);
    const message = `Whatever changed after the last checkpoint, as by a background process, is lost. ${cause}`;
    await this.#run.journal.append([{ type: "notice", data: { level: "warning", message } }]);
  }

  async putAway(how: "park" | "shelve" | "discard"): Promise<void> {
    const { disks, journal } = this.#run;
    const started = this.#started;
    const checkpointSeq = this.#isReady ? journal.work.checkpoint?.seq : undefined;
    this.#release();
    if (!started) return;
    await (how === "discard" || checkpointSeq === undefined
      ? disks.discard(started)
      : disks[how](started, checkpointSeq));
  }

  #release(): void {
    this.#started = null;
    this.#isReady = false;
    this.#watching.abort();
  }

  /** Once for each sandbox: one that was parked is open already. */
  async #open(network: TaskNetwork, recipe: Recipe, patchedTree: string | null): Promise<Pause | null> {
    const { journal, repo } = this.#run;
    const first = this.#started;
    if (!first || first.variables) return null;
    first.variables = await variablesFor(first.sandbox, recipe.variables, first.toolchain);
    const { sandbox } = await this.#confine(first, network);
    if (repo.checks.length > 0) await makeReportsFolder(sandbox);
    const failure = await startServices(this.#run, sandbox, first.variables);
    if (failure || journal.work.checkpoint) return failure;
    // Only now, since what services write as they start is not the agent's either.
    const { events, blobs } = await (patchedTree
      ? baselineWithPatch(this.#git, sandbox, patchedTree)
      : this.#git.checkpoint(sandbox, { cause: "baseline" }));
    await journal.append(events, blobs);
    return null;
  }

  async #saveAndPutAway(sandbox: Sandbox, how: "shelve" | "discard"): Promise<void> {
    await sandbox.stopProcesses();
    await this.settle();
    await this.putAway(how);
  }

  /** Runs before any command of the agent's does. */
  async #confine(first: StartedDisk, network: TaskNetwork): Promise<StartedDisk> {
    const now = await policyNow(this.#run);
    const { started, plan } = await confine(this.#run, first, now.policy, (next) =>
      this.#adopt(next, network),
    );
    await announce(this.#run, started, plan);
    started.suits = now;
    return started;
  }

  /** Until `until`, the sandbox's processes end with the run, and its disk is held to the task's limit. */
  watch({ sandbox }: StartedDisk, until: AbortSignal): void {
    // At once, and not only with the sandbox: saving a large workspace takes seconds.
    const stopProcesses = (): void => void sandbox.stopProcesses().catch(() => {});
    this.#run.signal.addEventListener("abort", stopProcesses, { signal: until });
    void watchDisk(sandbox, this.#run.settings.taskDiskMb, until).then(
      (usedMb) => usedMb !== null && this.#onDiskFull(usedMb),
    );
  }

  #adopt(started: StartedDisk, network: TaskNetwork): void {
    this.#started = started;
    started.route.egress = network;
    this.#watching.abort();
    this.#watching = new AbortController();
    this.watch(started, this.#watching.signal);
  }

  async #reuse(network: TaskNetwork): Promise<boolean> {
    const { disks, journal } = this.#run;
    const { diskId, checkpoint } = journal.work;
    if (!diskId || !checkpoint) return false;
    const state = { diskId, checkpointSeq: checkpoint.seq };
    const parked = disks.unpark(state);
    if (!parked && (await this.#git.hiddenSetChanged())) return false;
    const started = parked ?? (await disks.restart(state, this.#run.repo));
    if (!started) return false;
    this.#adopt(started, network);
    if (parked) return true;
    await journal.append([this.#startedEvent(diskId, false), ...newsOfRestart(this.#run)]);
    return true;
  }

  #bench(network: TaskNetwork): Bench {
    const { disks, journal, task, repo } = this.#run;
    return {
      start: async (from) => {
        const started = await disks.startFresh(task.id, repo, from);
        this.#adopt(started, network);
        await journal.append([this.#startedEvent(started.diskId, true)]);
        return started;
      },
      reused: ({ commit, builtAt }) =>
        journal.append([{ type: "environment.reused", data: { commit, builtAt } }]),
      release: () => this.#release(),
      discard: () => this.putAway("discard"),
    };
  }

  async #rebuild(network: TaskNetwork, recipe: Recipe, found: Bench["found"]): Promise<Provisioned> {
    const { journal, signal } = this.#run;
    const repository = await this.#git.repository();
    const parts = { repository, network, recipe, bench: { ...this.#bench(network), found } };
    const outcome = await new Provisioner(this.#run, parts).provide();
    const { checkpoint } = journal.work;
    if (outcome !== "done" || !this.#started || !checkpoint) return outcome;
    await unlessAborted(repository.restore(this.#started.sandbox, checkpoint), signal);
    await journal.append(newsOfRebuild(this.#run, checkpoint));
    return "done";
  }

  #startedEvent(diskId: string, freshDisk: boolean): NewEvent {
    return { type: "sandbox.started", data: { driver: this.#run.disks.driver.name, diskId, freshDisk } };
  }
}
