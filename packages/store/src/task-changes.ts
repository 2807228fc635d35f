import {
  type Actor,
  stepEnd,
  type TaskEvent,
  type TaskOptions,
  type UpdateTaskRequest,
} from "@nightjar/protocol";
import { InvalidFieldError } from "./errors.ts";
import type { LockedLog } from "./log/locked-log.ts";
import { QUEUED } from "./log/log-writer.ts";

export function withChanges(current: TaskOptions, changes: UpdateTaskRequest): TaskOptions {
  return {
    mode: changes.mode ?? current.mode,
    model: changes.model ?? current.model,
    limits: { ...current.limits, ...changes.limits },
    approvalTimeoutMinutes: changes.approvalTimeoutMinutes ?? current.approvalTimeoutMinutes,
    settings: changes.settings ?? current.settings,
    priority: changes.priority ?? current.priority,
  };
}

export function cutFor(events: TaskEvent[], seq: number): number {
  if (seq > events.length)
    throw new InvalidFieldError("seq", `is past the task's last event, ${events.length}`);
  return stepEnd(events, seq);
}

export function goOnWith(log: LockedLog, text: string | undefined, by: Actor): void {
  log.append(QUEUED);
  if (text !== undefined) log.append({ type: "message.sent", data: { text, by } });
}
