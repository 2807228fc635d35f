import { isDeepStrictEqual } from "node:util";
import { type Forge, ForgeError, type ForgeOptions, openForge } from "@nightjar/forges";
import { POLL_SECONDS } from "@nightjar/protocol";
import { type ForgeJob, type ForgeWork, type HeldPoll, InvalidFieldError } from "@nightjar/store";
import type { Services } from "../services.ts";
import type { ForgeContext } from "./context.ts";
import { jobsFor, watchOf } from "./happenings.ts";
import { prepareJob } from "./jobs.ts";
import { MAX_JOB_ATTEMPTS, nextJobAttempt, notBefore } from "./retries.ts";

type Shared = Pick<Services, "store" | "logger"> & Pick<ForgeContext, "settings">;

const POLL_MS = POLL_SECONDS * 1000;
const AT_ONCE = new Date(0);
const REPOS_AT_ONCE = 8;

const WORK_WORDS: Record<ForgeWork["kind"], string> = {
  delivery: "read a delivery",
  happening: "start or continue a task",
  comment: "post a comment",
  answer: "post the agent's answer",
  refresh: "update a pull request",
  check: "check a pull request",
  ci: "read a pull request's CI",
};

function reasonOf(error: unknown): string {
  if (error instanceof InvalidFieldError) return `The ${error.field} ${error.message}.`;
  return error instanceof ForgeError ? error.message : "The worker's log has the cause.";
}

/** A worker's share of the work on forges that belongs to no running task. */
export class ForgeChores {
  readonly #shared: Shared;
  readonly #signal: AbortSignal;
  /** A client remembers our login and an App's token. */
  readonly #clients = new Map<string, { options: ForgeOptions; forge: Forge }>();
  readonly #draining = new Set<string>();
  readonly #started = new Set<Promise<unknown>>();

  constructor(shared: Shared, signal: AbortSignal) {
    this.#shared = shared;
    this.#signal = signal;
  }

  /** Starts on the repos that have jobs due, and waits for none, so that a slow forge holds up only its own. */
  async doJobs(): Promise<void> {
    const limit = REPOS_AT_ONCE - this.#draining.size;
    if (limit === 0) return;
    for (const job of await this.#shared.store.forgeJobs.take({ except: [...this.#draining], limit })) {
      this.#draining.add(job.repoId);
      this.#detach(this.#drain(job).finally(() => this.#draining.delete(job.repoId)));
    }
  }

  /** Starts the polls that are due, and waits for none. */
  async poll(): Promise<void> {
    const { forgePolls } = this.#shared.store;
    const pollOne = (held: HeldPoll): Promise<void> =>
      this.#poll(held).catch(async (error: unknown) => {
        if (this.#signal.aborted) return forgePolls.release(held, AT_ONCE);
        await this.#report(held.repoId, "poll", error);
        await forgePolls.release(held, notBefore(error, POLL_MS));
      });
    for (const held of await forgePolls.take()) this.#detach(pollOne(held));
  }

  async findOutdated(): Promise<void> {
    const { forgeLinks, forgeJobs } = this.#shared.store;
    for (const { id: taskId, lastSeq, ...place } of await forgeLinks.outdated())
      await forgeJobs.add(place, { key: `${taskId}:${lastSeq}`, work: { kind: "refresh", taskId } });
    for (const { id: taskId, ...place } of await forgeLinks.takeUnchecked())
      await forgeJobs.add(place, { key: taskId, work: { kind: "check", taskId } });
  }

  /** Resolves when the jobs and polls that have been started are over. */
  async settled(): Promise<void> {
    await Promise.all(this.#started);
  }

  #detach(work: Promise<void>): void {
    const started: Promise<unknown> = work
      .catch((err: unknown) => this.#shared.logger.warn({ err }, "could not finish work on a forge"))
      .finally(() => this.#started.delete(started));
    this.#started.add(started);
  }

  /** Until the job's repo has none due. */
  async #drain(job: ForgeJob): Promise<void> {
    await this.#do(job).catch((error: unknown) => this.#fail(job, error));
    if (this.#signal.aborted) return;
    const [next] = await this.#shared.store.forgeJobs.take({ only: job.repoId });
    if (next) return this.#drain(next);
  }

  async #contextOf(repoId: string): Promise<ForgeContext | null> {
    const { store, settings } = this.#shared;
    const connection = await store.forges.connection(repoId);
    if (!connection) {
      this.#clients.delete(repoId);
      return null;
    }
    const { options } = connection;
    const kept = this.#clients.get(repoId);
    const forge =
      kept && isDeepStrictEqual(kept.options, options)
        ? kept.forge
        : await openForge({ ...options, signal: this.#signal });
    this.#clients.set(repoId, { options, forge });
    return { store, settings, connection, forge };
  }

  async #do(job: ForgeJob): Promise<void> {
    const { forgeJobs, forges } = this.#shared.store;
    if (job.attempts > MAX_JOB_ATTEMPTS) throw new Error("Each worker that took this job was lost.");
    const context = await this.#contextOf(job.repoId);
    // Its numbers would name other issues and pull requests.
    if (context && context.connection.place !== job.place) return forgeJobs.drop(job);
    const act = context && (await prepareJob(context, job));
    if (job.work.kind === "check") {
      await forgeJobs.drop(job);
      return forges.clearTrouble(job.repoId, `Could not ${WORK_WORDS.check}.`);
    }
    await forgeJobs.finish(job, act ?? (async () => null));
    if (job.attempts > 1) await forges.clearTrouble(job.repoId);
  }

  async #fail(job: ForgeJob, error: unknown): Promise<void> {
    const { forgeJobs } = this.#shared.store;
    if (this.#signal.aborted) return forgeJobs.retryAt(job, AT_ONCE);
    const trouble = await this.#report(job.repoId, WORK_WORDS[job.work.kind], error);
    if (job.work.kind === "check") return forgeJobs.drop(job);
    const retryAt = nextJobAttempt(error, job.attempts);
    if (retryAt) return forgeJobs.retryAt(job, retryAt);
    if (job.work.kind === "delivery") return forgeJobs.drop(job);
    await forgeJobs.finish(job, async () => `${trouble} It is not tried again.`);
  }

  async #poll(held: HeldPoll): Promise<void> {
    const { forgePolls, forges } = this.#shared.store;
    const context = await this.#contextOf(held.repoId);
    if (!context) return forgePolls.release(held, notBefore(null, POLL_MS));
    const { place } = context.connection;
    const lastCursor = held.last?.place === place ? held.last.cursor : null;
    const { happenings, cursor } = await context.forge.poll(lastCursor, await watchOf(context));
    const jobs = await jobsFor(context, happenings);
    await forgePolls.release(held, notBefore(null, POLL_MS), { last: { place, cursor }, jobs });
    await forges.noteHeard(held.repoId);
  }

  async #report(repoId: string, what: string, error: unknown): Promise<string> {
    // Its token may be the cause.
    this.#clients.delete(repoId);
    this.#shared.logger.warn({ err: error, repoId }, `could not ${what}`);
    const trouble = `Could not ${what}. ${reasonOf(error)}`;
    await this.#shared.store.forges.noteTrouble(repoId, trouble);
    return trouble;
  }
}
