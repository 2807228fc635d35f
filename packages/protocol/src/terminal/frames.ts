import { z } from "zod";
import { Id } from "../primitives.ts";
import { TERMINAL_LIMITS } from "./limits.ts";

const Offset = z.int().min(0);
const Token = z.string().regex(/^[\w-]{1,64}$/);

export const TerminalSize = z.strictObject({
  columns: z.int().min(1).max(1000),
  rows: z.int().min(1).max(1000),
});
export type TerminalSize = z.infer<typeof TerminalSize>;

/** From a page to the worker. Any may be lost, so a page sends its text again until a `typed` frame covers it. */
export const TerminalInput = z.strictObject({
  terminalId: Token,
  /** Each page numbers its own text. */
  pageId: Token,
  offset: Offset,
  text: z.string().max(TERMINAL_LIMITS.inputUnits),
  size: TerminalSize.optional(),
  /** Asks for the output again from here on. */
  missingFrom: Offset.optional(),
});
export type TerminalInput = z.infer<typeof TerminalInput>;

/** From the worker to the pages. */
export const TerminalFrame = z.discriminatedUnion("kind", [
  /** The worker still has the output from `first` to `end`. One without text is a heartbeat, which pages answer. */
  z.object({
    kind: z.literal("output"),
    terminalId: Id,
    offset: Offset,
    text: z.string(),
    first: Offset,
    end: Offset,
  }),
  z.object({ kind: z.literal("typed"), terminalId: Id, pageId: Token, offset: Offset }),
]);
export type TerminalFrame = z.infer<typeof TerminalFrame>;

export const TerminalAddress = z.strictObject({ taskId: Id, terminalId: Id });
export type TerminalAddress = z.infer<typeof TerminalAddress>;
