import { once } from "node:events";
import { createServer, type IncomingMessage, type RequestListener, request } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { Readable } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { createPrivateCa } from "@nightjar/testing/network";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { AttachedSecret, EgressOptions } from "../../src/index.ts";
import { Mask } from "../../src/proxy/mask.ts";
import { serve } from "../support.ts";
import { ask, ca, egressTo, secure, send, serveTls } from "./support.ts";

const VALUE = "tok/en+0123456789";
const STARS = "*".repeat(VALUE.length);
const TOKEN: AttachedSecret = { name: "TOKEN", value: VALUE, header: "Authorization", scheme: "Bearer" };
const RULES: Record<string, "allow" | "deny"> = {
  "POST /open": "allow",
  "UPGRADE /open": "allow",
  "GET /shut": "deny",
};

function secretsOf(list: AttachedSecret[]): Pick<EgressOptions, "secrets"> {
  return {
    secrets: {
      attachedTo: ({ host, port }) => (host === "other.test" || port === 8443 ? [] : list),
      rule: ({ request }) => ({
        decision: RULES[`${request.method} ${request.path}`] ?? "unlisted",
        reason: "Ruled.",
      }),
    },
  };
}

async function site(answer: RequestListener = (_, response) => response.end("served"), secret = TOKEN) {
  const seen: IncomingMessage[] = [];
  const secrets = [secret];
  const server = createSecureServer(ca.server, (request, response) => {
    seen.push(request);
    answer(request, response);
  });
  const { port, sockets } = await serve(server);
  const sites = { "site.test:443": port, "site.test:8443": port, "other.test:443": port };
  const egress = egressTo(sites, secretsOf(secrets));
  const connect = async () => secure(await egress.open("site.test", 443));
  return { ...egress, server, sockets, seen, secrets, connect };
}

