import { randomUUID } from "node:crypto";
import { TaskEvent } from "@nightjar/protocol";
import * as fc from "fast-check";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { ConflictError, LeaseLostError, NotFoundError } from "../src/index.ts";
import { MAX_LOST_LEASES } from "../src/reconciler.ts";
import {
  ADMIN,
  FINISHED,
  LONG_TTL_MS,
  notice,
  openTestStore,
  question,
  reply,
  result,
  type TestStore,
  WAITING,
} from "./harness.ts";

let t: TestStore;
beforeAll(async () => {
  t = await openTestStore();
});
afterAll(() => t.close());

const statusOf = async (id: string) => (await t.store.tasks.get(id)).status;
const ALLOW = { decision: "allow", scope: "once", expired: false, by: ADMIN } as const;

describe("the log", () => {
  test("has no gap or repeat, however people and the worker interleave", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(8), fc.nat(8), async (messages, appends) => {
        const { id, lease, seenSeq } = await t.leasedTask();
        const seen: TaskEvent[] = [];
        const work = async () => {
          for (let n = 0; n < appends; n++)
            seen.push(...(await lease.append([n % 4 === 3 ? notice(`${n}`) : result(`${n}`)])));
        };
        await Promise.all([
          work(),
          ...Array.from({ length: messages }, () => t.store.commands.message(id, "hi", ADMIN)),
        ]);
        seen.push(...(await lease.read()));
        const stored = await t.events(id);
        expect(stored.map(({ seq }) => seq)).toEqual(
          Array.from({ length: seenSeq + messages + appends }, (_, n) => n + 1),
        );
        expect(seen).toEqual(stored.slice(seenSeq));
      }),
      { seed: 1, numRuns: 10 },
    );
  });

  test("gives back any text unchanged, NUL and half a surrogate pair included", async () => {
    const { id, lease } = await t.leasedTask();
    const text = "a\0b\ud83d c \\u0000 ' \" 😀";
    await lease.append([
      notice(text),
      { type: "turn.finished", data: { summary: text, verdict: "noChange" } },
    ]);
    const events = await t.events(id);
    expect(events.at(-2)?.data).toEqual({ level: "info", message: text });
    expect(events.map((event) => TaskEvent.parse(event))).toEqual(events);
    expect((await t.store.tasks.get(id)).summary).toBe("a\uFFFDb\uFFFD c \\u0000 ' \" 😀");
  });

  test("starts a turn for a message to an ended task, and not for one that steers", async () => {
    const { id, lease } = await t.leasedTask();
    expect(await t.store.commands.message(id, "steer", ADMIN)).toMatchObject({ turn: 1, status: "running" });
    await lease.release([FINISHED], (await lease.read()).at(-1)?.seq ?? 0);
    expect(await t.store.commands.message(id, "more", ADMIN)).toMatchObject({
      turn: 2,
      status: "queued",
      verdict: null,
    });
  });

  test("counts an unknown price as unknown, not as zero", async () => {
    const { id, lease } = await t.leasedTask();
    await lease.append([reply([], 0.5)]);
    expect((await t.store.tasks.get(id)).usage.usd).toBe(0.5);
    await lease.append([reply([], null)]);
    expect((await t.store.tasks.get(id)).usage).toMatchObject({ usd: null, outputTokens: 20 });
  });
});

