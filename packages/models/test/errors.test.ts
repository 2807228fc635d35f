import { type ModelFailureKind, NO_USAGE } from "@nightjar/protocol";
import { describe, expect, test } from "vitest";
import { ASK, DIRECT_PROVIDERS, IMAGE, KEY, resultOf, startRig, toolCall } from "./support.ts";

const ERRORS: [ModelFailureKind, number, { message: string; [field: string]: unknown }][] = [
  ["unavailable", 529, { type: "overloaded_error", message: "Overloaded" }],
  ["unavailable", 503, { message: "Loading model" }],
  ["unavailable", 408, { message: "Request timed out" }],
  [
    "rateLimit",
    429,
    {
      type: "rate_limit_error",
      message: "Too many input tokens a minute. Reduce the length of the messages",
    },
  ],
  ["quota", 429, { code: "insufficient_quota", message: "You exceeded your current quota" }],
  ["quota", 429, { message: "Limit reached", details: { error_code: "enforced_spend_limit_reached" } }],
  ["quota", 400, { message: "Your credit balance is too low to access the API" }],
  ["quota", 402, { message: "Payment required" }],
  ["auth", 403, { type: "permission_error", message: "Not for this key" }],
  ["contextOverflow", 500, { type: "exceed_context_size_error", message: "Try increasing it", n_ctx: 4096 }],
  ["contextOverflow", 400, { message: "input length and `max_tokens` exceed context limit: 9 + 9 > 10" }],
  ["contextOverflow", 413, { message: "Request Entity Too Large" }],
  ["contextOverflow", 429, { code: "rate_limit_exceeded", message: "Request too large for tokens per min" }],
  [
    "reasoningRejected",
    400,
    { message: "`thinking` blocks in the latest assistant message cannot be modified" },
  ],
  ["unusableReply", 500, { message: "Failed to parse tool call arguments as JSON" }],
  ["invalidRequest", 500, { message: "tools param requires --jinja flag" }],
  ["invalidRequest", 400, { message: "Unsupported parameter" }],
];

describe.each(DIRECT_PROVIDERS)("%s", (provider) => {
  test.each(ERRORS)("%s: HTTP %i %j", async (kind, status, error) => {
    const rig = await startRig(provider, [{ status, body: { error } }]);
    expect(await rig.failure()).toEqual({
      ok: false,
      kind,
      message: expect.stringContaining(error.message),
      retryAfterMs: null,
      usage: NO_USAGE,
    });
    expect(rig.server.requests).toHaveLength(1);
  });

  test.each([
    ["contextOverflow", "context_length_exceeded"],
    ["rateLimit", "rate_limit_error"],
    ["quota", "insufficient_quota"],
  ])("%s is recognised inside a 200 too", async (kind, type) => {
    const rig = await startRig(provider, [{ text: "Some text", errorEvent: { type, message: "No" } }]);
    expect((await rig.failure()).kind).toBe(kind);
  });

  test("a request over the window is an overflow, in the protocol's own words", async () => {
    const rig = await startRig(provider, [{ text: "Fits" }], { contextTokens: 1000 });
    await rig.reply();
    expect((await rig.failure([{ role: "user", text: "word ".repeat(1000) }])).kind).toBe("contextOverflow");
  });

  test.each([
    [{ "retry-after": "72000" }, 20 * 3_600_000],
    [{ "retry-after": "9", "retry-after-ms": "250" }, 250],
    [{ "retry-after": "Thu, 01 Jan 2015 00:00:00 GMT" }, 0],
    [{ "retry-after": "Fri, 01 Jan 2500 00:00:00 GMT" }, 7 * 24 * 3_600_000],
    [{ "retry-after": "soon" }, null],
  ])("passes on the wait in %j without sleeping", async (headers, retryAfterMs) => {
    const rig = await startRig(provider, [{ status: 429, headers }]);
    expect(await rig.failure()).toMatchObject({ kind: "rateLimit", retryAfterMs });
  });

  test("an image is blamed only when one was sent", async () => {
    const rig = await startRig(provider, [
      { status: 500, body: { error: { message: "image input is not supported" } } },
    ]);
    const call = toolCall("first");
    expect((await rig.failure([ASK, rig.said([call]), { ...resultOf(call), image: IMAGE }])).kind).toBe(
      "imageRejected",
    );
    expect((await rig.failure()).kind).toBe("unavailable");
  });

  test("a quoted error is one short line, without the key or control characters", async () => {
    const rig = await startRig(provider, [
      { status: 502, body: `\u001b[2J<h1>\nBad key ${KEY}\0${"x".repeat(9000)}` },
    ]);
    const { message } = await rig.failure();
    expect(message).toContain("HTTP 502: [2J<h1> Bad key [key] xxx");
    expect(message.length).toBeLessThan(700);
  });

  test("the key does not follow a redirect", async () => {
    const elsewhere = await startRig(provider, [{ text: "Hello" }]);
    const rig = await startRig(provider, [
      { status: 307, headers: { location: `${elsewhere.server.url}/messages` } },
    ]);
    expect((await rig.failure()).message).toContain("redirects");
    expect([...elsewhere.server.requests, ...elsewhere.server.refusals]).toEqual([]);
  });
});
