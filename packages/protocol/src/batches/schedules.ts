import { z } from "zod";
import { ModelName } from "../models.ts";
import { Actor, Id, MessageText, Name, PageQuery, requiredText, Time } from "../primitives.ts";
import { StoredSettings } from "../settings.ts";
import { BatchTaskOptions, BatchTaskRequest, batchBoundFields, tasksOf } from "./batches.ts";

/** A run that the service could not make on time is still made if it is less late than this. */
export const CATCH_UP_MINUTES = 60;
const MINUTES_IN_A_WEEK = 10_080;

const timingFields = {
  /** Minute, hour, day of the month, month and day of the week. */
  cron: requiredText(200).trim(),
  /** An IANA name, such as Europe/Berlin. */
  timeZone: requiredText(100).trim(),
};

const ScheduledTask = BatchTaskRequest.omit({ issue: true }).extend({ prompt: MessageText });

/** The batch that each run makes. `mode` and `settings` are its standing permissions. */
const Plan = BatchTaskOptions.extend({
  ...batchBoundFields,
  tasks: tasksOf(ScheduledTask),
  /** The deadline, counted from each run's start. */
  deadlineMinutes: z.int().min(1).max(MINUTES_IN_A_WEEK).nullable().optional(),
});
export type SchedulePlan = z.infer<typeof Plan>;

export const CreateScheduleRequest = Plan.extend({
  name: Name,
  ...timingFields,
  /** By default that of the first task's repo. */
  teamId: Id.optional(),
});
export type CreateScheduleRequest = z.infer<typeof CreateScheduleRequest>;

export const UpdateScheduleRequest = CreateScheduleRequest.omit({ teamId: true })
  .extend({ paused: z.boolean(), /** Null is the default model. */ model: ModelName.nullable() })
  .partial();
export type UpdateScheduleRequest = z.infer<typeof UpdateScheduleRequest>;

export const PreviewScheduleRequest = z.strictObject(timingFields);
export type PreviewScheduleRequest = z.infer<typeof PreviewScheduleRequest>;

export const SchedulePreview = z.object({ inWords: z.string(), nextRuns: z.array(Time) });
export type SchedulePreview = z.infer<typeof SchedulePreview>;

export const ScheduleQuery = PageQuery.extend({ teamId: Id.optional() });
export type ScheduleQuery = z.infer<typeof ScheduleQuery>;

/** `skipped`: the run before was still going. `missed`: the service was away. `refused`: no batch could be made. */
export const FiringOutcome = z.enum(["started", "skipped", "missed", "refused"]);
export type FiringOutcome = z.infer<typeof FiringOutcome>;

export const Firing = z.object({
  id: Id,
  dueAt: Time,
  outcome: FiringOutcome,
  message: z.string(),
  batchId: Id.nullable(),
});
export type Firing = z.infer<typeof Firing>;

export const Schedule = SchedulePreview.extend({
  id: Id,
  teamId: Id,
  name: z.string(),
  cron: z.string(),
  timeZone: z.string(),
  ...Plan.shape,
  tasks: z.array(z.object(ScheduledTask.shape)),
  limits: z.object(Plan.shape.limits.unwrap().shape).optional(),
  settings: StoredSettings.optional(),
  /** Whoever last changed or resumed it. Its tasks are theirs. */
  author: Actor,
  paused: z.boolean(),
  /** Why the service paused it. */
  trouble: z.string().nullable(),
  lastFiring: Firing.nullable(),
  createdAt: Time,
});
export type Schedule = z.infer<typeof Schedule>;
