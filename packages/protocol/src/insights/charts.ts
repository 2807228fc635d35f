import { z } from "zod";
import { ZoneName } from "../reports/zone.ts";
import { Verdict } from "../tasks.ts";
import { TaskFilter } from "./filters.ts";

export const CHART_LIMITS = { days: 1830, series: 6 } as const;

const Day = z.iso.date("must be a date such as 2027-01-31");

export const Grouping = z.enum(["model", "repo", "person"]);
export type Grouping = z.infer<typeof Grouping>;

export const Interval = z.enum(["day", "week", "month"]);
export type Interval = z.infer<typeof Interval>;

export const ChartQuery = z.strictObject({
  ...TaskFilter.shape,
  /** The first and the last day. By default they are the 30 days that end today. */
  from: Day.optional(),
  to: Day.optional(),
  timeZone: ZoneName.default("UTC"),
  by: Grouping.default("model"),
  /** The shortest period that is wanted. A long range gets a longer one. */
  interval: Interval.default("day"),
});
export type ChartQuery = z.infer<typeof ChartQuery>;

/** Sums, so that any of them can be added up. Spend counts when it was spent, and a task when it was asked for. */
export const Figures = z.object({
  usd: z.number(),
  /** Calls to a model that had no price, which `usd` lacks. */
  unpricedCalls: z.int(),
  tasks: z.int(),
  ...z.object(Object.fromEntries(Verdict.options.map((each) => [each, z.int()])) as Record<Verdict, z.ZodInt>)
    .shape,
  /** Tasks that failed without a verdict. */
  failed: z.int(),
  /** Pull requests, by their state. */
  open: z.int(),
  merged: z.int(),
  closed: z.int(),
  /** Tasks that finished or failed, with the time that they ran and the approvals that they asked for. */
  ended: z.int(),
  runMs: z.number(),
  approvals: z.int(),
});
export type Figures = z.infer<typeof Figures>;

export const FIGURE_NAMES = Figures.keyof().options;

export function sumOf(parts: Partial<Figures>[]): Figures {
  const sum = {} as Figures;
  for (const name of FIGURE_NAMES) sum[name] = parts.reduce((total, part) => total + (part[name] ?? 0), 0);
  return sum;
}

export const Charts = z.object({
  from: Day,
  to: Day,
  interval: Interval,
  /** The first day of each period. Weeks begin on Monday. The first and last periods may be cut short. */
  periods: z.array(Day),
  /** Every model, repo or person, the one with most tasks first. `id` is null for those without an account. */
  groups: z.array(z.object({ id: z.string().nullable(), name: z.string(), total: Figures })),
  /** A point for each period: of the first groups, and then of all others together. */
  series: z.array(z.object({ name: z.string(), points: z.array(Figures) })),
});
export type Charts = z.infer<typeof Charts>;
