import { describe, expect, test } from "vitest";
import { createModel, describeModel, estimateTokens } from "../src/index.ts";
import { ASK, DIRECT_PROVIDERS, IMAGE, requestOf, resultOf, startRig, toolCall } from "./support.ts";

const prices = { input: 10, output: 50, cacheRead: 1, cacheWrite: 20 };
const usage = { inputTokens: 100, cacheReadTokens: 400, cacheWriteTokens: 50, outputTokens: 20 };
const UNSAVED = { url: null, key: null, contextTokens: null, prices: null };

describe.each(DIRECT_PROVIDERS)("%s", (provider) => {
  test("cached tokens are counted and charged once", async () => {
    const rig = await startRig(provider, [{ text: "Done", usage }], { connection: { prices } });
    expect((await rig.reply()).usage).toEqual({ ...usage, usd: 0.0034, estimated: false });
  });

  test("a model with no price has an unknown cost, not a zero one", async () => {
    const rig = await startRig(provider, [{ text: "Done", usage }]);
    expect((await rig.reply()).usage.usd).toBeNull();
  });

  test("missing usage is estimated, and labelled", async () => {
    const rig = await startRig(provider, [{ text: "a".repeat(400), usage: null }], {
      connection: { prices },
    });
    const reply = await rig.reply();
    expect(reply.usage).toMatchObject({
      inputTokens: estimateTokens(requestOf([ASK])),
      outputTokens: 104,
      estimated: true,
    });
    expect(reply.usage.usd).toBeGreaterThan(0);
  });

  test("a stream that breaks off is charged for what arrived", async () => {
    const rig = await startRig(provider, [{ text: "a".repeat(400), usage, cut: true }]);
    const input = provider === "anthropic" ? usage : { inputTokens: estimateTokens(requestOf([ASK])) };
    expect((await rig.failure()).usage).toMatchObject({ ...input, outputTokens: 54, estimated: true });
  });

  test("an unusable reply is charged too", async () => {
    const rig = await startRig(provider, [{ usage }], { connection: { prices } });
    expect((await rig.failure()).usage.usd).toBe(0.0034);
  });
});

test("a long prompt pays the table's surcharge, but saved prices are flat", async () => {
  const costOf = async (inputTokens: number, saved: typeof prices | null) => {
    const connection = { name: "openai/gpt-6.2-sol", prices: saved };
    const rig = await startRig("openai", [{ text: "Done", usage: { inputTokens, outputTokens: 1000 } }], {
      connection,
    });
    return (await rig.reply()).usage.usd;
  };
  expect(await costOf(272_000, null)).toBeCloseTo(0.554);
  expect(await costOf(300_000, null)).toBeCloseTo(1.215);
  expect(await costOf(300_000, prices)).toBeCloseTo(3.05);
});

test("saved values come first, then the table, then a cautious default", () => {
  const name = "anthropic/claude-haiku-4-5-20251001";
  expect(describeModel({ name, contextTokens: 5000, prices })).toEqual({ contextTokens: 5000, prices });
  expect(describeModel({ ...UNSAVED, name })).toMatchObject({
    contextTokens: 200_000,
    prices: { input: 1, output: 5 },
  });
  expect(describeModel({ ...UNSAVED, name: "openai/gpt-5.4-pro" })).toEqual({
    contextTokens: 128_000,
    prices: null,
  });
  expect(describeModel({ ...UNSAVED, name: "openai-compatible/Qwen/Qwen3-8B" })).toEqual({
    contextTokens: 32_000,
    prices: null,
  });
});

test.each([
  [16_000, 4000],
  [1024, 256],
  [1_000_000, 8000],
])("a window of %i tokens keeps %i for the reply", (contextTokens, room) => {
  expect(createModel({ ...UNSAVED, name: "openai-compatible/small", contextTokens }).maxOutputTokens).toBe(
    room,
  );
});

test("the estimate follows the text's script, and not an image's bytes", () => {
  const cost = (result: object) =>
    estimateTokens(requestOf([{ ...resultOf(toolCall("a"), ""), ...result }])) -
    estimateTokens(requestOf([]));
  expect(cost({ text: "a".repeat(4000) })).toBe(1004);
  expect(cost({ text: "夜".repeat(4000) })).toBe(3004);
  expect(cost({ image: { ...IMAGE, bytes: new Uint8Array(1_000_000) } })).toBe(1604);
});
