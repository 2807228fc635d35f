import { type Actor, type Decision, type Mode, type TaskEvent, TaskOptions } from "@nightjar/protocol";
import { ConflictError } from "../errors.ts";
import type { LockedLog } from "./locked-log.ts";

const MODE_AFTER_PLAN: Mode = "acceptEdits";

function switchMode(log: LockedLog, mode: Mode, by: Actor): void {
  log.append({ type: "task.updated", data: { ...TaskOptions.parse(log.progress), mode, by } });
}

/** The decision comes first, so that the change of mode finds no approval left to outdate. */
export function approvePlan(log: LockedLog, approvalId: string, decision: Decision): void {
  // A worker voids the approval soon after such a change, which this must not overwrite meanwhile.
  if (log.progress.mode !== "plan") throw new ConflictError("The task is no longer in plan mode.");
  const { mode = MODE_AFTER_PLAN, by } = decision;
  log.append({ type: "approval.decided", data: { approvalId, ...decision, mode } });
  switchMode(log, mode, by);
}

/** A task's options survive a rewind or fork, but one to before a plan's approval takes that approval back. */
export function restorePlanMode(log: LockedLog, events: TaskEvent[], toSeq: number, by: Actor): void {
  const modes = events
    .slice(0, toSeq)
    .flatMap(({ type, data }) => (type === "task.created" || type === "task.updated" ? data.mode : []));
  const dropsApproval = events
    .slice(toSeq)
    .some(({ type, data }) => type === "approval.decided" && data.mode);
  if (dropsApproval && modes.at(-1) === "plan" && log.progress.mode !== "plan") switchMode(log, "plan", by);
}
