// A tunnel is for one host, whatever else its address serves.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { PassThrough } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { HostRuling } from "../../src/index.ts";
import { DENIED_ALERT, HelloError, readHello } from "../../src/proxy/client-hello.ts";
import { serve } from "../support.ts";
import { ask, egressTo, secure, serveTls, trickle } from "./support.ts";

function vector(lengthBytes: number, ...parts: Uint8Array[]) {
  const bytes = Buffer.concat([Buffer.alloc(lengthBytes), ...parts]);
  bytes.writeUIntBE(bytes.length - lengthBytes, 0, lengthBytes);
  return bytes;
}
const bytes = (...values: number[]) => Buffer.from(values);
const record = (payload: Uint8Array, type = 22) => Buffer.concat([bytes(type, 3, 1), vector(2, payload)]);
const named = (...names: string[]) => {
  const list = names.flatMap((name) => [bytes(0), vector(2, Buffer.from(name))]);
  return Buffer.concat([bytes(0, 0), vector(2, vector(2, ...list))]);
};
const padding = (length: number) => Buffer.concat([bytes(0, 21), vector(2, Buffer.alloc(length))]);
const hello = (...extensions: Buffer[]) => {
  const start = [bytes(3, 3), Buffer.alloc(32), vector(1), vector(2, bytes(0x13, 1)), vector(1, bytes(0))];
  return Buffer.concat([bytes(1), vector(3, ...start, vector(2, ...extensions))]);
};
const fragments = (message: Buffer) => Buffer.concat([...message].map((byte) => record(bytes(byte))));
const GOOD = record(hello(named("site.test")));
const OTHER = record(hello(named("other.test")));
const RETRY_RANDOM = Buffer.from("cf21ad74e59a6111be1d8c021e65b891c2a211167abb8c5e079e09e2c8a8339c", "hex");
const RETRY = record(Buffer.concat([bytes(2), vector(3, bytes(3, 3), RETRY_RANDOM, Buffer.alloc(6))]));

/** A tunnel to a server that only listens. `heard` resolves once it is closed. */
async function listener(host = "site.test", port = 443, greeting?: Uint8Array | string) {
  const heard = Promise.withResolvers<Buffer>();
  const chunks: Buffer[] = [];
  const server = createTcpServer((socket) => {
    if (greeting) socket.write(greeting);
    socket
      .on("data", (chunk: Buffer) => chunks.push(chunk))
      .on("close", () => heard.resolve(Buffer.concat(chunks)));
  });
  const egress = egressTo({ [`${host}:${port}`]: (await serve(server)).port });
  return { ...egress, chunks, heard: heard.promise, stream: await egress.open(host, port) };
}