describe("a lease", () => {
  test("goes to one of several workers", async () => {
    const { id } = await t.newTask();
    const leases = await Promise.all([1, 2, 3, 4].map(() => t.store.acquireLease(id, LONG_TTL_MS)));
    expect(leases.filter(Boolean)).toHaveLength(1);
  });

  test("that has lapsed and been taken over can write nothing", async () => {
    const { id, lease: stale } = await t.leasedTask(1);
    await expect.poll(() => t.store.reconciler.applyDeadlines().then(() => statusOf(id))).toBe("queued");
    const fresh = await t.store.acquireLease(id, LONG_TTL_MS);
    await fresh?.saveDiff(Buffer.from("new"));
    const before = await t.events(id);

    await expect(stale.append([notice("late")])).rejects.toThrow(LeaseLostError);
    await expect(stale.append([result("late")])).rejects.toThrow(LeaseLostError);
    await expect(stale.release([FINISHED], 99)).rejects.toThrow(LeaseLostError);
    await stale.saveDiff(Buffer.from("old"));
    expect(await stale.renew()).toBe(false);
    expect(await t.events(id)).toEqual(before);
    expect(String(await t.store.tasks.diff(id))).toBe("new");
  });

  test("is not let go of while input is unread", async () => {
    const { id, lease, seenSeq } = await t.leasedTask();
    await t.store.commands.message(id, "one more thing", ADMIN);
    expect((await lease.release([FINISHED], seenSeq)).map(({ type }) => type)).toEqual(["message.sent"]);
    expect(await statusOf(id)).toBe("running");
    await lease.release([FINISHED], seenSeq + 1);
    expect(await statusOf(id)).toBe("finished");
  });

  test("appends each event once while its connections keep being cut", async () => {
    const { id, lease, seenSeq } = await t.leasedTask();
    const admin = new pg.Client(t.databaseUrl);
    await admin.connect();
    const cut = () =>
      admin.query(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()",
      );
    const sent = Array.from({ length: 12 }, (_, n) => (n % 3 === 0 ? notice(`${n}`) : result(`${n}`)));
    for (const event of sent) await Promise.all([lease.append([event]), cut()]);
    await admin.end();
    const stored = await lease.withRetries(() => t.events(id));
    expect(stored.slice(seenSeq).map(({ data }) => data)).toEqual(sent.map(({ data }) => data));
  });

  test("commits a step's events in one statement, with their blobs and spend", async () => {
    const { id, lease } = await t.leasedTask();
    await lease.append([notice("first")]);
    const transactions = vi.spyOn(t.store.db, "$transaction");
    const blob = { id: "b".repeat(64), bytes: Buffer.from([0, 255]) };
    const appended = [
      ...(await lease.append([reply(["c"], 0.25)])),
      ...(await lease.append([result("c")], [blob])),
    ];
    expect(transactions).not.toHaveBeenCalled();
    transactions.mockRestore();

    expect((await t.events(id)).slice(-2)).toEqual(appended);
    expect(await t.store.tasks.get(id)).toMatchObject({
      steps: 1,
      lastSeq: appended[1]?.seq,
      usage: { usd: 0.25 },
    });
    expect(Buffer.from(await t.store.tasks.blob(id, blob.id))).toEqual(blob.bytes);
    expect(await t.store.db.spend.findMany({ where: { taskId: id } })).toMatchObject([{ usd: 0.25 }]);
  });

  test("that is taken over after its last append can write no step", async () => {
    const { id, lease } = await t.leasedTask();
    await lease.append([notice("first")]);
    await t.store.db.task.update({ where: { id }, data: { leaseGeneration: { increment: 1 } } });
    await expect(lease.append([result("late")])).rejects.toThrow(LeaseLostError);
  });

  test("that is lost again and again fails the task, so that it cannot stop every worker", async () => {
    const { id } = await t.newTask();
    for (let lost = 0; lost < MAX_LOST_LEASES; lost++) {
      expect(await t.store.acquireLease(id, 1)).not.toBeNull();
      await expect
        .poll(() => t.store.reconciler.applyDeadlines().then(() => statusOf(id)))
        .not.toBe("running");
    }
    expect(await t.store.tasks.get(id)).toMatchObject({ status: "failed", reason: { code: "internal" } });
  });
});

describe("an approval", () => {
  async function waitingOn(deadline?: Date) {
    const { id, lease, seenSeq } = await t.leasedTask();
    const approvalId = randomUUID();
    await lease.release([question(approvalId, deadline), WAITING], seenSeq);
    return { id, approvalId };
  }

  test("takes the first of many decisions, and wakes its task", async () => {
    const { id, approvalId } = await waitingOn();
    const outcomes = await Promise.allSettled(
      [1, 2, 3, 4].map(() => t.store.approvals.decide(approvalId, ALLOW)),
    );
    expect(outcomes.flatMap((outcome) => (outcome.status === "rejected" ? outcome.reason : []))).toEqual(
      Array(3).fill(expect.any(ConflictError)),
    );
    expect((await t.events(id)).filter(({ type }) => type === "approval.decided")).toHaveLength(1);
    expect(await statusOf(id)).toBe("queued");
  });

  test("that does not exist cannot be decided", async () => {
    await expect(t.store.approvals.decide(randomUUID(), ALLOW)).rejects.toThrow(NotFoundError);
  });

  test("expires at its deadline, which a change to the task moves", async () => {
    const { id, approvalId } = await waitingOn();
    await t.store.reconciler.applyDeadlines();
    expect((await t.store.approvals.get(approvalId)).status).toBe("pending");
    await t.store.commands.update(id, { approvalTimeoutMinutes: 0.0001 }, ADMIN);
    await expect
      .poll(() => t.store.reconciler.applyDeadlines().then(() => t.store.approvals.get(approvalId)))
      .toMatchObject({ status: "expired", decision: { decision: "deny", expired: true } });
  });

  test.each(["cancel", "rewind"] as const)("is void after a %s", async (command) => {
    const { id, approvalId } = await waitingOn();
    await (command === "cancel"
      ? t.store.commands.cancel(id, ADMIN)
      : t.store.commands.rewind(id, { seq: 2 }, ADMIN));
    expect((await t.store.approvals.get(approvalId)).status).toBe("void");
    await expect(t.store.approvals.decide(approvalId, ALLOW)).rejects.toThrow(ConflictError);
  });
});

