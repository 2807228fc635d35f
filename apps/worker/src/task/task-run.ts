import { setTimeout as sleep } from "node:timers/promises";
import { diskLimitNote, failWith, type Pause, waitFor } from "@nightjar/agent";
import { SandboxLostError } from "@nightjar/sandbox";
import { type Lease, LeaseLostError, Masker } from "@nightjar/store";
import { GitError } from "@nightjar/workspace";
import type { Services } from "../services.ts";
import { logTrouble } from "../trouble-log.ts";
import type { RunContext } from "./context.ts";
import { pauseForGitError } from "./git-failures.ts";
import { Journal } from "./journal.ts";
import { keepLease, type LeaseKeeper } from "./lease-keeper.ts";
import { maskingLogger } from "./secret-logger.ts";
import { TaskGit } from "./task-git.ts";
import { TaskLoop } from "./task-loop.ts";
import { TaskModels } from "./task-models.ts";
import { TaskWorkspace } from "./task-workspace.ts";
import { withoutTerminal } from "./terminal/endings.ts";

/** Lost sandboxes and unexpected errors, with no step between them, before the task fails. */
const MAX_SETBACKS = 5;
const SETBACK_PAUSE_MS = 500;

interface Parts {
  context: RunContext;
  git: TaskGit;
  workspace: TaskWorkspace;
  loop: TaskLoop;
}

/** One lease on one task, from taking it to letting go. */
export class TaskRun {
  readonly #services: Services;
  readonly #lease: Lease;
  readonly #interrupt = new AbortController();
  readonly #models = new TaskModels();
  readonly #masker = new Masker();
  #parts: Parts | null = null;
  /** What ends the run from outside the log. */
  #ending: "handOver" | "lost" | null = null;
  #diskFull: Pause | null = null;
  #setbacks = { count: 0, atStep: 0 };

  constructor(services: Services, lease: Lease) {
    const bindings = { taskId: lease.taskId, lease: lease.generation };
    this.#services = { ...services, logger: maskingLogger(services.logger, bindings, this.#masker) };
    this.#lease = lease;
  }

  handOver(): void {
    this.#end("handOver");
  }

  /** Interrupts nothing: what is under way ends, and nothing more begins. */
  handOverSoon(): void {
    this.#ending ??= "handOver";
    this.#parts?.loop.windDown();
  }

  /** Starts once `earlierRun` has ended. Never rejects: a lease that is not released lapses, and is taken over. */
  async run(earlierRun?: Promise<void>): Promise<void> {
    const { store, settings, logger } = this.#services;
    using keeper = keepLease({
      store,
      lease: this.#lease,
      ttlMs: settings.leaseSeconds * 1000,
      onInput: () => void this.#parts?.context.journal.refresh().catch(() => this.#end("lost")),
      onRenewal: () => this.#reload(),
      onLost: () => this.#end("lost"),
    });
    try {
      await earlierRun;
      this.#parts = await this.#open(keeper);
      logger.info("took a task");
      await this.#drive(this.#parts);
    } catch (error) {
      logger.warn({ err: error }, "lost a task");
    } finally {
      this.#parts?.git.close();
      await this.#parts?.loop.close();
      await this.#parts?.workspace.putAway("discard");
    }
  }

  #end(ending: "handOver" | "lost"): void {
    if (this.#ending !== "lost") this.#ending = ending;
    this.#interrupt.abort();
  }

