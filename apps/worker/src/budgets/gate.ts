import type { Pause } from "@nightjar/agent";
import type { RunContext } from "../task/context.ts";

/** Asked before each model call, once the call before it is in the log. Null lets it go ahead. */
export async function heldBack({ store, lease, task }: RunContext): Promise<Pause | null> {
  if (task.kind === "rehearsal") return null;
  const stop = await lease.withRetries(() => store.budgetGate.stopFor(task));
  return stop && [{ type: "status.changed", data: { status: "waiting", ...stop } }];
}