describe("a secret", () => {
  test.each([
    [TOKEN, `Bearer ${VALUE}`],
    [{ ...TOKEN, value: `${VALUE}\r\n` }, `Bearer ${VALUE}`],
    [{ ...TOKEN, header: "X-Api-Key", scheme: "" }, VALUE],
    [{ ...TOKEN, scheme: "Basic", value: "me:password" }, "Basic bWU6cGFzc3dvcmQ="],
    [{ ...TOKEN, scheme: "Basic", value: "bWU6cGFzc3dvcmQ=" }, "Basic bWU6cGFzc3dvcmQ="],
  ])("takes the place of the client's header (%#)", async (secret, line) => {
    const { connect, seen } = await site(undefined, secret);
    const headers = {
      [secret.header.toUpperCase()]: "mine",
      "x-forwarded-host": "other.test",
      range: "bytes=0-3",
    };
    expect(await ask(await connect(), { headers })).toMatchObject({ status: 200, body: "served" });
    expect(seen[0]?.headersDistinct).toEqual({
      host: ["site.test"],
      [secret.header.toLowerCase()]: [line],
      "accept-encoding": ["identity"],
      connection: ["close"],
    });
  });

  test("ends TLS for its own host and port only", async () => {
    const { open, seen } = await site();
    const issuers = [];
    for (const [host, port] of [
      ["site.test", 443],
      ["site.test", 8443],
      ["other.test", 443],
    ] as const) {
      const socket = await secure(await open(host, port), { servername: host });
      issuers.push(String(socket.getPeerCertificate().issuer.CN).startsWith("Nightjar"));
      await ask(socket);
    }
    expect(issuers).toEqual([true, false, false]);
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([
      `Bearer ${VALUE}`,
      undefined,
      undefined,
    ]);
  });

  test("that is removed is no longer sent, even on an open connection", async () => {
    const { connect, seen, secrets } = await site();
    const socket = await connect();
    socket.write("GET / HTTP/1.1\r\nHost: site.test\r\n\r\n");
    await once(socket, "data");
    secrets.pop();
    socket.write("GET / HTTP/1.1\r\nHost: site.test\r\nConnection: close\r\n\r\n");
    await text(socket);
    expect(seen.map(({ headers }) => headers.authorization)).toEqual([`Bearer ${VALUE}`, undefined]);
    expect(seen[1]?.socket).toBe(seen[0]?.socket);
  });

  test("is sent with each request of a kept connection, which closes when the server drops it", async () => {
    const { connect, seen } = await site(({ url, socket }, response) =>
      url === "/drop" ? socket.destroy() : response.end(),
    );
    const socket = await connect();
    for (let count = 0; count < 20; count++) {
      socket.write("GET / HTTP/1.1\r\nHost: site.test\r\n\r\n");
      await once(socket, "data");
    }
    socket.write("GET /drop HTTP/1.1\r\nHost: site.test\r\n\r\n");
    // A 502 would keep the client from asking again.
    expect(await text(socket).catch(() => "")).toBe("");
    expect(seen.map(({ headers }) => headers.authorization)).toEqual(Array(21).fill(`Bearer ${VALUE}`));
  });

  test("goes to no other name on its connection, and follows no redirect", async () => {
    const location = "https://other.test/";
    const { open, connect, seen } = await site((_, response) => response.writeHead(302, { location }).end());
    await expect(secure(await open("site.test", 443), { servername: "other.test" })).rejects.toThrow(
      "denied",
    );
    expect((await ask(await connect(), { headers: { host: "other.test" } })).status).toBe(403);
    expect((await ask(await connect(), { path: location })).status).toBe(403);
    expect(await ask(await connect())).toMatchObject({ status: 302, headers: { location } });
    expect(seen).toHaveLength(1);
  });

  test("goes to no server whose certificate is untrusted or another host's", async () => {
    using stranger = createPrivateCa(["site.test"]);
    let requests = 0;
    const count: RequestListener = (_, response) => response.end(String(++requests));
    const sites = {
      "site.test:443": await serveTls(count, stranger.server),
      "third.test:443": await serveTls(count),
    };
    const { open } = egressTo(sites, secretsOf([TOKEN]));
    for (const host of ["site.test", "third.test"]) {
      const reply = await ask(await secure(await open(host, 443), { servername: host }), {
        headers: { host },
      });
      expect(reply).toMatchObject({ status: 502, body: expect.stringMatching(/certificate/) });
    }
    expect(requests).toBe(0);
  });

  test.each([
    ["11.0.0.1", 8080, true, false],
    ["10.0.0.1", 443, true, false],
    ["11.0.0.1", 80, false, false],
    ["10.0.0.1", 8080, true, true],
  ])(
    "in plain HTTP to %s:%i, marked private: %s, is sent: %s",
    async (address, port, allowPrivate, isSent) => {
      const seen: unknown[] = [];
      const server = createServer(({ headers }, response) =>
        response.end(String(seen.push(headers.authorization))),
      );
      const { open } = egressTo(
        { [`${address}:${port}`]: (await serve(server)).port },
        {
          ...secretsOf([TOKEN]),
          resolve: async () => [address],
          rule: () => ({ allowed: true, allowPrivate, reason: "" }),
        },
      );
      expect((await ask(await open("site.test", port))).body).toMatch(
        isSent ? "1" : "not sent over plain HTTP",
      );
      expect(seen).toEqual(isSent ? [`Bearer ${VALUE}`] : []);
    },
  );

  test("with a line break inside is refused by name", async () => {
    const { connect } = await site(undefined, { ...TOKEN, value: `${VALUE}\nX-More: 1` });
    expect((await ask(await connect())).body).toBe(
      "Nightjar refused site.test:443: The secret TOKEN has a line break, which no header can hold.\n",
    );
  });

  test("has its connection cut when bytes that TLS cannot read pile up", async () => {
    const stream = await (await site()).open("site.test", 443);
    const socket = await secure(stream);
    socket.write("GET / HTTP/1.1\r\n\r\n");
    await once(socket, "data");
    // The client would hang up by itself if it heard the alert.
    stream.removeAllListeners("data");
    for (let count = 0; count < 100 && !stream.destroyed; count++) {
      await new Promise((done) => stream.write(Buffer.alloc(50_000), done));
    }
    expect(stream.destroyed).toBe(true);
  });

  test("leaves no connection behind when clients break off", async () => {
    const { connect, sockets } = await site((_, response) => response.write(Buffer.alloc(1_000_000)));
    const clients = Array.from({ length: 40 }, async (_, index) => {
      const socket = await connect();
      socket.write("GET / HTTP/1.1\r\nHost: site.test\r\n\r\n");
      if (index % 2) await once(socket, "data");
      socket.destroy();
    });
    await Promise.all(clients);
    await expect.poll(() => sockets.size).toBe(0);
  });
});

describe("a request that would carry one", () => {
  test.each([
    [{ method: "POST", path: "/a?key=1" }, "POST", "/a"],
    [{ method: "DELETE", path: "/open" }, "DELETE", "/open"],
    [{ method: "OPTIONS" }, "OPTIONS", "/"],
    [{ path: "/shut" }, "GET", "/shut"],
    [{ headers: { "transfer-encoding": "chunked" } }, "GET", "/"],
    [{ headers: { "X-HTTP-Method-Override": "put" } }, "PUT", "/"],
    [{ method: "POST", path: "/open", headers: { X_HTTP_Method: "DELETE" } }, "DELETE", "/open"],
    [{ path: "/?_method=PATCH" }, "PATCH", "/"],
    [{ headers: { connection: "upgrade", upgrade: "websocket" } }, "UPGRADE", "/"],
  ])("needs leave for %j", async (options, method, path) => {
    const { connect, seen, refusals } = await site();
    expect(await ask(await connect(), options)).toMatchObject({
      status: 403,
      body: `Nightjar refused site.test:443: ${method} ${path} would carry the secret TOKEN. Ruled.\n`,
    });
    expect(refusals()).toMatchObject([{ outcome: "refused", request: { method, path } }]);
    expect(seen).toEqual([]);
  });

  test("cannot pass as the body of a GET whose length follows thousands of headers", async () => {
    const { connect, seen } = await site();
    const body = "DELETE / HTTP/1.1\r\nHost: site.test\r\n\r\n";
    const socket = await connect();
    socket.write(`GET / HTTP/1.1\r\n${"a:b\r\n".repeat(2100)}Content-Length: ${body.length}\r\n\r\n${body}`);
    expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 403 /);
    expect(seen).toEqual([]);
  });

  test.each([
    "/open/../shut",
    "/a/%2e%2E/shut",
    "/a/..;/shut",
    "/a\\..\\shut",
    "/./shut",
    `/${"a".repeat(3000)}`,
  ])("is refused when no rule could judge its path (%#)", async (path) => {
    const { connect, seen } = await site();
    expect((await ask(await connect(), { path })).status).toBe(403);
    expect(seen).toEqual([]);
  });

  test("goes out with its body when a rule allows it, and is logged", async () => {
    const body = "x".repeat(2_000_000);
    const { connect, decisions } = await site((request, response) => request.pipe(response));
    expect((await ask(await connect(), { method: "POST", path: "/open" }, body)).body).toBe(body);
    expect(decisions.at(-1)).toMatchObject({
      outcome: "allowed",
      request: { method: "POST", path: "/open" },
    });
    expect((await ask(await connect(), { method: "HEAD" })).status).toBe(200);
  });
});

