import type { Pause } from "@nightjar/agent";
import type { RunContext } from "../task/context.ts";

/** Asked before each model call. Null lets it go ahead. */
export async function heldBack(_run: RunContext): Promise<Pause | null> {
  return null;
}
