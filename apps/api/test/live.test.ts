import type { LiveChunk, Task } from "@nightjar/protocol";
import { type ConnectionState, NightjarClient } from "@nightjar/sdk";
import { hasRedis, startRedis, type TestRedis } from "@nightjar/testing/redis";
import { requires } from "@nightjar/testing/requirements";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { LIVE_LIMITS } from "../src/live/limits.ts";
import {
  type ApiNode,
  addTask,
  COMMAND,
  createInstallation,
  FINISHED,
  type Installation,
  metric,
  notices,
  parkOn,
  runTask,
  step,
  TOKEN,
} from "./harness.ts";
import { startRelay } from "./relay.ts";
import { upTo, watch } from "./sockets.ts";

function clientOf({ url }: { url: string }): NightjarClient {
  return new NightjarClient({ baseUrl: url, token: TOKEN });
}

function follow(server: { url: string }, taskId: string) {
  const seen = { seqs: [] as number[], text: "", state: "connecting" as ConnectionState };
  const following = clientOf(server).followTask(taskId, {
    onEvents: (events) => seen.seqs.push(...events.map(({ seq }) => seq)),
    onLive: ({ text }) => {
      seen.text += text;
    },
    onState: (state) => {
      seen.state = state;
    },
  });
  onTestFinished(() => following.close());
  return {
    seen,
    reaches: (expected: Partial<typeof seen>) => expect.poll(() => seen).toMatchObject(expected),
  };
}

function chunkOf({ id }: Task, offset: number, text: string, afterSeq = 4): LiveChunk {
  return { taskId: id, channel: "text", afterSeq, offset, text };
}

/** Live text is best effort, so this repeats a chunk until the nodes are connected and it arrives. */
async function untilTextFlows(from: ApiNode, to: ApiNode): Promise<void> {
  const { task, lease } = await runTask(from);
  const { seen } = follow(to, task.id);
  const publish = () => {
    from.store.feed.publishLive(chunkOf(task, 0, "Hello"));
    return seen.text;
  };
  await expect.poll(publish).toBe("Hello");
  await lease.release([FINISHED], task.lastSeq);
}

const BACKENDS = requires("Redis", hasRedis) ? ["Postgres", "Redis"] : ["Postgres"];

