import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createTlsServer } from "node:https";
import {
  type AddressInfo,
  connect,
  createServer as createTcpServer,
  type Server,
  type Socket,
} from "node:net";
import { getCACertificates, setDefaultCACertificates } from "node:tls";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { createEgress } from "@nightjar/sandbox";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { PreparedCall, ToolContext, ToolResult } from "../../src/tools/tool.ts";
import { createWebFetchTool, type WebFetchLimits, webFetchTool } from "../../src/tools/web-fetch.ts";
import { type Content, checked, failure, latin1, utf16le } from "./support.ts";

const ROOMY: WebFetchLimits = { timeoutMs: 100_000, maxBytes: 5_000_000 };
const PAGE = "http://docs.test/";
const HTML = { "content-type": "text/html" };

interface Site {
  fetch(url?: string, limits?: Partial<WebFetchLimits>, signal?: AbortSignal): Promise<ToolResult>;
  /** Each host and port that the egress was asked for. */
  asked: string[];
  open: Set<Socket>;
}

/** The real egress, with every allowed name leading to this one local server. */
async function siteOf(server: Server): Promise<Site> {
  const open = new Set<Socket>();
  server.on("connection", (socket) => {
    open.add(socket);
    socket.on("close", () => open.delete(socket)).on("error", () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    for (const socket of open) socket.destroy();
    server.close();
  });
  const asked: string[] = [];
  const egress = createEgress({
    rule: ({ host }) =>
      host === "unlisted.test"
        ? { allowed: false, reason: "It is not an allowed host." }
        : { allowed: true, allowPrivate: host !== "inner.test", reason: "Listed." },
    onDecision: ({ host, port }) => asked.push(`${host}:${port}`),
    resolve: async () => ["127.0.0.1"],
    async dial(address) {
      const socket = connect((server.address() as AddressInfo).port, address);
      await once(socket, "connect");
      return socket;
    },
  });
  return {
    asked,
    open,
    async fetch(url = PAGE, limits = {}, signal = new AbortController().signal) {
      const tool = createWebFetchTool({ ...ROOMY, ...limits });
      const call = await tool.prepare(JSON.stringify({ url, prompt: "Sum it up" }), {
        egress,
        signal,
        mask: (text) => text,
      } as ToolContext);
      return checked(await (call as PreparedCall).run({ onOutput() {} }));
    },
  };
}

const serve = (listener: RequestListener): Promise<Site> => siteOf(createServer(listener));

async function fetched(body: Content, headers: Record<string, string>, limits = {}): Promise<ToolResult> {
  const site = await serve((_, response) => response.writeHead(200, headers).end(body));
  return site.fetch(PAGE, limits);
}

const page = (text: string): ToolResult => ({ isError: false, text: `Fetched ${PAGE}\n\n${text}` });

test("the definition is under 500 characters", () => {
  expect(JSON.stringify(webFetchTool.definition).length).toBeLessThan(500);
});

test.each([
  ["https://Docs.Test./a?b#c", "docs.test", 443],
  ["http://bücher.test:8080", "xn--bcher-kva.test", 8080],
  ["http://[2001:db8::1]/", "2001:db8::1", 80],
])("%s is judged as %s on port %i, before any connection", async (url, host, port) => {
  const call = (await webFetchTool.prepare(JSON.stringify({ url }), {} as ToolContext)) as PreparedCall;
  expect(call.action).toMatchObject({ kind: "fetch", tool: "WebFetch", host, port });
  expect(await call.preview()).toEqual({ kind: "text", text: `Fetch ${new URL(url)}` });
});

describe("content", () => {
  test("HTML becomes text, with whole links, its code's layout and no scripts", async () => {
    const html = `<html><head><style>p{}</style></head><body><script>hidden()</script><h1>Set up</h1>
      <p>See <a href="/api">the API</a> &amp; more.</p><pre>if a:\n  b</pre>
      <table><tr><th>Key<th>Use<tr><td>a<td>b</table>`;
    expect(await fetched(html, HTML)).toEqual(
      page("Set up\n\nSee the API [http://docs.test/api] & more.\n\nif a:\n  b\n\nKey | Use | \na | b |"),
    );
  });

  test.each([
    [
      "the header's charset",
      latin1("caf\xe9 \x80"),
      { "content-type": 'text/plain; charset="ISO-8859-1"' },
      "café €",
    ],
    ["a meta charset", latin1("<meta charset=shift_jis><p>\x93\xfa\x96\x7b"), HTML, "日本"],
    ["a BOM, over the header", utf16le("café"), { "content-type": "text/plain; charset=utf-8" }, "café"],
    ["UTF-8, for an unknown charset", "café", { "content-type": "text/plain; charset=nonsense" }, "café"],
    ["no conversion for JSON", '{"a": "<b>"}', { "content-type": "application/json" }, '{"a": "<b>"}'],
    ["sniffing, without a type", "<!DOCTYPE html><p>a", {}, "a"],
    ["gzip", gzipSync("café"), { "content-encoding": "gzip" }, "café"],
    ["brotli", brotliCompressSync("café"), { "content-encoding": "br" }, "café"],
  ])("is decoded by %s", async (_, body, headers, text) => {
    expect(await fetched(body, headers)).toEqual(page(text));
  });

  test.each([
    ["application/pdf", "%PDF-1.7", "binary content (application/pdf, 8 bytes)"],
    ["text/plain", "a\0b", "binary content (text/plain, 3 bytes)"],
    ["text/html", "<script>render()</script>", "no text"],
  ])("%s holding %j is described", async (type, body, description) => {
    expect((await fetched(body, { "content-type": type })).text).toContain(description);
  });

  test("an error status is a failure that shows the server's words", async () => {
    const site = await serve((_, response) => response.writeHead(503).end("Back at noon"));
    expect(await site.fetch()).toMatchObject(failure(/status 503\. Try again later.*Back at noon/s));
  });
});

describe("one deadline and one byte cap", () => {
  test.each([
    ["never answers", (): void => {}],
    ["stops in mid-body", (response: ServerResponse): void => void response.write("a")],
  ])("a server that %s is given up on, and its connection closed", async (_, answer) => {
    const site = await serve((_request, response) => answer(response));
    expect(await site.fetch(PAGE, { timeoutMs: 200 })).toMatchObject(failure("took more than 0.2 s"));
    await expect.poll(() => site.open.size).toBe(0);
  });

  test("so is one that never finishes the TLS handshake", async () => {
    const site = await siteOf(createTcpServer((socket) => socket.resume()));
    expect(await site.fetch("https://docs.test/", { timeoutMs: 200 })).toMatchObject(
      failure("took more than"),
    );
    await expect.poll(() => site.open.size).toBe(0);
  });

  test("a page with 2 MB of inline styles gives its text", async () => {
    const styles = ".a{color:red}".repeat(80_000);
    expect(await fetched(`<style>${styles}</style><p style="${styles}">Found`, HTML)).toEqual(page("Found"));
  });

  test("the deadline ends a conversion, which therefore is not on this thread", async () => {
    const slowToConvert = "<ul><li><blockquote>a<br>".repeat(190_000);
    expect(await fetched(slowToConvert, HTML, { timeoutMs: 300 })).toMatchObject(failure("took more than"));
  });

  test("markup nested thousands deep gives the text around it", async () => {
    const html = `<p>before</p>${"<div>".repeat(5000)}deep${"</div>".repeat(5000)}<p>after</p>`;
    expect((await fetched(html, HTML)).text).toMatch(/before.*after/s);
  });

  test("an endless body is cut at the cap", async () => {
    const site = await serve((_, response) => {
      const pour = (): boolean => response.write("line\n".repeat(20_000));
      response.on("drain", pour);
      pour();
    });
    expect((await site.fetch()).text).toMatch(/characters left out.*Only the first 5000000 bytes were read/s);
    await expect.poll(() => site.open.size).toBe(0);
  });

  test("the cap counts what a small compressed body unpacks to", async () => {
    const gigabyte = Buffer.concat(Array(1000).fill(gzipSync("a".repeat(1_000_000))));
    const { text } = await fetched(gigabyte, { "content-encoding": "gzip" }, { maxBytes: 10 });
    expect(text).toMatch(/\n\na{10}\n\n\[Only the first 10 bytes/);
  });

  test("a cancel ends the fetch", async () => {
    const cancel = new AbortController();
    const site = await serve(() => cancel.abort());
    expect(await site.fetch(PAGE, {}, cancel.signal)).toMatchObject(failure("was stopped"));
  });
});

describe("redirects", () => {
  const redirecting = (location: string): Promise<Site> =>
    serve(({ url }, response) =>
      url === "/" ? response.writeHead(302, { location }).end("Moved") : response.end(url),
    );

  test("one within the origin is followed", async () => {
    const site = await redirecting("/guide?page=2");
    expect((await site.fetch()).text).toBe("Fetched http://docs.test/guide?page=2\n\n/guide?page=2");
  });

  test.each(["http://downloads.test/a", "http://docs.test:8080/a", "https://docs.test/a"])(
    "one to %s is named and not followed",
    async (location) => {
      const site = await redirecting(location);
      expect((await site.fetch()).text).toContain(`redirects to ${location}\n`);
      expect(site.asked).toEqual(["docs.test:80"]);
    },
  );

  test("a loop ends", async () => {
    expect(await (await redirecting("/")).fetch()).toMatchObject(failure("redirects more than 10 times"));
  });
});

describe("connections", () => {
  test.each([
    ["unlisted.test", "not an allowed host"],
    ["inner.test", "not a public address"],
  ])("a refusal of %s names the host, and nothing is sent", async (host, cause) => {
    const listener = vi.fn();
    const site = await serve(listener);
    expect(await site.fetch(`http://${host}/`)).toMatchObject(
      failure(new RegExp(`refused ${host}.*${cause}`)),
    );
    expect(listener).not.toHaveBeenCalled();
  });

  test.each([
    ["hangs up", ""],
    ["speaks no HTTP", "SSH-2.0\r\n"],
    ["cuts its body short", "HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\nhalf"],
    ["sends broken gzip", "HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: 5\r\n\r\nplain"],
  ])("a server that %s gives a failure with advice", async (_, reply) => {
    const site = await siteOf(createTcpServer((socket) => socket.once("data", () => socket.end(reply))));
    expect(await site.fetch()).toMatchObject(
      failure(/use another source.*docs\.test:80: |docs\.test:80 \(.+\)\. Check/s),
    );
  });

  test("TLS needs a trusted certificate for the very host, whatever the environment says", async () => {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=docs.test";
    const pem = String(execFileSync("openssl", request.split(" "), { stdio: "pipe" }));
    const site = await siteOf(
      createTlsServer({ key: pem, cert: pem }, (_, response) => response.end("Secure")),
    );
    const trusted = getCACertificates();
    vi.stubEnv("NODE_TLS_REJECT_UNAUTHORIZED", "0");
    onTestFinished(() => {
      vi.unstubAllEnvs();
      setDefaultCACertificates(trusted);
    });
    expect(await site.fetch("https://docs.test/")).toMatchObject(failure("self-signed"));
    setDefaultCACertificates([pem]);
    expect((await site.fetch("https://docs.test/")).text).toContain("Secure");
    expect(await site.fetch("https://other.test/")).toMatchObject(failure("does not match"));
  });
});