describe("a TLS hello", () => {
  test.each([
    ["TLS 1.3", {}],
    ["TLS 1.2", { maxVersion: "TLSv1.2" }],
    ["a server that asks for a second one", { ecdhCurve: "P-384" }],
  ])("for the tunnel's host is passed on, with %s", async (_name, options) => {
    const body = "x".repeat(300_000);
    const port = await serveTls((request, response) => request.pipe(response), options);
    const { open, refusals, traffic } = egressTo({ "site.test:443": port });
    const socket = await secure(await open("site.test", 443));
    expect((await ask(socket, { method: "POST" }, body)).body).toBe(body);
    expect(refusals()).toEqual([]);
    expect(Math.min(traffic.sentBytes, traffic.receivedBytes)).toBeGreaterThan(body.length);
  });

  test("for another site is refused, though that site is on the same address", async () => {
    const port = await serveTls((_, response) => response.end());
    const { open, refusals, traffic } = egressTo({ "site.test:443": port });
    await expect(secure(await open("site.test", 443), { servername: "other.test" })).rejects.toThrow(
      /access denied/,
    );
    expect(refusals()).toEqual([
      {
        host: "site.test",
        port: 443,
        outcome: "blocked",
        reason: 'The TLS handshake names "other.test", not site.test.',
      },
    ]);
    expect(traffic.sentBytes).toBe(0);
  });

  test.each([
    ["names no host", record(hello()), "names no host"],
    ["names another host in fragments", fragments(hello(named("other.test"))), "other.test"],
    ["lists two names", record(hello(named("site.test", "other.test"))), "other.test"],
    ["has the extension twice", record(hello(named("site.test"), named("other.test"))), "other.test"],
    ["hides a name behind a NUL", record(hello(named("site.test\0.other.test"))), "other.test"],
    ["claims to be huge", record(bytes(1, 0xff, 0xff, 0xff)), "more than 32768 bytes"],
    ["comes in endless fragments", fragments(hello(named("site.test"), padding(2000))), "1024 records"],
    ["follows an alert", Buffer.concat([record(bytes(1, 90), 21), OTHER]), "well-formed"],
    ["follows an empty record", Buffer.concat([record(bytes()), OTHER]), "well-formed"],
    [
      "shares its record with another",
      record(Buffer.concat([GOOD.subarray(5), OTHER.subarray(5)])),
      "well-formed",
    ],
    ["is that of SSL 2", bytes(0x80, 0x2e, 1, 3, 3, 0, 0x15), "well-formed"],
  ])("that %s never reaches the server", async (_name, sent, reason) => {
    const { stream, heard, refusals } = await listener();
    stream.write(sent);
    expect(await buffer(stream)).toEqual(DENIED_ALERT);
    expect(await heard).toHaveLength(0);
    expect(refusals()).toMatchObject([{ reason: expect.stringContaining(reason) }]);
  });

  test.each([
    ["site.test", fragments(hello(named("SITE.test.")))],
    ["site.test", record(hello(padding(16_000), named("site.test")))],
    ["127.0.0.1", record(hello())],
    ["mirror", record(hello())],
  ])("to %s arrives as it was sent (%#)", async (host, sent) => {
    const { stream, heard } = await listener(host);
    await trickle(stream, [sent.subarray(0, 1), sent.subarray(1, 7), sent.subarray(7)]);
    stream.end();
    expect((await heard).equals(sent)).toBe(true);
  });

  test("to an address may name no site", async () => {
    const { stream, heard } = await listener("127.0.0.1");
    stream.write(OTHER);
    expect(await heard).toHaveLength(0);
  });

  test.each([
    ["unasked", undefined],
    ["when the server asks for it", RETRY],
  ])("that comes second, %s, is checked too", async (_name, answer) => {
    const { stream, heard, refusals } = await listener("site.test", 443, answer);
    const first = Buffer.concat([GOOD, record(bytes(1), 20)]);
    const server = answer && once(stream, "data");
    stream.write(first);
    await server;
    await trickle(stream.resume(), [OTHER]);
    expect(first.subarray(0, (await heard).length)).toEqual(await heard);
    expect(refusals()).toMatchObject([{ reason: expect.stringContaining("other.test") }]);
  });

  test("that is damaged anywhere is taken whole or refused, and never with another name", async () => {
    const damage = fc.array(fc.tuple(fc.nat(GOOD.length - 1), fc.nat(255)), { maxLength: 3 });
    const property = fc.asyncProperty(damage, async (changes) => {
      const sent = Buffer.from(GOOD);
      for (const [at, value] of changes) sent[at] = value;
      const taken = await readHello(new PassThrough().end(sent), "site.test").catch((error) => {
        expect(error).toBeInstanceOf(HelloError);
        return null;
      });
      if (changes.length === 0 || taken !== null) expect(taken).toEqual(sent);
      if (taken !== null) expect(taken.toString("latin1").toLowerCase()).toContain("site.test");
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });
});

describe("plain HTTP", () => {
  const get = (host: string, path = "/") => `GET ${path} HTTP/1.1\r\nHost: ${host}\r\n\r\n`;
  async function site() {
    const seen: string[] = [];
    const server = createServer(async (request, response) => {
      seen.push(`${request.headers.host}${request.url} ${await text(request)}`.trim());
      response.shouldKeepAlive &&= request.url !== "/last";
      response.end("served");
    });
    const { port, sockets } = await serve(server);
    const egress = egressTo({ "site.test:80": port });
    return { ...egress, seen, sockets, stream: await egress.open("site.test", 80) };
  }

  test.each([
    ["its Host", [get("other.test")]],
    ["a second Host", [get("site.test\r\nHost: other.test")]],
    ["a whole URL", [get("site.test", "http://other.test/")]],
    ["a URL with a login", [get("site.test", "http://site.test@other.test/")]],
    ["a request after blank lines", [`\r\n\r\n${get("other.test")}`]],
    ["a request that comes byte by byte", [...get("other.test")]],
    ["a request after a long path", [get("other.test", `/${"a".repeat(20_000)}`)]],
  ])("is refused when %s names another site", async (_name, parts) => {
    const { stream, seen, refusals } = await site();
    await trickle(stream, parts);
    expect(await text(stream.end())).toMatch(/^HTTP\/1.1 403 .*other\.test", not site\.test/);
    expect(seen).toEqual([]);
    expect(refusals()).toMatchObject([{ host: "site.test", outcome: "blocked" }]);
  });

  test.each([
    ["has no version", "GET http://other.test/\r\n\r\n"],
    ["is HTTP/2", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"],
    ["asks for a tunnel", "CONNECT other.test:443 HTTP/1.1\r\nHost: site.test\r\n\r\n"],
    [
      "has two lengths",
      "POST / HTTP/1.1\r\nContent-Length: 4\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    ],
  ])("is refused when it %s", async (_name, sent) => {
    const { stream, traffic, refusals } = await site();
    expect(await text(stream.end(sent))).toMatch(/^HTTP\/1.1 40[03] /);
    expect([traffic.sentBytes, refusals().length]).toEqual([0, 1]);
  });

  test("is checked request by request, and a body is no request", async () => {
    const { stream, seen, sockets } = await site();
    const body = get("other.test").trim();
    const post = `POST /a HTTP/1.1\r\nHost: Site.test:80\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    const h2c = post.replace("Host:", "Connection: Upgrade\r\nUpgrade: h2c\r\nHost:");
    const replies = await text(stream.end(post + get("other.test") + get("site.test", "/last") + h2c));
    expect(replies.match(/(?<=HTTP\/1.1 )\d+/g)).toEqual(["200", "403", "200", "200"]);
    expect(seen).toEqual([`site.test/a ${body}`, "site.test/last", `site.test/a ${body}`]);
    await expect.poll(() => sockets.size).toBe(0);
  });

  test("keeps its connection to the server between requests", async () => {
    const { stream, seen, sockets } = await site();
    stream.resume();
    for (const count of [1, 2, 3]) {
      stream.write(get("site.test"));
      await expect.poll(() => seen.length).toBe(count);
    }
    const [socket] = sockets;
    expect(socket?.bytesRead).toBeGreaterThan(3 * get("site.test").length);
  });

  test.each([
    ["refused", { allowed: false }],
    ["private", { allowed: true, allowPrivate: false }],
  ] as const)("on an open connection is %s once the ruling has changed", async (outcome, changed) => {
    const { port } = await serve(createServer((_, response) => response.end()));
    let ruling: HostRuling = { allowed: true, allowPrivate: true, reason: "Listed." };
    const { open, refusals } = egressTo({ "127.0.0.1:80": port }, { rule: () => ruling });
    const stream = await open("127.0.0.1", 80);
    stream.write(get("127.0.0.1"));
    expect(String(await once(stream, "data"))).toMatch(/^HTTP\/1.1 200 /);
    ruling = { ...changed, reason: "Changed." };
    expect(await text(stream.end(get("127.0.0.1")))).toContain("HTTP/1.1 403 ");
    expect(refusals()).toMatchObject([{ outcome }]);
  });

  test("that comes byte by byte is served", async () => {
    const { stream, seen } = await site();
    await trickle(stream, [...get("site.test")]);
    expect(await text(stream.end())).toMatch(/served$/);
    expect(seen).toEqual(["site.test/"]);
  });

  test("cannot queue requests without end", async () => {
    const { stream, heard } = await listener("site.test", 80);
    stream.write(get("site.test").repeat(1000));
    await expect(text(stream)).rejects.toThrow("reset");
    await heard;
  });

  test("cannot upgrade while an earlier request waits, even one with an odd Expect", async () => {
    const { stream } = await site();
    stream.write(get("site.test\r\nExpect: odd") + get("site.test\r\nConnection: Upgrade\r\nUpgrade: talk"));
    await expect(text(stream)).rejects.toThrow("reset");
  });

  test.each(["keep-alive", "close"])(
    "takes all of an upload that is answered early with %s",
    async (word) => {
      const answer = `HTTP/1.1 401 No\r\nConnection: ${word}\r\nContent-Length: 0\r\n\r\n`;
      const server = createTcpServer({ allowHalfOpen: true }, (socket) =>
        socket.once("data", () => socket.write(answer)),
      );
      const stream = await egressTo({ "site.test:80": (await serve(server)).port }).open("site.test", 80);
      const part = Buffer.alloc(100_000);
      stream.write(`PUT / HTTP/1.1\r\nContent-Length: ${20 * part.length}\r\n\r\n.`);
      expect(String(await once(stream, "data"))).toMatch(/^HTTP\/1.1 401 /);
      for (let count = 0; count < 19; count++) await new Promise((done) => stream.write(part, done));
      expect(stream.destroyed).toBe(false);
    },
  );
});

describe("another protocol", () => {
  test("works when the server speaks first", async () => {
    const { stream, heard } = await listener("site.test", 25, "220 ready\r\n");
    expect(String(await once(stream, "data"))).toBe("220 ready\r\n");
    stream.end("EHLO sandbox\r\n");
    expect(String(await heard)).toBe("EHLO sandbox\r\n");
  });

  test.each(["ping", "GET key\r\n", "\0\0\0\b\x04", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"])(
    "that starts with %j is not held back",
    async (start) => {
      const { stream, chunks, heard } = await listener("site.test", 6000);
      stream.write(start);
      await expect.poll(() => String(Buffer.concat(chunks))).toBe(start);
      stream.end("\0more");
      expect(String(await heard)).toBe(`${start}\0more`);
    },
  );
});
