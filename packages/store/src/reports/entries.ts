import { proofOf, type ReportEntry, type Task } from "@nightjar/protocol";
import type { Event as EventRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { toEvent } from "../log/read.ts";
import { readLatePushes } from "./late-pushes.ts";
import { place } from "./placement.ts";
import { readStacks } from "./stacks.ts";
import { askSentence } from "./wording.ts";

/** The latest of each is all that a proof's verdict and headline depend on. */
const DECIDING_EVENTS = ["proof.finished", "task.rewound", "task.forked", "attempt.passedOver"];

/** The tasks are oldest first, and so are the entries, except that a parent comes before its child. */
export async function readEntries(db: Database, tasks: Task[]): Promise<ReportEntry[]> {
  const ids = tasks.map(({ id }) => id);
  const rows = await db.$queryRaw<EventRow[]>`
    SELECT DISTINCT ON ("taskId", type) * FROM events
    WHERE "taskId" = ANY(${ids}::text[]) AND type = ANY(${DECIDING_EVENTS}::text[])
      AND data NOT LIKE '%"handedBack":true%'
    ORDER BY "taskId", type, seq DESC`;
  const pending = await db.approval.findMany({
    where: { taskId: { in: ids }, status: "pending" },
    orderBy: { createdAt: "desc" },
  });
  const eventsOf = Map.groupBy(rows, ({ taskId }) => taskId);
  const asks = new Map(pending.map(({ taskId, request }) => [taskId, askSentence(JSON.parse(request))]));
  const latePushes = await readLatePushes(db, tasks);
  return (await readStacks(db, tasks)).map((stacked) => {
    const { task } = stacked;
    const events = (eventsOf.get(task.id) ?? []).map(toEvent);
    const proof = proofOf(task, events, task.status === "finished" && !task.held ? "pushed" : "latest");
    const isPassedOver = events.some(({ type }) => type === "attempt.passedOver");
    const { commit, verdict, headline, files, flagCount } = proof;
    return {
      ...place({ task, proof, isPassedOver, wasPushedLate: latePushes.has(task), asks: asks.get(task.id) }),
      ...stacked,
      proof: commit && verdict ? { verdict, headline, files: files.length, flags: flagCount } : null,
    };
  });
}
