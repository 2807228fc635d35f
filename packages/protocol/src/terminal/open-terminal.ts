import { z } from "zod";
import { Actor, Id } from "../primitives.ts";

/** The terminal that a task has, or is about to get. */
export const OpenTerminal = z.object({
  id: Id,
  by: Actor,
  hasStarted: z.boolean(),
  isHandedBack: z.boolean(),
});
export type OpenTerminal = z.infer<typeof OpenTerminal>;

/** The reason of a task that had ended, and waits because a person has changed its files since. */
export const EDITED_CODE = "edited";
