import type { ReplyBlock } from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Message } from "../src/index.ts";
import {
  ASK,
  after,
  DIRECT_PROVIDERS,
  IMAGE,
  KEY,
  rawStream,
  resultOf,
  startRig,
  toolCall,
} from "./support.ts";

const DONE = { text: "Done" };
const THOUGHTFUL = {
  reasoning: "Private thought",
  text: "Reading",
  calls: [{ name: "Read", input: '{"z": 1, "a": 2}' }],
};
const [FIRST, SECOND, THIRD] = [toolCall("first"), toolCall("second"), toolCall("third")];

describe.each(DIRECT_PROVIDERS)("%s", (provider) => {
  test("sends the conversation, with its reasoning, back to the model that wrote it", async () => {
    const rig = await startRig(provider, [THOUGHTFUL, DONE]);
    await rig.reply(after(rig, await rig.reply()));
    expect(rig.server.requests[1]).toMatchObject({
      model: "test-model",
      system: "Be careful.",
      tools: ["Read", "Write"],
      messages: [
        ASK,
        { role: "assistant", text: "Reading", calls: [{ name: "Read" }] },
        { role: "tool", text: "ok" },
      ],
    });
    expect(rig.sent()).toContain("Private thought");
    expect(rig.sent()).toContain(
      provider === "anthropic" ? '{"z":1,"a":2}' : JSON.stringify('{"z": 1, "a": 2}'),
    );
  });

  test.each(DIRECT_PROVIDERS)(
    "reasoning and provider fields do not go to another %s model",
    async (other) => {
      const writer = await startRig(provider, [THOUGHTFUL]);
      const reader = await startRig(other, [DONE], { connection: { name: `${other}/another` } });
      await reader.reply(after(writer, await writer.reply()));
      expect(reader.sent()).toContain("Reading");
      expect(reader.sent()).not.toMatch(/Private thought|signature|encrypted_content"|\b(msg|fc)_/);
    },
  );

  test("each request extends the one before", async () => {
    const rig = await startRig(provider, [THOUGHTFUL]);
    const history = after(rig, await rig.reply());
    await rig.reply([...history, ...after(rig, await rig.reply(history)).slice(1)]);
    const [, earlier = [], later = []] = rig.server.requests.map(({ body }): unknown[] =>
      JSON.parse(JSON.stringify(body.messages ?? body.input), (key, value) =>
        key === "cache_control" ? undefined : value,
      ),
    );
    expect(later.length).toBeGreaterThan(earlier.length);
    expect(later.slice(0, earlier.length)).toEqual(earlier);
  });

  test("every call gets one result, ahead of any message", async () => {
    const rig = await startRig(provider, [DONE]);
    const steer: Message = { role: "user", text: "Also this" };
    await rig.reply([
      ASK,
      rig.said([FIRST, SECOND, THIRD]),
      resultOf(FIRST, ""),
      steer,
      resultOf(THIRD),
      resultOf(toolCall("stray")),
    ]);
    expect(rig.server.requests[0]?.messages.slice(2)).toMatchObject([
      { callId: "first", text: "(no output)" },
      { callId: "second", text: expect.stringContaining("outcome is unknown") },
      { callId: "third", text: "ok" },
      steer,
    ]);
  });

  test("an image in a result reaches the model", async () => {
    const rig = await startRig(provider, [DONE]);
    await rig.reply([ASK, rig.said([FIRST, SECOND]), { ...resultOf(FIRST), image: IMAGE }, resultOf(SECOND)]);
    expect(rig.server.requests[0]?.messages.slice(2)).toMatchObject([
      { hasImage: true },
      { hasImage: false },
    ]);
    expect(rig.sent()).toContain(Buffer.from(IMAGE.bytes).toString("base64"));
  });

  test("whatever the log holds, the request is valid", async () => {
    const rig = await startRig(provider, [DONE]);
    const text = fc.oneof(fc.constantFrom("", " ", "half \ud83d", "\0"), fc.string());
    const input = fc.oneof(text, fc.json(), fc.constantFrom('{"__proto__": {}}', '{"a": "\\ud83d"}'));
    const step = fc.record({
      said: text,
      name: text,
      input,
      result: fc.option(text),
      steer: text,
      calls: fc.boolean(),
    });
    const property = fc.asyncProperty(fc.array(step, { maxLength: 5 }), async (steps) => {
      const history = steps.flatMap(({ said, name, input, result, steer, calls }, index): Message[] => {
        const call = toolCall(`call-${index}`, input, name);
        const blocks: ReplyBlock[] = [{ type: "text", text: said }, ...(calls ? [call] : [])];
        return [
          rig.said(blocks),
          { role: "user", text: steer },
          ...(result === null ? [] : [resultOf(call, result)]),
        ];
      });
      await rig.reply([ASK, ...history, ASK]);
      expect(rig.sent()).not.toContain("half \\ud83d");
      const calls = rig.server.requests
        .at(-1)
        ?.messages.flatMap((message) => ("calls" in message ? message.calls : []));
      for (const call of calls ?? []) expect(JSON.stringify(call.input)).toMatch(/^\{(?!"a":"\\ud83d")/);
    });
    await fc.assert(property, { seed: 2, numRuns: 40 });
  });

  test("uses the saved key and URL, or no key, and never the provider's variables", async () => {
    const elsewhere = await startRig(provider, [DONE]);
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const prefix of ["ANTHROPIC", "OPENAI"]) {
      vi.stubEnv(`${prefix}_API_KEY`, "ambient-key");
      vi.stubEnv(`${prefix}_BASE_URL`, elsewhere.server.url);
    }
    await (await startRig(provider, [DONE], { key: KEY })).reply();
    const keyless = await startRig(provider, [DONE], { connection: { key: null } });
    await keyless.reply();
    expect(JSON.stringify(keyless.server.requests[0]?.headers)).not.toContain("ambient-key");
    expect(elsewhere.server.requests).toEqual([]);
  });
});

test.each(["anthropic", "openai"] as const)(
  "%s: reasoning that is refused is reported as that",
  async (provider) => {
    const rig = await startRig(provider, [THOUGHTFUL, DONE]);
    const reply = await rig.reply();
    const edited = reply.blocks.map((block) =>
      block.type === "reasoning" ? { ...block, text: "Changed" } : block,
    );
    expect((await rig.failure(after(rig, { ...reply, blocks: edited }))).kind).toBe("reasoningRejected");
    await rig.reply(after(rig, { ...reply, blocks: reply.blocks.slice(1) }));
  },
);

test("Anthropic gets cache marks on the system prompt, the last request's end and this one's", async () => {
  const rig = await startRig("anthropic", [DONE], { connection: { name: "anthropic/claude-sonnet-5-5" } });
  await rig.reply([ASK, rig.said([FIRST]), resultOf(FIRST), rig.said([SECOND]), resultOf(SECOND)]);
  const marked = { cache_control: { type: "ephemeral" } };
  expect(rig.server.requests[0]?.body).toMatchObject({
    thinking: { type: "adaptive" },
    max_tokens: 32_000,
    system: [marked],
    messages: [{}, {}, { content: [marked] }, {}, { content: [marked] }],
  });
  expect(rig.sent().match(/cache_control/g)).toHaveLength(3);
});

test("OpenAI stores nothing, and gets the cache key and schemas that are not strict", async () => {
  const rig = await startRig("openai", [DONE], { connection: { name: "openai/gpt-6.2-sol" } });
  await rig.reply();
  expect(rig.server.requests[0]?.body).toMatchObject({
    store: false,
    prompt_cache_key: "task-1",
    include: ["reasoning.encrypted_content"],
    tools: [{ strict: false }, { strict: false }],
  });
});

test("a compatible server has no default address", async () => {
  const unset = await startRig("openai-compatible", [DONE], { connection: { key: null, url: null } });
  expect((await unset.failure()).message).toContain("needs its server's URL");
});

describe("a compatible server gets back", () => {
  async function replayed(scripted: object): Promise<Record<string, unknown> | undefined> {
    const rig = await startRig("openai-compatible", [scripted, DONE]);
    await rig.reply(after(rig, await rig.reply()));
    return JSON.parse(rig.sent()).messages[2];
  }

  test.each(["reasoning", "reasoning_content"])(
    "its reasoning in the field that it used: %s",
    async (reasoningField) => {
      expect(await replayed({ ...THOUGHTFUL, reasoningField })).toEqual({
        role: "assistant",
        content: "Reading",
        tool_calls: [expect.anything()],
        [reasoningField]: "Private thought",
      });
    },
  );

  test("a call's thought signature", async () => {
    const extra = { extra_content: { google: { thought_signature: "signed" } } };
    expect(await replayed({ calls: [{ name: "Read", input: {}, extra }] })).toMatchObject({
      tool_calls: [extra],
    });
  });

  test("its reasoning details, with the fragments joined", async () => {
    const fragment = { type: "reasoning.text", index: 0 };
    const encrypted = { type: "reasoning.encrypted", data: "opaque" };
    const choices = [
      { delta: { reasoning_details: [{ ...fragment, text: "One, " }] } },
      { delta: { reasoning_details: [{ ...fragment, text: "two", signature: "signed" }, encrypted] } },
      { delta: { content: "Hello" }, finish_reason: "stop" },
    ];
    expect(await replayed(rawStream(choices.map((choice) => ({ choices: [choice] }))))).toMatchObject({
      reasoning_details: [{ ...fragment, text: "One, two", signature: "signed" }, encrypted],
    });
  });
});
