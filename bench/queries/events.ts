import { EVENT_VERSION, type NewEvent, NO_USAGE, ROOT_AGENT } from "@nightjar/protocol";
import type { Database } from "@nightjar/store";
import { proofFinished } from "@nightjar/testing/proof-fixtures";
import { MODELS } from "./company.ts";

const call = { callId: "call", name: "Bash" };
const input = '{"command":"npm test -- cart"}';
const STEP: NewEvent[] = [
  {
    type: "model.replied",
    data: {
      ...{ model: MODELS[0] as string, readSeq: 2, stopReason: "toolCalls", durationMs: 4000 },
      blocks: [{ type: "toolCall", ...call, input }],
      usage: { ...NO_USAGE, inputTokens: 2700, outputTokens: 240, usd: 0.06 },
    },
  },
  { type: "tool.started", data: { ...call, input, allowedBy: "mode" } },
  {
    type: "tool.finished",
    data: { ...call, outcome: "ok", text: "ok 1 - the cart adds up its lines\n".repeat(8), durationMs: 900 },
  },
];

/** Writes the logs of the tasks in Postgres itself: an opening, steps, a proof and the last status. */
export async function insertEvents(db: Database, taskIds: string[]): Promise<void> {
  await db.$executeRaw`
    WITH task AS MATERIALIZED (
      SELECT id, "createdAt", progress->>'commit' IS NOT NULL AS "isProved", (progress->>'lastSeq')::int AS last,
        ("updatedAt" - "createdAt") / (progress->>'lastSeq')::int AS pace,
        ARRAY[
          json_build_object('mode', progress->'mode', 'model', progress->'model', 'limits', progress->'limits',
            'approvalTimeoutMinutes', progress->'approvalTimeoutMinutes', 'baseBranch', 'main', 'by', "createdBy")::text,
          json_build_object('text', title, 'by', "createdBy")::text,
          '{"status":"queued","reason":null}',
          '{"status":"running","reason":null}'
        ] AS opening,
        format('{"status":"%s","reason":%s}', status, progress->'reason') AS ending
      FROM tasks WHERE id = ANY(${taskIds}::text[]) ORDER BY id
    )
    INSERT INTO events ("taskId", seq, at, "agentId", turn, version, type, data)
    SELECT id, seq, "createdAt" + pace * seq, ${ROOT_AGENT}, 1, ${EVENT_VERSION},
      CASE WHEN seq <= 4 THEN (ARRAY['task.created', 'message.sent', 'status.changed', 'status.changed'])[seq]
           WHEN seq = last THEN 'status.changed'
           WHEN seq = last - 1 AND "isProved" THEN 'proof.finished'
           ELSE (${STEP.map(({ type }) => type)}::text[])[(seq - 5) % 3 + 1] END,
      CASE WHEN seq <= 4 THEN opening[seq]
           WHEN seq = last THEN ending
           WHEN seq = last - 1 AND "isProved" THEN ${JSON.stringify(proofFinished().data)}
           ELSE (${STEP.map(({ data }) => JSON.stringify(data))}::text[])[(seq - 5) % 3 + 1] END
    FROM task, generate_series(1, last) seq`;
}
