import { z } from "zod";
import { Id, Time } from "../primitives.ts";
import { Task, Verdict } from "../tasks.ts";
import { TrialMerge } from "./trial-merge.ts";
import { ZoneName } from "./zone.ts";

export const MAX_REPORT_TASKS = 1000;

/** In the order of the page. */
export const SECTION_WORDS = {
  ready: "Ready to merge",
  review: "Needs review",
  answered: "Answered",
  blocked: "Blocked on you",
  failed: "Failed",
  notStarted: "Not started",
  running: "Still running",
  settled: "Merged or dropped",
} as const;
export type ReportSection = keyof typeof SECTION_WORDS;
export const REPORT_SECTIONS = Object.keys(SECTION_WORDS) as ReportSection[];
export const ReportSection = z.enum(REPORT_SECTIONS);

export const NextAction = z.enum([
  "openPullRequest",
  "review",
  "decide",
  "choose",
  "resumeBatch",
  "raiseBudget",
  "retry",
  "open",
]);
export type NextAction = z.infer<typeof NextAction>;

export const ReportEntry = z.object({
  task: Task,
  section: ReportSection,
  /** Why it is in that section, in a sentence or two. */
  reason: z.string(),
  action: NextAction,
  /** Of its latest proved commit. `GET /tasks/:id/proof` has the whole. */
  proof: z.object({ verdict: Verdict, headline: z.string(), files: z.int(), flags: z.int() }).nullable(),
  /** The task whose branch it starts from, when that is in the report too. */
  parentId: Id.nullable(),
  /** The task's base or, if that is an earlier night's branch which has been merged, where that went. */
  baseBranch: z.string().nullable(),
});
export type ReportEntry = z.infer<typeof ReportEntry>;

export const NightSettings = z.object({ timeZone: z.string(), hour: z.int() });
export type NightSettings = z.infer<typeof NightSettings>;
export const DEFAULT_NIGHT: NightSettings = { timeZone: "UTC", hour: 9 };

export function onTheHour(hour: number): string {
  return `${String(hour).padStart(2, "0")}:00`;
}

export const NightSettingsRequest = z.strictObject({ timeZone: ZoneName, hour: z.int().min(0).max(23) });
export type NightSettingsRequest = z.infer<typeof NightSettingsRequest>;

/** It is named by the date on which it ends, and holds what happened after `from`, up to and at `until`. */
export const Night = NightSettings.extend({
  date: z.iso.date(),
  from: Time,
  until: Time,
  isOver: z.boolean(),
  /** Null when the team had no task before this night. */
  earlier: z.iso.date().nullable(),
  /** Null for the night that is going on. */
  later: z.iso.date().nullable(),
});
export type Night = z.infer<typeof Night>;

export const NightQuery = z.strictObject({
  night: z.iso
    .date("must be a date, such as 2027-01-31")
    .regex(/^2\d{3}-/, "must be in the years 2000 to 2999")
    .optional(),
});
export type NightQuery = z.infer<typeof NightQuery>;

export const Report = z.object({
  teamId: Id,
  /** Exactly one of these two is set. */
  night: Night.nullable(),
  batch: z.object({ id: Id, name: z.string(), createdAt: Time, endedAt: Time.nullable() }).nullable(),
  /** By section, and then in the suggested order of merging. */
  entries: z.array(ReportEntry),
  /** The batches that the entries belong to. */
  batches: z.array(z.object({ id: Id, name: z.string() })),
  totals: z.object({
    tasks: z.int(),
    /** Tasks past the limit, which are in no section and no sum. */
    leftOut: z.int(),
    sections: z.record(ReportSection, z.int()),
    /** All that these tasks have cost, in calls that had a price. */
    knownUsd: z.number(),
    unpricedTasks: z.int(),
  }),
  merges: z.array(TrialMerge),
});
export type Report = z.infer<typeof Report>;

/** How many tasks wait for their batch to be resumed, by what stopped them. */
export function stopsIn({ entries }: Report): { by: "budget" | "deadline"; tasks: number }[] {
  const count = (code: string): number =>
    entries.filter(({ action, task }) => action === "resumeBatch" && task.reason?.code === code).length;
  return [
    { by: "budget" as const, tasks: count("batchBudget") },
    { by: "deadline" as const, tasks: count("batchDeadline") },
  ].filter(({ tasks }) => tasks > 0);
}