describe("a rewind", () => {
  test("cuts after the step's last result, keeps the spend, and names the push", async () => {
    const { id, lease, seenSeq } = await t.leasedTask();
    const delivered = { branch: "b", commit: "a".repeat(40), tree: "b".repeat(40), files: [] };
    const turn = [reply(["1", "2"], 1), result("1"), result("2"), reply([], 1)];
    await lease.release([...turn, { type: "delivery.finished", data: delivered }, FINISHED], seenSeq);
    const before = await t.events(id);

    const task = await t.store.commands.rewind(id, { seq: seenSeq + 2 }, ADMIN);
    const after = await t.events(id);
    expect(after.slice(0, before.length)).toEqual(before);
    expect(after[before.length]?.data).toMatchObject({
      toSeq: seenSeq + 3,
      irreversible: [expect.stringContaining("aaaaaaa")],
    });
    expect(task).toMatchObject({ usage: { usd: 2 }, verdict: null });
  });

  test("is refused past the end of the log, and while the task runs", async () => {
    const { id, lease, seenSeq } = await t.leasedTask();
    await expect(t.store.commands.rewind(id, { seq: 2 }, ADMIN)).rejects.toThrow(ConflictError);
    await lease.release([FINISHED], seenSeq);
    await expect(t.store.commands.rewind(id, { seq: 99 }, ADMIN)).rejects.toMatchObject({ field: "seq" });
  });
});

describe("a fork", () => {
  const blob = (digit: string) => ({ id: digit.repeat(64), bytes: Buffer.from(digit) });

  test("takes the blobs that its events name, and none from after the cut", async () => {
    const { id, lease, seenSeq } = await t.leasedTask();
    const [before, after] = [blob("a"), blob("b")];
    for (const picture of [before, after]) {
      const image = { mediaType: "image/png", blobId: picture.id };
      const data = { callId: "c", name: "Read", outcome: "ok" as const, text: "", image, durationMs: 1 };
      await lease.append([reply(["c"]), { type: "tool.finished", data }], [picture]);
    }
    const fork = await t.store.commands.fork(id, { seq: seenSeq + 1 }, ADMIN);
    expect(await t.store.tasks.blob(fork.id, before.id)).toEqual(before.bytes);
    await expect(t.store.tasks.blob(fork.id, after.id)).rejects.toThrow(NotFoundError);
  });

  test("that is rewound does not claim its source's push", async () => {
    const { id, lease, seenSeq } = await t.leasedTask();
    const delivered = { branch: "b", commit: "a".repeat(40), tree: "b".repeat(40), files: [] };
    await lease.release([reply([]), { type: "delivery.finished", data: delivered }, FINISHED], seenSeq);
    const fork = await t.store.commands.fork(id, { seq: seenSeq + 3 }, ADMIN);
    await t.store.commands.rewind(fork.id, { seq: 2 }, ADMIN);
    const rewound = (await t.events(fork.id)).find(({ type }) => type === "task.rewound");
    expect(rewound?.data).toMatchObject({ irreversible: [] });
  });

  test("is refused, and not made with half a log, when its source is deleted meanwhile", async () => {
    const { id } = await t.newTask();
    const { db } = t.store;
    const { forking } = await db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE tasks IN SHARE MODE`;
      const forking = t.store.commands.fork(id, { seq: 2 }, ADMIN).catch((error: unknown) => error);
      await expect
        .poll(() => db.$queryRaw`SELECT 1 FROM pg_locks WHERE relation = 'tasks'::regclass AND NOT granted`)
        .not.toEqual([]);
      await tx.task.delete({ where: { id } });
      return { forking };
    });
    expect(await forking).toBeInstanceOf(NotFoundError);
    expect(await db.task.count({ where: { forkedFrom: id } })).toBe(0);
  });
});