describe("an echo of it", () => {
  test("is masked in the status, the headers and the body, in its usual spellings", async () => {
    const spellings = [
      VALUE,
      encodeURIComponent(VALUE),
      VALUE.replace("/", "\\/"),
      btoa(VALUE).replace(/=/g, ""),
    ];
    const { connect } = await site((_, response) => {
      response.writeHead(401, `No ${VALUE}`, { "set-cookie": `token=${VALUE}` }).end(spellings.join(" "));
    });
    const reply = await send(await connect());
    expect([reply.statusMessage, reply.headers["set-cookie"]]).toEqual([`No ${STARS}`, [`token=${STARS}`]]);
    expect(await text(reply)).toBe(spellings.map(({ length }) => "*".repeat(length)).join(" "));
  });

  test("is masked when the server has decoded a login", async () => {
    const secret = { ...TOKEN, scheme: "Basic", value: `me:${VALUE}` };
    const { connect } = await site((_, response) => response.end(`me and ${VALUE}`), secret);
    expect((await ask(await connect())).body).toBe(`me and ${STARS}`);
  });

  test.each([
    ["gzip", gzipSync],
    ["deflate", deflateSync],
    ["br", brotliCompressSync],
    ["zstd", zstdCompressSync],
    ["gzip, br", (plain: string) => brotliCompressSync(gzipSync(plain))],
  ])("is masked under %s, which the server used unasked", async (encoding, compress) => {
    const { connect } = await site((_, response) =>
      response.setHeader("content-encoding", encoding).end(compress(`It is ${VALUE}.`)),
    );
    const { body, headers } = await ask(await connect());
    expect([body, headers["content-encoding"]]).toEqual([`It is ${STARS}.`, undefined]);
  });

  test("cannot pass in an encoding that the proxy does not know, and the next request is served", async () => {
    const { connect } = await site(({ url = "" }, response) =>
      response.setHeader("content-encoding", url.slice(1)).end(`in ${url}`),
    );
    const socket = await connect();
    socket.write("GET /odd HTTP/1.1\r\n\r\n");
    expect(String(await once(socket, "data"))).toMatch(/^HTTP\/1.1 502 .*encoding/);
    socket.write("GET /identity HTTP/1.1\r\nConnection: close\r\n\r\n");
    const rest = await text(socket);
    expect(rest).toMatch(/in \/identity$/);
    expect(rest).not.toContain("in /odd");
  });

  test("is masked after an upgrade, where no message is held back", async () => {
    const { connect, server } = await site();
    server.on("upgrade", ({ headers }, socket) => {
      socket.write("HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: talk\r\n\r\n");
      socket.once("data", () => socket.write(`${headers.authorization} to`));
    });
    const socket = await connect();
    const headers = { host: "site.test", connection: "upgrade", upgrade: "talk" };
    await once(request({ createConnection: () => socket, path: "/open", headers }).end(), "upgrade");
    socket.write("Who am I?");
    expect(String(await once(socket, "data"))).toBe(`Bearer ${STARS} to`);
  });

  test("is masked wherever the body is cut", async () => {
    const word = (minLength: number, maxLength: number) =>
      fc.string({ unit: fc.constantFrom("a", "b"), minLength, maxLength });
    const values = fc.array(word(3, 6), { minLength: 1, maxLength: 3 });
    const property = fc.asyncProperty(values, fc.array(word(1, 7)), async (secrets, chunks) => {
      const whole = chunks.join("");
      const isSecret = (at: number) =>
        secrets.some((secret) =>
          [...secret].some((_, back) => at >= back && whole.startsWith(secret, at - back)),
        );
      const masked = await buffer(Readable.from(chunks).pipe(new Mask(secrets).stream()));
      expect(String(masked)).toBe([...whole].map((letter, at) => (isSecret(at) ? "*" : letter)).join(""));
    });
    await fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
