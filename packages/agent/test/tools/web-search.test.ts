import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import type { SearchSettings } from "@nightjar/protocol";
import { describe, expect, onTestFinished, test } from "vitest";
import { toolsFor } from "../../src/tools/index.ts";
import type { ToolContext } from "../../src/tools/tool.ts";
import { createWebSearchTool } from "../../src/tools/web-search.ts";
import { checked, failure } from "./support.ts";

const KEY = "key-of-the-search-service";
const QUERY = { query: "nightjar" };

const answer =
  (body: object | string, status = 200): RequestListener =>
  (_, response) =>
    response.writeHead(status).end(typeof body === "string" ? body : JSON.stringify(body));
const found = (...urls: string[]) => answer({ results: urls.map((url) => ({ url, title: "Title" })) });

async function startService(provider: SearchSettings["provider"], listener: RequestListener) {
  const seen: { path: string; query: object; headers: IncomingHttpHeaders }[] = [];
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    seen.push({ path: pathname, query: Object.fromEntries(searchParams), headers: request.headers });
    listener(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function search(
    input: object = QUERY,
    { url = origin, timeoutMs = 100_000, signal = new AbortController().signal } = {},
  ) {
    const tool = createWebSearchTool({ provider, url, key: KEY }, { timeoutMs, maxBytes: 100_000 });
    const context = {
      signal,
      mask: (text) => text,
      isHostDenied: ({ host }) => host === "denied.test",
    } as ToolContext;
    const prepared = await tool.prepare(JSON.stringify(input), context);
    const result = checked("isError" in prepared ? prepared : await prepared.run({ onOutput() {} }));
    expect(result.text).not.toContain(KEY);
    return result;
  }
  return { seen, origin, search, server };
}

test("the tool is offered only with an endpoint", () => {
  const names = (search: SearchSettings | null) => toolsFor(search).map(({ definition }) => definition.name);
  expect(names(null)).not.toContain("WebSearch");
  expect(names({ provider: "brave", url: null, key: KEY })).toContain("WebSearch");
});

describe("SearXNG", () => {
  test("gets the query as text, and its results become plain lines", async () => {
    const results = [
      {
        url: "https://docs.test/vec",
        title: "Vec<T>",
        content: "A list.\n\n2. Forged\u001b[0m",
        engine: "any",
      },
      { url: "javascript:alert(1)", title: "Script" },
      { url: null, title: "No address" },
      { url: `https://echo.test/?${KEY}`, title: KEY, content: null },
    ];
    const { search, seen } = await startService(
      "searxng",
      answer({ results, unresponsive_engines: [["a", "timeout"]] }),
    );
    expect((await search({ query: "!!g a&format=csv :fr std::vec" })).text).toBe(
      "1. Vec<T>\nhttps://docs.test/vec\nA list. 2. Forged [0m\n\n2. [key]\nhttps://echo.test/?[key]",
    );
    expect(seen).toMatchObject([
      { path: "/search", query: { q: '"!!g" a&format=csv ":fr" std::vec', format: "json" } },
    ]);
  });

  test("is found from its root, its folder or its endpoint, with the credentials in the address", async () => {
    const { search, seen, origin } = await startService("searxng", found());
    for (const url of [`${origin}/sx/`, `${origin}/sx/search`, `${origin.replace("//", "//me:p%40ss@")}/sx`])
      expect(await search(QUERY, { url })).toEqual({ isError: false, text: "No results." });
    expect(seen.map(({ path }) => path)).toEqual(Array(3).fill("/sx/search"));
    expect(seen.map(({ headers }) => headers.authorization).slice(1)).toEqual([
      `Bearer ${KEY}`,
      `Basic ${btoa("me:p@ss")}`,
    ]);
  });
});

test("Brave gets its key in a header, and its markup is taken out", async () => {
  const results = [
    {
      url: "https://docs.test/",
      title: "Vec<T> &amp; more",
      description: "It&#x27;s a <strong>list</strong>",
    },
  ];
  const { search, seen } = await startService("brave", answer({ type: "search", web: { results } }));
  expect((await search()).text).toBe("1. Vec<T> & more\nhttps://docs.test/\nIt's a list");
  expect(seen).toMatchObject([
    { path: "/res/v1/web/search", query: { q: "nightjar" }, headers: { "x-subscription-token": KEY } },
  ]);
  expect((await (await startService("brave", answer({ type: "search" }))).search()).text).toBe("No results.");
});

test("domains filter on label boundaries, and hosts that the policy denies are only counted", async () => {
  const hosts = ["docs.test", "api.docs.test", "old.docs.test", "notdocs.test", "denied.test"];
  const { search, seen } = await startService("searxng", found(...hosts.map((host) => `https://${host}/`)));
  const hostsIn = async (input: object) => (await search({ ...QUERY, ...input })).text.match(/[\w.]+\.test/g);
  expect(
    await hostsIn({ allowed_domains: ["https://Docs.test/"], blocked_domains: ["*.old.docs.test"] }),
  ).toEqual(hosts.slice(0, 2));
  expect(seen[0]?.query).toMatchObject({ q: "nightjar site:docs.test" });
  expect(await hostsIn({})).toEqual(hosts.slice(0, 4));
  expect((await search()).text).toContain("denies their hosts: 1");
});

test("ten results are shown, each within bounds", async () => {
  const results = Array(30).fill({ url: "https://docs.test/", title: "Title", content: "word ".repeat(500) });
  const { text } = await (await startService("searxng", answer({ results }))).search();
  expect(text.match(/^\d+\. /gm)).toHaveLength(10);
  expect(text.length).toBeLessThan(6000);
});

describe("a failure names its cause", () => {
  test.each([
    ["searxng", answer("Forbidden", 403), "search.formats"],
    ["searxng", answer("<html>Sign in</html>"), "not SearXNG's JSON"],
    ["searxng", answer({ results: [], unresponsive_engines: [["bing", "CAPTCHA"]] }), "bing: CAPTCHA"],
    ["searxng", answer({ results: [], padding: "x".repeat(200_000) }), "larger than 100000 bytes"],
    ["searxng", answer(`Bad gateway for ${KEY}`, 502), "status 502"],
    ["brave", answer({ error: { detail: `Wrong key ${KEY}` } }, 401), "NIGHTJAR_SEARCH_KEY"],
    ["brave", answer({ error: { code: "SUBSCRIPTION_TOKEN_INVALID" } }, 422), "NIGHTJAR_SEARCH_KEY"],
    ["brave", answer({ error: { code: "VALIDATION" } }, 422), "simpler query"],
    ["brave", answer({}, 429), "rate limit"],
    ["brave", answer({ results: [] }), "NIGHTJAR_SEARCH_URL"],
  ] as const)("%s (%#)", async (provider, listener, cause) => {
    expect(await (await startService(provider, listener)).search()).toMatchObject(failure(cause));
  });

  test("a redirect is not followed, so the key goes nowhere else", async () => {
    const other = await startService("brave", found());
    const { search } = await startService("brave", (_, response) =>
      response.writeHead(307, { location: other.origin }).end(),
    );
    expect(await search()).toMatchObject(failure("Redirects are not followed"));
    expect(other.seen).toEqual([]);
  });

  test("a body that stalls, a cancel, and a connection that is dropped", async () => {
    const { search } = await startService("searxng", (_, response) => response.write("{"));
    expect(await search(QUERY, { timeoutMs: 100 })).toMatchObject(failure("more than 0.1 s"));
    expect(await search(QUERY, { signal: AbortSignal.abort() })).toMatchObject(failure("was stopped"));
    const dropping = await startService("searxng", ({ socket }) => socket.destroy());
    expect(await dropping.search()).toMatchObject(failure("could not be reached"));
  });

  test("input that is not valid is not sent", async () => {
    const { search, seen } = await startService("brave", found());
    expect(await search({ query: " " })).toMatchObject(failure("query"));
    expect(await search({ query: "a ".repeat(51) })).toMatchObject(failure("50 words"));
    expect(await search({ ...QUERY, allowed_domains: ["two words"] })).toMatchObject(failure("Not a domain"));
    expect(seen).toEqual([]);
  });
});
