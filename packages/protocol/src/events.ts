import { z } from "zod";
import { EVENT_DATA } from "./event-data.ts";
import { INPUT_LIMITS } from "./limits.ts";
import { inQuery, Seq, Time } from "./primitives.ts";

export const ROOT_AGENT = "root";
export const EVENT_VERSION = 1;

export type EventType = keyof typeof EVENT_DATA;
export type EventData<Type extends EventType> = z.infer<(typeof EVENT_DATA)[Type]>;

/** An event before the log has numbered it. Without an `agentId` it is the root agent's. */
export type NewEvent = {
  [Type in EventType]: { type: Type; data: EventData<Type>; agentId?: string };
}[EventType];

const envelope = { seq: Seq, at: Time, agentId: z.string(), turn: z.int(), version: z.int() };
export type TaskEvent = NewEvent & z.infer<z.ZodObject<typeof envelope>>;
export type EventOf<Type extends EventType> = Extract<TaskEvent, { type: Type }>;

function eventSchema([type, data]: [string, z.ZodType]): z.ZodObject {
  return z.object({ ...envelope, type: z.literal(type), data });
}

// Object.entries loses the pairing of type and data, which the annotation restores.
export const TaskEvent = z.discriminatedUnion(
  "type",
  Object.entries(EVENT_DATA).map(eventSchema) as [z.ZodObject, ...z.ZodObject[]],
) as unknown as z.ZodType<TaskEvent, TaskEvent>;

export const EventQuery = z.strictObject({
  after: inQuery(Seq).default(0),
  limit: inQuery(z.int().min(1).max(INPUT_LIMITS.eventPageItems)).default(INPUT_LIMITS.eventPageItems),
});
export type EventQuery = z.infer<typeof EventQuery>;
