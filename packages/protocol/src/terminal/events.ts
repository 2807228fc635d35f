import { z } from "zod";
import { Actor, Id } from "../primitives.ts";
import { Reason, TaskStatus } from "../tasks.ts";

export const TerminalEnding = z.enum([
  "handedBack",
  "exited",
  "away",
  "idle",
  "timeLimit",
  "cancelled",
  "refused",
  "lost",
  "failed",
]);
export type TerminalEnding = z.infer<typeof TerminalEnding>;

export const TERMINAL_EVENTS = {
  /** A task that had ended goes back to `endedAs`, unless its files change or it gets a message meanwhile. */
  "terminal.opened": z.object({
    terminalId: Id,
    by: Actor,
    endedAs: z.object({ status: TaskStatus, reason: Reason.nullable() }).optional(),
  }),
  /** The agent has stopped, and the shell is about to start. */
  "terminal.started": z.object({ terminalId: Id }),
  /** A part of the transcript: what was shown, without escape codes. */
  "terminal.printed": z.object({ terminalId: Id, text: z.string() }),
  /** Comes just before the checkpoint that holds the changes. `paths` may be only the first of `count`. */
  "terminal.edited": z.object({ terminalId: Id, editor: Actor, paths: z.array(z.string()), count: z.int() }),
  "terminal.handedBack": z.object({ terminalId: Id, by: Actor }),
  /** `by` had the terminal, and changed `paths` in it. */
  "terminal.closed": z.object({
    terminalId: Id,
    by: Actor,
    cause: TerminalEnding,
    message: z.string(),
    paths: z.array(z.string()),
  }),
  /** The status that comes with this is no news: the task had it before a terminal was opened. */
  "task.restored": z.object({}),
} as const;
