import { type AgentState, type NextStep, nextStep, type Pause } from "@nightjar/agent";
import { SUBAGENT_LIMITS } from "@nightjar/protocol";
import type { RunContext } from "../context.ts";

/** A rate limit runs out, and a budget is raised, with no event in the log. */
const RECHECK_MS = 5000;

export interface Stepper {
  /** False when the sandbox has to be made, or made again, which needs every agent to stand still. */
  isReady(): Promise<boolean>;
  take(agent: AgentState, step: NextStep): Promise<Pause | null>;
}

function statusOf(pause: Pause): { status?: string; message?: string; resumeAt?: string } {
  const { status, reason, resumeAt } = pause.findLast((event) => event.type === "status.changed")?.data ?? {};
  return { status, message: reason?.message, resumeAt };
}

function isWait(pause: Pause): boolean {
  return statusOf(pause).status === "waiting";
}

/** An answer wakes a task whatever it waits for, but only a pause that names a time is woken by the clock. */
function soonest(pauses: Pause[]): Pause | null {
  const timeOf = (pause: Pause): number => Date.parse(statusOf(pause).resumeAt ?? "") || Number.MAX_VALUE;
  return pauses.toSorted((a, b) => timeOf(a) - timeOf(b))[0] ?? null;
}

/** Null when some agent has something to do. */
export function waitOfAll(steps: NextStep[]): Pause | null {
  const pauses = steps.flatMap((step) => (step.kind === "pause" && isWait(step.pause) ? [step.pause] : []));
  return pauses.length === steps.filter(({ kind }) => kind !== "idle").length ? soonest(pauses) : null;
}

function isMerge(step: NextStep): boolean {
  return step.kind === "collect" && !!step.subagent.job?.worktree;
}

/** Takes the steps of a task's agents side by side, for as long as it has subagents. */
export class Scheduler {
  readonly #run: RunContext;
  readonly #stepper: Stepper;
  readonly #underWay = new Map<AgentState, NextStep>();
  /** Pauses that steps ended in. Each holds until the log grows, or the next recheck. */
  readonly #paused = new Map<AgentState, { pause: Pause; atSeq: number }>();
  readonly #errors: unknown[] = [];
  #woken = Promise.withResolvers<void>();

  constructor(run: RunContext, stepper: Stepper) {
    this.#run = run;
    this.#stepper = stepper;
  }

  /** Ends only once no step is under way. It gives a pause when every agent waits. */
  async run(): Promise<Pause | null> {
    using _listening = this.#run.journal.onGrowth(() => this.#woken.resolve());
    using _rechecking = setInterval(() => this.#recheck(), RECHECK_MS);
    for (;;) {
      this.#woken = Promise.withResolvers();
      const pauses = (await this.#mayGoOn()) ? this.#startSteps() : [];
      if (this.#underWay.size > 0) await this.#woken.promise;
      else if (this.#errors.length > 0) throw this.#errors[0];
      else return soonest(pauses);
    }
  }

  #recheck(): void {
    if (this.#paused.size > 0) this.#woken.resolve();
    this.#paused.clear();
  }

  async #mayGoOn(): Promise<boolean> {
    const { journal, signal } = this.#run;
    const isReady = await this.#stepper.isReady().catch((error: unknown) => void this.#errors.push(error));
    return !!isReady && this.#errors.length === 0 && !signal.aborted && journal.state.subagents.length > 0;
  }

  /** Gives the pauses of the agents that wait. */
  #startSteps(): Pause[] {
    const { agents, ledger, lastSeq } = this.#run.journal;
    const pauses: Pause[] = [];
    const merging = new Set<string | null>();
    // Parents come first, so a merge that is due holds back the calls that would keep it waiting.
    for (const agent of agents.all) {
      const underWay = this.#underWay.get(agent);
      const paused = this.#paused.get(agent);
      const step: NextStep =
        underWay ?? (paused?.atSeq === lastSeq ? { kind: "pause", ...paused } : nextStep(agent, ledger));
      if (isMerge(step)) merging.add(agent.worktreeId);
      if (underWay || step.kind === "idle" || step.kind === "cancel") continue;
      if (step.kind === "pause" && (isWait(step.pause) || !agent.job)) pauses.push(step.pause);
      else if (step.kind === "tool" && merging.has(agent.worktreeId)) continue;
      else if (this.#hasRoomFor(agent, step)) this.#start(agent, step);
    }
    return pauses;
  }

  #hasRoomFor(agent: AgentState, step: NextStep): boolean {
    const { ledger } = this.#run.journal;
    const others = [...this.#underWay];
    if (others.length >= SUBAGENT_LIMITS.atOnce) return false;
    if (step.kind === "model") {
      const replying = others.filter(([, { kind }]) => kind === "model").length;
      return ledger.steps + replying < agent.options.limits.maxSteps;
    }
    // A merge resets the files, which would undo what a call is in the middle of.
    const clashes = (other: NextStep): boolean =>
      isMerge(step) ? other.kind === "tool" : step.kind === "tool" && isMerge(other);
    return !others.some(([{ worktreeId }, other]) => worktreeId === agent.worktreeId && clashes(other));
  }

  #start(agent: AgentState, step: NextStep): void {
    this.#underWay.set(agent, step);
    void this.#take(agent, step)
      .catch((error: unknown) => this.#errors.push(error))
      .finally(() => {
        this.#underWay.delete(agent);
        this.#woken.resolve();
      });
  }

  /** What would fail a task fails only the subagent, whose parent is told and goes on. */
  async #take(agent: AgentState, step: NextStep): Promise<void> {
    const { journal } = this.#run;
    const pause = await this.#stepper.take(agent, step);
    if (!pause) return;
    if (isWait(pause) || !agent.job) return void this.#paused.set(agent, { pause, atSeq: journal.lastSeq });
    const summary = `The subagent failed before it had finished. ${statusOf(pause).message}`;
    await journal.logOf(agent).append([{ type: "subagent.finished", data: { ok: false, summary } }]);
  }
}
