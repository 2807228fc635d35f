import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import {
  type ClientMessages,
  type LiveChunk,
  type ServerMessages,
  SOCKET_PATH,
  type TaskEvent,
} from "@nightjar/protocol";
import * as fc from "fast-check";
import { Server } from "socket.io";
import { expect, onTestFinished, test } from "vitest";
import { NightjarClient } from "../src/index.ts";
import { StreamFilter } from "../src/streams.ts";

function event(seq: number, type = "notice", data = {}): TaskEvent {
  return { seq, type, data, at: "2026-01-01T00:00:00Z", agentId: "root", turn: 1, version: 1 } as TaskEvent;
}

function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

function chunk(afterSeq: number, offset: number, text: string): LiveChunk {
  return { taskId: "t", channel: "text", afterSeq, offset, text };
}

/** A server that acknowledges subscriptions, and otherwise sends only what the test tells it to. */
async function follow(token = "secret") {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  const server = new Server<ClientMessages, ServerMessages>(http, { path: SOCKET_PATH });
  const seen = { cursors: [] as number[], seqs: [] as number[], states: [] as string[] };
  server.use(({ handshake }, next) => next(handshake.auth.token === "secret" ? undefined : Error("Sign in")));
  server.on("connection", (socket) =>
    socket.on("subscribe", ({ after }, reply) => {
      seen.cursors.push(after);
      reply({ ok: true });
    }),
  );
  const baseUrl = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const following = new NightjarClient({ baseUrl, token }).followTask("t", {
    onEvents: (events) => seen.seqs.push(...events.map(({ seq }) => seq)),
    onState: (state, reason) => seen.states.push(reason ? `${state}: ${reason}` : state),
  });
  onTestFinished(async () => {
    following.close();
    await server.close();
  });
  const send = (seqs: number[]) =>
    server.emit(
      "events",
      "t",
      seqs.map((seq) => event(seq)),
    );
  const drop = () => {
    for (const socket of server.sockets.sockets.values()) socket.conn.close();
  };
  return { seen, server, send, drop };
}

test("a reconnect resumes from the latest cursor and doubles nothing", async () => {
  const { seen, send, drop } = await follow();
  await expect.poll(() => seen.cursors).toEqual([0]);
  send(range(1, 40));
  await expect.poll(() => seen.seqs.length).toBe(40);
  drop();
  await expect.poll(() => seen.cursors).toEqual([0, 40]);
  send(range(38, 45));
  send(range(44, 47));
  await expect.poll(() => seen.seqs).toEqual(range(1, 47));
  expect(seen.states).toEqual(["connecting", "live", "reconnecting", "live"]);
});

test("it subscribes again after drops before the first event, even when the server dismissed it", async () => {
  const { seen, server, drop } = await follow();
  await expect.poll(() => seen.cursors).toEqual([0]);
  drop();
  await expect.poll(() => seen.cursors).toEqual([0, 0]);
  server.disconnectSockets();
  await expect.poll(() => seen.cursors).toEqual([0, 0, 0]);
});

test("a gap is asked for again, never skipped", async () => {
  const { seen, send } = await follow();
  await expect.poll(() => seen.cursors).toEqual([0]);
  send([1, 2]);
  send([4]);
  await expect.poll(() => seen.cursors).toEqual([0, 2]);
  expect(seen.seqs).toEqual([1, 2]);
});

test("a refusal is reported with its reason", async () => {
  const { seen } = await follow("wrong");
  await expect.poll(() => seen.states).toEqual(["connecting", "refused: Sign in"]);
});

test("however chunks overlap and repeat, their text is delivered once", () => {
  const step = fc.record({ back: fc.nat(20), forward: fc.nat(10) });
  const property = fc.property(fc.string({ minLength: 50 }), fc.array(step), (whole, steps) => {
    const filter = new StreamFilter();
    let sent = 0;
    let received = "";
    for (const { back, forward } of steps) {
      const offset = Math.max(0, sent - back);
      sent = Math.min(whole.length, sent + forward);
      received += filter.unseen(chunk(1, offset, whole.slice(offset, sent)))?.text ?? "";
    }
    expect(received).toBe(whole.slice(0, sent));
  });
  fc.assert(property, { seed: 1 });
});

test("a chunk that arrives after its stream ended is dropped, and the next attempt starts afresh", () => {
  const filter = new StreamFilter();
  expect(filter.unseen(chunk(1, 0, "Half a "))?.text).toBe("Half a ");
  filter.see(event(2, "model.failed"));
  expect(filter.unseen(chunk(1, 7, "reply"))).toBeNull();
  expect(filter.unseen(chunk(2, 0, "Again"))?.text).toBe("Again");
  filter.see(event(3, "status.changed", { status: "cancelled" }));
  expect(filter.unseen(chunk(2, 5, " and"))).toBeNull();
  filter.see(event(5, "check.finished"));
  expect(filter.unseen({ ...chunk(4, 0, "1 passed"), channel: "check" })).toBeNull();
});