  async #open({ confirmHeld }: LeaseKeeper): Promise<Parts> {
    const { store, logger } = this.#services;
    const lease = this.#lease;
    const journal: Journal = await Journal.open(store, lease, this.#masker, (events) => {
      logTrouble(logger, events);
      if (journal.state.cancel) this.#interrupt.abort();
    });
    const task = await lease.withRetries(() => store.tasks.get(lease.taskId));
    const saved = await lease.withRetries(() => this.#readSaved(task.repoId));
    journal.masker.learn(saved.secrets);
    const { signal } = this.#interrupt;
    const context = { ...this.#services, ...saved, lease, journal, task, signal, confirmHeld };
    const git = new TaskGit(context);
    const workspace = new TaskWorkspace(context, git, (usedMb) => this.#onDiskFull(usedMb));
    return { context, git, workspace, loop: new TaskLoop(context, { git, workspace, models: this.#models }) };
  }

  async #reload(): Promise<void> {
    if (!this.#parts) return;
    const { context } = this.#parts;
    Object.assign(context, await this.#readSaved(context.task.repoId));
    context.journal.masker.learn(context.secrets);
  }

  async #readSaved(repoId: string): Promise<Pick<RunContext, "repo" | "serverPolicy" | "secrets">> {
    const { store } = this.#services;
    const repo = await store.repos.get(repoId);
    this.#models.saved = await store.models.list(repo.teamId);
    return {
      repo,
      serverPolicy: await store.policy.get(),
      secrets: await store.repoSecrets.open(repoId),
    };
  }

  async #drive(parts: Parts): Promise<void> {
    const { journal } = parts.context;
    while (this.#ending === null) {
      const decidedAtSeq = journal.lastSeq;
      const met = await this.#advance(parts).catch((error: unknown) => this.#recover(parts, error));
      if (!met) continue;
      const pause = await withoutTerminal(journal, met, decidedAtSeq);
      await this.#saveAll(parts);
      const status = pause.findLast((event) => event.type === "status.changed")?.data;
      // Once a task shows as ended, nothing of it may still be running.
      if (status?.status !== "waiting") await parts.workspace.putAway("shelve");
      if (!(await journal.release(pause, decidedAtSeq))) continue;
      parts.context.logger.info({ status: status?.status, reason: status?.reason?.code }, "let go of a task");
      return parts.workspace.putAway("park");
    }
    if (this.#ending === "lost") throw new LeaseLostError();
    await this.#saveAll(parts);
    await parts.workspace.putAway("shelve");
    await journal.handOver();
  }

  async #advance({ context, workspace, loop }: Parts): Promise<Pause | null> {
    const { state } = context.journal;
    if (this.#diskFull && !state.cancel) {
      await workspace.putAway("discard");
      return this.#diskFull;
    }
    // A model can have been saved and chosen since the last renewal.
    if (!this.#models.for(state.options.model).primary) await this.#lease.withRetries(() => this.#reload());
    return loop.advance();
  }

  async #saveAll({ workspace, loop, git }: Parts): Promise<void> {
    await loop.flush();
    await workspace.settle();
    await git.saveDiff();
  }

  /** Whatever broke, the log still says what to do next, on a rebuilt sandbox. */
  async #recover({ context, workspace }: Parts, error: unknown): Promise<Pause | null> {
    const { journal, logger, signal } = context;
    if (error instanceof LeaseLostError) throw error;
    await workspace.putAway("discard");
    if (signal.aborted) return null;
    if (error instanceof GitError && error.code !== "checkpoint") {
      return pauseForGitError(error, journal.work.repoFailures, journal.work.base !== null);
    }
    logger.warn({ err: error }, "a step broke off");
    const { steps } = journal.ledger;
    this.#setbacks = { count: steps === this.#setbacks.atStep ? this.#setbacks.count + 1 : 1, atStep: steps };
    if (this.#setbacks.count < MAX_SETBACKS)
      return sleep(SETBACK_PAUSE_MS * (this.#setbacks.count - 1), null);
    const cause = error instanceof Error ? error.message : String(error);
    const code = error instanceof SandboxLostError || error instanceof GitError ? "sandbox" : "internal";
    return failWith(code, `The task broke off ${MAX_SETBACKS} times in a row: ${cause}`);
  }

  #onDiskFull(usedMb: number): void {
    const { taskDiskMb } = this.#services.settings;
    const message =
      `The task's files took ${usedMb} MB, and NIGHTJAR_TASK_DISK_MB allows ${taskDiskMb}. ` +
      "Retry to go on from the last checkpoint, without the files that git ignores.";
    // A note of its own, since a background process can fill the disk while no call runs.
    const data = { kind: "nudge", text: diskLimitNote(usedMb, taskDiskMb) } as const;
    const notes = (this.#parts?.context.journal.agents.all ?? [])
      .filter(({ job, conversation }) => conversation.hasBegun && !(job && conversation.finalReply))
      .map(({ agentId }) => ({ type: "context.added", agentId, data }) as const);
    this.#diskFull = [...notes, ...waitFor("diskLimit", message)];
    this.#interrupt.abort();
  }
}