// Everything is written through `writer`, and read through `reader`.
describe.each(BACKENDS)("two APIs on %s", (backend) => {
  let redis: TestRedis | undefined;
  let installation: Installation;
  let writer: ApiNode;
  let reader: ApiNode;

  beforeAll(async () => {
    redis = backend === "Redis" ? await startRedis() : undefined;
    installation = await createInstallation({ redisUrl: redis?.url });
    writer = await installation.addApi();
    reader = await installation.addApi();
  });
  afterAll(async () => {
    await installation[Symbol.asyncDispose]();
    await redis?.stop();
  });

  test("a drop before the first event, and two more in a row, lose and double nothing", async () => {
    const { task, lease } = await runTask(writer);
    const relay = await startRelay(reader.url);
    relay.cut();
    const { seen, reaches } = follow(relay, task.id);
    await reaches({ state: "reconnecting", seqs: [] });
    for (const node of [reader, writer]) {
      relay.mend(node.url);
      await reaches({ state: "live" });
      relay.cut();
      await reaches({ state: "reconnecting" });
    }
    await lease.append(notices(1));
    relay.mend(reader.url);
    await expect.poll(() => seen.seqs.at(-1)).toBe(5);
    expect(seen.seqs).toEqual(upTo(5));
  });

  test("40 events, a drop, 5 missed, and a reconnect to the other API while more arrive: each comes once", async () => {
    const { task, lease } = await runTask(writer);
    const relay = await startRelay(writer.url);
    const { seen, reaches } = follow(relay, task.id);
    await lease.append(notices(36));
    await reaches({ seqs: upTo(40) });
    relay.cut();
    await reaches({ state: "reconnecting" });
    await lease.append(notices(5));
    relay.mend(reader.url);
    let lastSeq = 45;
    const appendOne = async () => {
      lastSeq += (await lease.append(notices(1))).length;
      return seen.seqs.length;
    };
    await expect.poll(appendOne, { interval: 5 }).toBeGreaterThan(45);
    await reaches({ seqs: upTo(lastSeq) });
  });

  test("the API itself repeats nothing, whenever a subscription meets the appends", async () => {
    const { task, lease } = await runTask(writer);
    const watchers = await Promise.all(upTo(8).map(() => watch(reader)));
    for (const watcher of watchers)
      await Promise.all([lease.append(notices(30)), watcher.subscribe(task.id, 2)]);
    await expect.poll(() => watchers.map(({ seqs }) => seqs)).toEqual(watchers.map(() => upTo(244, 3)));
  });

  test("a 2 MB log pasted as a follow-up gets a size error, and the socket stays up", async () => {
    const { id } = await addTask(writer);
    const states: string[] = [];
    const seqs: number[] = [];
    const client = clientOf(reader);
    const following = client.followTask(id, {
      after: 2,
      onEvents: (events) => seqs.push(...events.map(({ seq }) => seq)),
      onState: (state) => states.push(state),
    });
    onTestFinished(() => following.close());
    await expect.poll(() => seqs).toEqual([3]);
    await expect(
      client.sendMessage(id, { text: "a line of the log\n".repeat(120_000) }),
    ).rejects.toMatchObject({
      status: 413,
      message: "body: is over the limit of 1048576 bytes.",
    });
    await client.sendMessage(id, { text: "A shorter one" });
    await expect.poll(() => seqs).toEqual([3, 4]);
    expect(states).toEqual(["connecting", "live"]);
  });

  test("live text reaches a late client whole, survives a drop, and ends with its event", async () => {
    await untilTextFlows(writer, reader);
    const { task, lease } = await runTask(writer);
    const relay = await startRelay(reader.url);
    const early = follow(relay, task.id);
    // Longer than one notification, and cut inside a surrogate pair.
    const start = `\0${"😀".repeat(3000)}`;
    writer.store.feed.publishLive(chunkOf(task, 0, start));
    await early.reaches({ text: start });
    relay.cut();
    writer.store.feed.publishLive(chunkOf(task, start.length, " and on"));
    relay.mend();
    for (const { reaches } of [early, follow(reader, task.id)]) await reaches({ text: `${start} and on` });

    await lease.append(step());
    await expect.poll(() => metric(reader, "nightjar_live_streams")).toBe(0);
    const late = await watch(reader);
    await late.subscribe(task.id);
    writer.store.feed.publishLive(chunkOf(task, start.length + 7, " too late"));
    writer.store.feed.publishLive(chunkOf(task, 0, "Next", 5));
    await expect.poll(() => late.text()).toBe("Next");

    writer.store.feed.publishLive({ ...chunkOf(task, 0, "1 passed", 5), channel: "check" });
    await expect.poll(() => metric(reader, "nightjar_live_streams")).toBe(2);
    const data = { command: "make", exitCode: 0, timedOut: false, output: "", durationMs: 1 };
    await lease.append([{ type: "check.finished", data }]);
    await expect.poll(() => metric(reader, "nightjar_live_streams")).toBe(1);
  });

  test("a pending approval outlives its API, a late client decides it on another, and all hear of it", async () => {
    const first = await installation.addApi();
    const { task, approvalId } = await parkOn(first, COMMAND);
    const relay = await startRelay(first.url);
    const { reaches } = follow(relay, task.id);
    await reaches({ seqs: upTo(6) });
    await first.stop();
    await reaches({ state: "reconnecting" });
    relay.mend(reader.url);

    const statuses: string[] = [];
    const watching = Promise.withResolvers<void>();
    const following = clientOf(reader).watchTasks({
      onTask: ({ id, status }) => id === task.id && statuses.push(status),
      onState: (state) => state === "live" && watching.resolve(),
    });
    onTestFinished(() => following.close());
    await watching.promise;
    const pending = () => clientOf(writer).listApprovals({ status: "pending", taskId: task.id });
    expect(await pending()).toMatchObject({ items: [{ ...COMMAND, id: approvalId }], next: null });
    await clientOf(writer).decideApproval(approvalId, { decision: "allow" });
    await reaches({ seqs: upTo(8) });
    await expect.poll(() => statuses.at(-1)).toBe("queued");
    expect(await pending()).toEqual({ items: [], next: null });
    expect(await reader.store.queue.waitingTaskIds()).toContain(task.id);
  });

  test("a made-up approval is a 404, and of many decisions at once the first wins and the rest are 409s", async () => {
    const { task, approvalId } = await parkOn(writer, COMMAND);
    const decide = (id: string, n: number) =>
      clientOf(n % 2 ? writer : reader).decideApproval(id, {
        decision: n < 5 ? "allow" : "deny",
        note: `${n}`,
      });
    for (const id of [task.id, "no such.id"])
      await expect(decide(id, 1)).rejects.toMatchObject({ status: 404 });
    const answers = await Promise.allSettled(upTo(8).map((n) => decide(approvalId, n)));
    const refusals = answers.flatMap((answer) => (answer.status === "rejected" ? answer.reason.status : []));
    const [winner] = answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
    expect(refusals).toEqual(Array(7).fill(409));
    const { items } = await clientOf(reader).listEvents(task.id);
    expect(items.filter(({ type }) => type === "approval.decided")).toMatchObject([
      { data: winner?.decision },
    ]);
    await expect(decide(approvalId, 1)).rejects.toMatchObject({ status: 409 });
  });

  if (backend === "Redis") {
    test("events go on while Redis is down, and live text returns with it", async () => {
      const { task, lease } = await runTask(writer);
      const { reaches } = follow(reader, task.id);
      await reaches({ seqs: upTo(4) });
      await redis?.stop();
      await lease.append(notices(2));
      await reaches({ seqs: upTo(6) });
      await redis?.start();
      await untilTextFlows(writer, reader);
    });

    return;
  }

  // The rest never touches Redis, so it runs once.

  test("an API that loses the database answers 503, then sends what it missed on the same socket", async () => {
    const relay = await startRelay(installation.databaseUrl);
    const node = await installation.addApi({ databaseUrl: relay.url });
    const { task, lease } = await runTask(writer);
    const watcher = await watch(node);
    await watcher.subscribe(task.id);
    await expect.poll(() => watcher.seqs).toEqual(upTo(4));
    relay.cut();
    await lease.release([...notices(2), FINISHED], task.lastSeq);
    expect(await node.call(`GET tasks/${task.id}`)).toMatchObject({
      status: 503,
      headers: { "retry-after": "2" },
    });
    expect((await node.call("GET /readyz")).body.detail).toBe("The database cannot be reached.");
    expect([(await node.call("GET /healthz")).status, await metric(node, "nightjar_database_up")]).toEqual([
      200, 0,
    ]);
    relay.mend();
    await expect.poll(() => watcher.seqs).toEqual(upTo(7));
    await expect.poll(() => watcher.tasks.findLast(({ id }) => id === task.id)?.status).toBe("finished");
    await node.stop();
  });

  test("a client that stops reading holds up nobody, and later gets all of a log too large to buffer", async () => {
    const { task, lease } = await runTask(writer);
    const relay = await startRelay(reader.url);
    const [slow, quick] = [await watch(relay), await watch(reader)];
    for (const watcher of [slow, quick]) await watcher.subscribe(task.id);
    const resume = relay.stall();
    await lease.append(notices(100, "x".repeat(LIVE_LIMITS.closeUnits / 64)));
    await expect.poll(() => quick.seqs).toEqual(upTo(104));
    resume();
    await expect.poll(() => slow.seqs).toEqual(upTo(104));
  });

  test("a subscription that cannot be served is refused with the reason, and the socket stays usable", async () => {
    const { id } = await addTask(writer);
    const watcher = await watch(reader);
    const refused = (message: string) => ({ ok: false, message: expect.stringContaining(message) });
    expect(await watcher.subscribe("made-up")).toEqual(refused("no task"));
    expect(await watcher.subscribe(id, 4)).toEqual(refused("last event is 3"));
    for (const bad of [null, "text", { taskId: "\0", after: 0 }, { taskId: id, after: -1 }, { taskId: id }]) {
      expect(await watcher.socket.emitWithAck("subscribe", bad as never)).toEqual(refused("{taskId, after}"));
    }
    expect(await watcher.subscribe(id)).toEqual({ ok: true });
    await expect.poll(() => watcher.seqs).toEqual(upTo(3));
  });

  test("after unsubscribing, a socket is sent no more of that task", async () => {
    const [left, kept] = [await runTask(writer), await runTask(writer)];
    const watcher = await watch(reader);
    await watcher.subscribe(left.task.id, 4);
    watcher.socket.emit("unsubscribe", left.task.id);
    await watcher.subscribe(kept.task.id, 4);
    await left.lease.append(notices(1));
    await kept.lease.append(notices(2));
    await expect.poll(() => watcher.seqs).toEqual([5, 6]);
  });
});
