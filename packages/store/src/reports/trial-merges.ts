import { hash } from "node:crypto";
import { TRIAL_LIMITS, type TrialMerge, type TrialPlan, type TrialResult } from "@nightjar/protocol";
import type { Database } from "../database.ts";
import type { PlannedTrial } from "./trial-plans.ts";

const FRESH_SECONDS = 30;
/** A forge may lock an account whose token it has to refuse again and again. */
const FAILED_REST_SECONDS = 300;
const HELD_MINUTES = TRIAL_LIMITS.minutes + 1;
const UNSEEN_MINUTES = 2;
const KEPT_MS = 14 * 86_400_000;

export interface HeldTrial {
  id: string;
  repoId: string;
  plan: TrialPlan;
  /** Of the same plan. It stands if no tip has moved. */
  earlier: TrialResult | null;
}

export type TrialOutcome = { result: TrialResult } | { problem: string };

/** Trials are made for reports that someone reads or is about to be told of, so an unread one costs nothing. */
export class TrialMerges {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** What is known of this very plan. A worker is asked to try it, or to see whether a tip has moved. */
  async want(reportKey: string, { plan, ...trial }: PlannedTrial): Promise<TrialMerge> {
    const { baseBranch } = plan;
    const id = hash("sha256", JSON.stringify([reportKey, trial.repoId, baseBranch]));
    const text = JSON.stringify(plan);
    await this.#db.$executeRaw`
      INSERT INTO trial_merges AS trial (id, "repoId", plan, "dueAt") VALUES (${id}, ${trial.repoId}, ${text}, now())
      ON CONFLICT (id) DO UPDATE SET plan = excluded.plan, "dueAt" = now(), "unseenSince" = NULL,
        result = CASE WHEN trial.plan = excluded.plan THEN trial.result END,
        problem = CASE WHEN trial.plan = excluded.plan THEN trial.problem END
      WHERE trial.plan <> excluded.plan OR (trial."dueAt" IS NULL AND trial."checkedAt" < now() - interval '1 second' *
        CASE WHEN trial.problem IS NULL THEN ${FRESH_SECONDS}::int ELSE ${FAILED_REST_SECONDS}::int END)`;
    const row = await this.#db.trialMerge.findUnique({ where: { id, plan: text } });
    const { result = null, problem = null, checkedAt = null } = row ?? {};
    const status = result ? "done" : problem ? "failed" : "pending";
    return {
      ...{ ...trial, baseBranch, status, problem },
      result: result ? JSON.parse(result) : null,
      checkedAt: status === "pending" ? null : (checkedAt?.toISOString() ?? null),
    };
  }

  async take(): Promise<HeldTrial | null> {
    const [row] = await this.#db.$queryRaw<
      { id: string; repoId: string; plan: string; result: string | null }[]
    >`
      UPDATE trial_merges SET "dueAt" = now() + ${HELD_MINUTES}::int * interval '1 minute'
      WHERE id = (SELECT id FROM trial_merges WHERE "dueAt" <= now() ORDER BY "dueAt" LIMIT 1 FOR UPDATE SKIP LOCKED)
      RETURNING id, "repoId", plan, result`;
    if (!row) return null;
    const { id, repoId, plan, result } = row;
    return { id, repoId, plan: JSON.parse(plan), earlier: result ? JSON.parse(result) : null };
  }

  /** Does nothing if the plan has changed meanwhile. */
  async finish({ id, plan }: HeldTrial, outcome: TrialOutcome): Promise<void> {
    const result = "result" in outcome ? JSON.stringify(outcome.result) : null;
    const problem = "problem" in outcome ? outcome.problem : null;
    await this.#db.$executeRaw`
      UPDATE trial_merges SET result = ${result}, problem = ${problem}, "checkedAt" = now(), "dueAt" = NULL,
        "unseenSince" = NULL
      WHERE id = ${id} AND plan = ${JSON.stringify(plan)}`;
  }

  async handBack({ id }: HeldTrial): Promise<void> {
    await this.#db.trialMerge.updateMany({ where: { id }, data: { dueAt: new Date(0) } });
  }

  /** Leaves it to a worker that can see the repo's path. False once there seems to be none. */
  async passOn({ id }: HeldTrial): Promise<boolean> {
    // The pause varies, or the same worker's round could always come first.
    const count = await this.#db.$executeRaw`
      UPDATE trial_merges SET "dueAt" = now() + (1 + 3 * random()) * interval '1 second',
        "unseenSince" = coalesce("unseenSince", now())
      WHERE id = ${id} AND coalesce("unseenSince", now()) > now() - ${UNSEEN_MINUTES}::int * interval '1 minute'`;
    return count > 0;
  }

  async forgetOld(): Promise<void> {
    const checkedAt = { lt: new Date(Date.now() - KEPT_MS) };
    await this.#db.trialMerge.deleteMany({ where: { checkedAt, dueAt: null } });
  }
}
