import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { type CompanyProxyOptions, standIns, startCompanyProxy } from "@nightjar/testing/network";
import { expect, onTestFinished, test } from "vitest";
import { type EgressOptions, EgressRefusedError, resolvesToPrivate, UpstreamProxy } from "../../src/index.ts";
import { serve } from "../support.ts";
import { ask, ca, egressTo, secure, send, serveTls } from "./support.ts";

const LOGIN = "build:p@ss wörd";
const IN_URL = "build:p%40ss%20w%C3%B6rd";
const ENCODED = Buffer.from(LOGIN).toString("base64");
const ADDRESSES: Record<string, string> = { "proxy.test": "10.0.0.1", "inner.test": "10.0.0.2" };

const showHeaders: RequestListener = ({ headers }, response) => response.end(Object.keys(headers).join());

/** As in many companies, the worker resolves no outside name. */
async function behindProxy(
  company: Partial<CompanyProxyOptions> & { inUrl?: string; except?: string[] } = {},
  options: Partial<EgressOptions> = {},
) {
  const { inUrl = IN_URL, except = [], tls } = company;
  const [secured, { port: plain }] = [await serveTls(showHeaders), await serve(createServer(showHeaders))];
  const sites = {
    "site.test:443": secured,
    "site.test:8443": secured,
    "site.test:80": plain,
    "site.test:8080": plain,
  };
  const proxy = await startCompanyProxy({ login: LOGIN, ...company, sites: { ...sites, ...company.sites } });
  onTestFinished(proxy[Symbol.dispose]);
  const lookups: string[] = [];
  const route = {
    upstreamProxy: { url: `${tls ? "https" : "http"}://${inUrl}@proxy.test:3128`, except },
    dial: standIns({ "10.0.0.1:3128": proxy.port, "10.0.0.2:80": plain, "127.0.0.1:80": plain }).dial,
    resolve: async (host: string) => {
      lookups.push(host);
      return [ADDRESSES[host] ?? []].flat();
    },
  };
  return { ...egressTo({}, { ...route, ...options }), asked: proxy.asked, route, lookups };
}

test.each([undefined, ca.server])(
  "HTTPS and plain HTTP pass a proxy that tunnels to 443 only (%#)",
  async (tls) => {
    const { open, asked, lookups } = await behindProxy({ tls });
    for (const stream of [
      await secure(await open("site.test", 443)),
      await open("site.test", 80),
      await open("site.test", 8080),
    ]) {
      expect(await ask(stream, { path: "/a?b" })).toMatchObject({ status: 200, body: "host,connection" });
    }
    expect(asked).toEqual([
      "CONNECT site.test:443",
      "CONNECT site.test:8080",
      "GET http://site.test/a?b",
      "GET http://site.test:8080/a?b",
    ]);
    expect(lookups.filter((host) => host === "site.test")).toHaveLength(1);
  },
);

test("a secret passes it inside TLS, and never beside it", async () => {
  const secret = { name: "KEY", value: "0123456789", header: "X-Key", scheme: "" };
  const secrets = { attachedTo: () => [secret], rule: () => ({ decision: "unlisted", reason: "" }) as const };
  const rule = () => ({ allowed: true, allowPrivate: true, reason: "" });
  const { open, asked } = await behindProxy({ tls: ca.server }, { secrets, rule });
  expect((await ask(await secure(await open("site.test", 443)))).body).toContain("x-key");
  expect((await ask(await open("site.test", 80))).status).toBe(403);
  expect(asked).toEqual(["CONNECT site.test:443"]);
});

test("a server that speaks first is heard through a tunnel", async () => {
  const { port } = await serve(createTcpServer((socket) => socket.write("220 ready")));
  const { open } = await behindProxy({ tunnelsAnywhere: true, sites: { "site.test:25": port } });
  expect(String(await once(await open("site.test", 25), "data"))).toBe("220 ready");
});

test("a compressed download passes it byte for byte", async () => {
  const archive = gzipSync("A release");
  const server = createServer((_, response) => response.setHeader("content-encoding", "gzip").end(archive));
  const { open } = await behindProxy({ sites: { "site.test:80": (await serve(server)).port } });
  expect(await buffer(await send(await open("site.test", 80)))).toEqual(archive);
});

