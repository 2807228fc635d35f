import { createServer, type RequestListener } from "node:http";
import { listen } from "@nightjar/testing/forge-mock/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { createForge } from "../src/create-forge.ts";
import { FORGE_TYPES, type Forge, type ForgeError, type ForgeOptions } from "../src/index.ts";

const TOKEN = "a-token-of-this-test";
const JSON_TYPE = { "content-type": "application/json" };

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  onTestFinished(() => server.close().closeAllConnections());
  return listen(server);
}

function answering(status: number, headers: Record<string, string> = {}, message = "No"): RequestListener {
  return (_request, response) =>
    response.writeHead(status, { ...JSON_TYPE, ...headers }).end(JSON.stringify({ message }));
}

describe.each(FORGE_TYPES)("%s", (type) => {
  const connect = async (listener: RequestListener, options?: Partial<ForgeOptions>): Promise<Forge> =>
    createForge({
      type,
      apiUrl: `${await serve(listener)}/api`,
      repoPath: "o/r",
      auth: { type: "token", token: TOKEN },
      ...options,
    });
  const failureOf = async (...args: Parameters<typeof connect>): Promise<ForgeError> =>
    (await connect(...args)).whoAmI().then(
      (login) => expect.fail(`It answered ${login}.`),
      (error) => error,
    );

  test.each([
    [401, "auth"],
    [403, "auth"],
    [404, "notFound"],
    [422, "invalid"],
    [502, "unavailable"],
  ])("takes %i for %s, and hides a token that is quoted back", async (status, kind) => {
    const message = `The forge answered ${status}: No such [token]`;
    expect(await failureOf(answering(status, {}, `No such ${TOKEN}`))).toMatchObject({
      kind,
      status,
      message,
      retryAt: null,
    });
  });

  test("tells when to retry after a rate limit", async () => {
    const reset = String(Math.round(Date.now() / 1000) + 1800);
    const minutes: number[] = [];
    for (const listener of [
      answering(429, { "retry-after": "300" }),
      answering(403, { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset }),
      answering(403, { "x-ratelimit-remaining": "9", "x-ratelimit-reset": reset }, "A secondary rate limit"),
    ]) {
      const { kind, retryAt } = await failureOf(listener);
      expect(kind).toBe("rateLimited");
      minutes.push(Math.round((Number(retryAt) - Date.now()) / 60_000));
    }
    expect(minutes).toEqual([5, 30, 1]);
  });

  test("follows a redirect within the origin, and none beyond it", async () => {
    const moved: RequestListener = ({ url, headers }, response) => {
      if (url !== "/moved") return response.writeHead(301, { location: "/moved" }).end();
      const login = headers.authorization?.endsWith(TOKEN) ? "me" : "nobody";
      return response
        .writeHead(200, JSON_TYPE)
        .end(JSON.stringify({ id: 1, login, username: login, name: "", web_url: "https://h.test" }));
    };
    expect(await (await connect(moved)).whoAmI()).toBe("me");

    let visits = 0;
    const elsewhere = await serve((_request, response) => response.end(String(++visits)));
    expect(await failureOf(answering(307, { location: elsewhere }))).toMatchObject({ kind: "invalid" });
    expect(visits).toBe(0);
    expect((await failureOf(answering(307, { location: "/again" }))).message).toMatch(/redirected more than/);
  });

  test("says so when a web page answers", async () => {
    expect((await failureOf(answering(200, { "content-type": "text/html" }))).message).toMatch(
      /Is that the API's URL\?/,
    );
  });

  test("gives up on a reply that stalls or breaks off", async () => {
    const stalled = await failureOf((_request, response) => response.writeHead(200, JSON_TYPE).write("{"), {
      timeoutMs: 20,
    });
    expect(stalled).toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining("did not answer in 20 ms"),
    });
    expect(await failureOf((_request, response) => response.destroy())).toMatchObject({
      kind: "unavailable",
    });
  });

  test("ends with its signal's reason", async () => {
    const stopping = new AbortController();
    const reason = new Error("The lease is lost.");
    expect(await failureOf(() => stopping.abort(reason), { signal: stopping.signal })).toBe(reason);
  });
});
