import { type NewEvent, NO_USAGE } from "@nightjar/protocol";
import { createTestDatabase } from "@nightjar/testing/database";
import { pino } from "pino";
import { openStore } from "../src/index.ts";

export const ADMIN = { id: null, name: "Admin" };
export const LONG_TTL_MS = 600_000;
export const OPTIONS = {
  redisUrl: null,
  secretKey: "a secret key for the tests",
  logger: pino({ level: "silent" }),
};
export const FINISHED: NewEvent = { type: "status.changed", data: { status: "finished", reason: null } };
export const WAITING: NewEvent = { type: "status.changed", data: { status: "waiting", reason: null } };

export function notice(message: string): NewEvent {
  return { type: "notice", data: { level: "info", message } };
}

export function reply(callIds: string[], usd: number | null = 0): NewEvent {
  const blocks = callIds.map((callId) => ({ type: "toolCall" as const, callId, name: "Bash", input: "{}" }));
  const usage = { ...NO_USAGE, outputTokens: 10, usd };
  return {
    type: "model.replied",
    data: { model: "m", readSeq: 0, blocks, stopReason: "end", usage, durationMs: 1 },
  };
}

export function result(callId: string): NewEvent {
  return {
    type: "tool.finished",
    data: { callId, name: "Bash", outcome: "ok", text: "done", durationMs: 1 },
  };
}

export function question(approvalId: string, deadline = new Date(Date.now() + LONG_TTL_MS)): NewEvent {
  const request = { kind: "question" as const, callId: "c", questions: [] };
  return { type: "approval.requested", data: { approvalId, request, deadline: deadline.toISOString() } };
}

export async function openTestStore(redisUrl: string | null = null) {
  const database = await createTestDatabase();
  const store = await openStore({ ...OPTIONS, redisUrl, databaseUrl: database.url });
  await store.models.create({ name: "openai-compatible/scripted" });
  const repo = await store.repos.create({ name: "repo", url: "/nowhere" });
  const newTask = (prompt = "Do it") => store.commands.create({ repoId: repo.id, prompt }, ADMIN);
  return {
    store,
    repo,
    newTask,
    databaseUrl: database.url,
    events: async (id: string) => (await store.tasks.events(id, { after: 0, limit: 1000 })).items,
    async leasedTask(ttlMs = LONG_TTL_MS) {
      const { id } = await newTask();
      const lease = await store.acquireLease(id, ttlMs);
      if (!lease) throw new Error("A new task could not be leased.");
      return { id, lease, seenSeq: (await lease.read()).length };
    },
    async close() {
      await store.close();
      await database.drop();
    },
  };
}

export type TestStore = Awaited<ReturnType<typeof openTestStore>>;
