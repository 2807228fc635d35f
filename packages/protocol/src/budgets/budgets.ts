import { z } from "zod";
import { Id, Time } from "../primitives.ts";

export const DEFAULT_WARN_AT_PERCENT = 80;

export const BudgetPeriod = z.enum(["day", "month"]);
export type BudgetPeriod = z.infer<typeof BudgetPeriod>;

export const UpdateBudgetRequest = z
  .strictObject({
    /** Zero lets no model call through. */
    limitUsd: z.number().min(0).max(10_000_000),
    // Postgres would read an offset with the opposite sign, and an abbreviation without daylight saving.
    timeZone: z
      .string()
      .max(100)
      .regex(/^(UTC|[A-Z]\w*(\/[\w+-]+)+)$/, "must be UTC, or a name such as Europe/Berlin"),
    warnAtPercent: z.int().min(1).max(99),
  })
  .partial();
export type UpdateBudgetRequest = z.infer<typeof UpdateBudgetRequest>;

/** For one of `teamId` and `userId`. The time zone is UTC unless it is given. */
export const CreateBudgetRequest = UpdateBudgetRequest.required({ limitUsd: true }).extend({
  teamId: Id.optional(),
  userId: Id.optional(),
  period: BudgetPeriod,
});
export type CreateBudgetRequest = z.infer<typeof CreateBudgetRequest>;

export const Budget = z.object({
  id: Id,
  teamId: Id.nullable(),
  userId: Id.nullable(),
  /** The team's or the person's. */
  name: z.string(),
  period: BudgetPeriod,
  timeZone: z.string(),
  limitUsd: z.number(),
  warnAtPercent: z.int(),
  /** The present day or month, of which the fields below speak. */
  startsAt: Time,
  endsAt: Time,
  spentUsd: z.number(),
  /** Calls to models that had no price, which `spentUsd` leaves out. */
  unpricedCalls: z.int(),
  state: z.enum(["ok", "warning", "usedUp"]),
});
export type Budget = z.infer<typeof Budget>;

/** Sums of floats fall a little short: ten calls of $0.10 must use up $1. */
export function usesUp(spentUsd: number, limitUsd: number): boolean {
  return spentUsd + 1e-9 >= limitUsd;
}

/** Such as "daily budget". */
export function budgetName({ period }: Pick<Budget, "period">): string {
  return period === "day" ? "daily budget" : "monthly budget";
}