test("its refusals are logged as its own, and its pages give no login away", async () => {
  const { open, refusals } = await behindProxy();
  const reason = "The upstream proxy http://proxy.test:3128 does not allow it (403).";
  await expect(open("other.test", 443)).rejects.toThrow(
    new EgressRefusedError(`Nightjar refused other.test:443: ${reason}`),
  );
  await expect(secure(await open("site.test", 8443))).rejects.toThrow("access denied");
  expect(refusals()).toEqual([
    { host: "other.test", port: 443, outcome: "blocked", reason },
    { host: "site.test", port: 8443, outcome: "blocked", reason },
  ]);
  const page = await ask(await open("other.test", 80), { headers: { host: "other.test" } });
  expect(page).toMatchObject({ status: 403, body: expect.stringContaining('"proxy-authorization":"****') });
  expect(page.body).not.toContain(ENCODED);
});

test.each([
  ["build:wrong", "does not accept the credentials"],
  ["", "wants a user and password"],
])("with the login %j, the refusal says that it %s", async (inUrl, fault) => {
  const { open, refusals } = await behindProxy({ inUrl });
  const reason = `The upstream proxy http://proxy.test:3128 ${fault} in NIGHTJAR_UPSTREAM_PROXY (407).`;
  await expect(open("site.test", 443)).rejects.toThrow(reason);
  expect(await ask(await open("site.test", 80))).toMatchObject({
    status: 403,
    body: `Nightjar refused site.test:80: ${reason}\n`,
  });
  expect(refusals()).toMatchObject([{ reason }, { reason }]);
});

test("one that is down is named without its login", async () => {
  const { open } = await behindProxy({}, { dial: () => Promise.reject(new Error("No route.")) });
  await expect(open("site.test", 443)).rejects.toThrow(
    new Error("The upstream proxy http://proxy.test:3128 cannot be used: No route."),
  );
});

test.each(["inner.test", "10.0.0.9", "wiki", "db.internal", "printer.local"])(
  "%s is private, and the proxy is not asked for it",
  async (host) => {
    const { open, asked, refusals, route } = await behindProxy();
    await expect(open(host, 443)).rejects.toThrow("not a public");
    expect([asked, refusals()[0]?.outcome]).toEqual([[], "private"]);
    expect(await resolvesToPrivate({ host, port: 443 }, route)).toBe(true);
    expect(await resolvesToPrivate({ host: "site.test", port: 443 }, route)).toBe(false);
  },
);

test.each([
  ["inner.test", ["inner.test"]],
  ["inner.test", ["10.0.0.0/8"]],
  ["127.0.0.1", []],
])("%s is dialled without it, given the exceptions %j", async (host, except) => {
  const rule = () => ({ allowed: true, allowPrivate: true, reason: "" });
  const { open, asked } = await behindProxy({ except }, { rule });
  expect((await ask(await open(host, 80), { headers: { host } })).status).toBe(200);
  expect(asked).toEqual([]);
});

test.each([
  ["corp.test", "corp.test", false],
  ["corp.test", "a.b.corp.test", false],
  ["corp.test", "xcorp.test", true],
  [".Corp.test", "a.corp.test", false],
  ["*.corp.test", "a.corp.test", false],
  ["corp.test:443", "corp.test", false],
  ["corp.test:8443", "corp.test", true],
  ["fd00::/8", "fd00::1", false],
  ["10.0.0.0/8", "11.0.0.1", true],
  ["*", "site.test", false],
])("with the exception %s, %s goes through it: %s", (entry, host, isCarried) => {
  const proxy = new UpstreamProxy({ url: "http://proxy.test", except: [entry] });
  expect(proxy.carries({ host, port: 443 })).toBe(isCarried);
});

test("settings that cannot work are refused by name", () => {
  expect(() => new UpstreamProxy({ url: "socks5://me:word@proxy.test", except: [] })).toThrow(
    new Error("NIGHTJAR_UPSTREAM_PROXY must be a URL that starts with http:// or https://."),
  );
  expect(() => new UpstreamProxy({ url: "http://proxy.test", except: ["10.0.0.0/40"] })).toThrow(
    "10.0.0.0/40",
  );
});
