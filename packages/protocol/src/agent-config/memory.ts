import { z } from "zod";
import { Actor, Id, Seq, storableText, Time } from "../primitives.ts";

export const MEMORY_LIMITS = {
  chars: 100_000,
  lines: 2000,
  /** What loads at a task's start. */
  loadedLines: 200,
  loadedChars: 25_000,
  entryChars: 2000,
  keptChanges: 1000,
} as const;

/** `version` is 0 until the first change. */
export const Memory = z.object({ text: z.string(), version: z.int() });
export type Memory = z.infer<typeof Memory>;

export const SaveMemoryRequest = z.strictObject({
  text: storableText(MEMORY_LIMITS.chars),
  /** The version that was edited. What others have written since is kept. */
  baseVersion: Seq,
});
export type SaveMemoryRequest = z.infer<typeof SaveMemoryRequest>;

export const MemoryChange = z.object({
  id: Id,
  version: z.int(),
  /** One of the two is set. The task may have been deleted since. */
  task: z.object({ id: Id, title: z.string() }).nullable(),
  by: Actor.nullable(),
  /** The version whose change this took back. */
  reverts: z.int().nullable(),
  added: z.array(z.string()),
  removed: z.array(z.string()),
  at: Time,
});
export type MemoryChange = z.infer<typeof MemoryChange>;
