import {
  type EventOf,
  ROOT_AGENT,
  type Task,
  type TaskEvent,
  type TaskProgress,
  type Verdict,
} from "@nightjar/protocol";
import type { Event as EventRow } from "../../generated/client.ts";
import type { LockedLog } from "../log/locked-log.ts";
import { toEvent } from "../log/read.ts";
import { runningMs, TIMING_EVENTS } from "../running-time.ts";
import { searchable } from "./words.ts";

const SEARCHED_PROMPT_CHARS = 4000;

export interface Subject extends Pick<Task, "id" | "kind" | "teamId" | "repoId" | "title" | "branch"> {
  hasFacts: boolean;
}

export async function readSubject({ tx, taskId }: LockedLog): Promise<Subject> {
  const [task] = await tx.$queryRaw<[Subject]>`
    SELECT id, kind, "teamId", "repoId", title, branch, EXISTS (SELECT FROM task_facts WHERE id = ${taskId}) AS "hasFacts"
    FROM tasks WHERE id = ${taskId}`;
  return task;
}

/** Leaves out what a fork copied from its source. */
export function sinceFork(events: TaskEvent[]): TaskEvent[] {
  return events.slice(
    Math.max(
      0,
      events.findLastIndex(({ type }) => type === "task.forked"),
    ),
  );
}

/** A turn that only answered a question, or was cancelled, leaves the verdict on the branch as it was. */
function verdictOf({ status, verdict, provedVerdict, commit, held }: TaskProgress): Verdict | null {
  const leftBranch = verdict === "noChange" || (verdict === null && status === "cancelled");
  return leftBranch && (commit || held) ? provedVerdict : verdict;
}

export async function writeFacts({ tx, progress }: LockedLog, { id, title, branch }: Subject): Promise<void> {
  const rows = await tx.$queryRaw<EventRow[]>`
    (SELECT * FROM events WHERE "taskId" = ${id} AND type = ANY(${[...TIMING_EVENTS, "task.forked"]}::text[]))
    UNION ALL
    (SELECT * FROM events WHERE "taskId" = ${id} AND type = 'message.sent' ORDER BY seq LIMIT 1)
    UNION ALL
    (SELECT * FROM events WHERE "taskId" = ${id} AND type = 'model.replied' AND "agentId" = ${ROOT_AGENT}
     ORDER BY seq DESC LIMIT 1)
    ORDER BY seq`;
  const events = rows.map(toEvent);
  const own = sinceFork(events);
  const prompt = events.find((event) => event.type === "message.sent")?.data.text;
  const reply = own.find((event): event is EventOf<"model.replied"> => event.type === "model.replied");
  await tx.$executeRaw`
    INSERT INTO task_facts (id, kind, "teamId", "repoId", "userId", "batchId", "createdAt", status, model, verdict,
                            "pullRequest", "runMs", approvals, words)
    SELECT id, kind, "teamId", "repoId", "createdById", "batchId", "createdAt", status,
           ${reply?.data.model ?? progress.model}, ${verdictOf(progress)}, ${progress.pullRequest?.state ?? null},
           ${runningMs(own)}::float8, (SELECT count(*) FROM approvals WHERE "taskId" = ${id}),
           ${searchable(title, branch, prompt?.slice(0, SEARCHED_PROMPT_CHARS))}
    FROM tasks WHERE id = ${id}
    ON CONFLICT (id) DO UPDATE SET
      status = excluded.status, model = excluded.model, verdict = excluded.verdict,
      "pullRequest" = excluded."pullRequest", "runMs" = excluded."runMs", approvals = excluded.approvals`;
}
