import type { TaskEvent } from "@nightjar/protocol";
import type { LockedLog } from "../log/locked-log.ts";
import { readEvents } from "../log/read.ts";
import { auditEvents, hasActor } from "./audit-events.ts";
import { readSubject, sinceFork, writeFacts } from "./facts.ts";

const CHANGES_FACTS: TaskEvent["type"][] = [
  "task.updated",
  "status.changed",
  "approval.requested",
  "turn.finished",
  "pullRequest.saved",
];

/** Writes the task's facts anew, and an audit entry for each thing that someone did to it. Repeating it is harmless. */
export async function deriveInsights(log: LockedLog): Promise<void> {
  const task = await readSubject(log);
  // A task without facts is new, or was stored by a release that had no audit log.
  const events = task.hasFacts ? log.appended : sinceFork(await readEvents(log.tx, log.taskId, 0));
  await auditEvents(log.tx, task, events);
  await writeFacts(log, task);
}

export async function projectInsights(log: LockedLog): Promise<void> {
  if (log.appended.some((event) => hasActor(event) || CHANGES_FACTS.includes(event.type)))
    await deriveInsights(log);
}
