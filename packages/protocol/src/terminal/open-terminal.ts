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

/** The admin token has no id, and is known by its name. */
export function isSameActor(one: Actor, other: Pick<Actor, "id" | "name">): boolean {
  return one.id === other.id && (one.id !== null || one.name === other.name);
}
