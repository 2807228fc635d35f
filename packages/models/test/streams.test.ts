import { once } from "node:events";
import { createRequire } from "node:module";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { after, callsIn, DIRECT_PROVIDERS, rawStream, startRig } from "./support.ts";

const WRITE = { name: "Write", input: '{"b": 1,  "a": "two"}' };
const undiciClock: { tick(ms: number): void } = createRequire(import.meta.url)("undici/lib/util/timers.js");

describe.each(DIRECT_PROVIDERS)("%s", (provider) => {
  test("streams reasoning and text, and keeps a call's arguments as they were written", async () => {
    const rig = await startRig(provider, [
      { reasoning: "Hmm", text: "On it 🌙", calls: [WRITE], deltaChars: 2 },
    ]);
    const deltas: string[] = [];
    const reply = await rig.reply(undefined, {
      onDelta: (channel, text) => deltas.push(`${channel}:${text}`),
    });
    expect(deltas).toEqual(["reasoning:Hm", "reasoning:m", "text:On", "text: i", "text:t ", "text:🌙"]);
    expect(reply.stopReason).toBe("toolCalls");
    expect(reply.blocks).toMatchObject([
      { type: "reasoning", text: "Hmm" },
      { type: "text", text: "On it 🌙" },
      { type: "toolCall", ...WRITE },
    ]);
  });

  test("any text, in deltas of any size, arrives unchanged", async () => {
    let next = {};
    const rig = await startRig(provider, () => next);
    const property = fc.asyncProperty(
      fc.string({ unit: "binary" }),
      fc.integer({ min: 1, max: 9 }),
      async (tail, deltaChars) => {
        const text = `a\r\n\ndata: ${tail}`;
        next = { text, deltaChars, calls: [{ name: "Write", input: { text } }] };
        expect((await rig.reply()).blocks).toMatchObject([{ text }, { input: JSON.stringify({ text }) }]);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test.each([true, "reset"] as const)(
    "a stream with no terminal event is not a reply (cut: %s)",
    async (cut) => {
      const rig = await startRig(provider, [{ text: "Half of this", cut }, { calls: [WRITE], cut }, { cut }]);
      for (let round = 0; round < 3; round++) expect((await rig.failure()).kind).toBe("unavailable");
    },
  );

  test("keep-alives do not hide a reply that never starts", async () => {
    const rig = await startRig(provider, [{ pingsOnly: true }], { firstTokenMs: 400 });
    expect(await rig.failure()).toMatchObject({
      kind: "unavailable",
      message: "The model did not start its reply for 0.4 seconds.",
    });
  });

  test("keep-alives do not hide a reply that stalls, and the connection is closed", async () => {
    const rig = await startRig(provider, [{ text: "Stalls here", hold: new Promise(() => {}) }], {
      betweenEventsMs: 300,
    });
    expect(await rig.failure()).toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining("mid-reply"),
    });
    await expect.poll(() => rig.server.requests[0]?.signal.aborted).toBe(true);
  });

  test("a slow server outlasts undici's five minutes", async () => {
    const rig = await startRig(provider, () => {
      for (let minute = 0; minute < 10; minute++) undiciClock.tick(60_000);
      return { text: "Sorry for the wait" };
    });
    expect((await rig.reply()).stopReason).toBe("end");
  });

  test("an overload inside a 200 fails the whole attempt, and the next starts clean", async () => {
    const rig = await startRig(provider, [
      { text: "Some text", errorEvent: true },
      { errorEvent: true },
      { text: "Whole" },
    ]);
    const overloaded = { kind: "unavailable", message: expect.stringContaining("Overloaded") };
    expect(await rig.failure()).toMatchObject(overloaded);
    expect(await rig.failure()).toMatchObject(overloaded);
    expect((await rig.reply()).blocks).toMatchObject([{ text: "Whole" }]);
    expect(rig.server.requests).toHaveLength(3);
  });

  test("cancelling in mid-reply hangs up", async () => {
    const rig = await startRig(provider, [{ text: "Half of this", hold: new Promise(() => {}) }]);
    const cancel = new AbortController();
    const failure = await rig.failure(undefined, { signal: cancel.signal, onDelta: () => cancel.abort() });
    expect(failure).toMatchObject({ kind: "aborted", usage: { estimated: true } });
    await expect.poll(() => rig.server.requests[0]?.signal.aborted).toBe(true);
  });

  test("cancelling works before the server has answered, and before the call", async () => {
    const cancel = new AbortController();
    const rig = await startRig(provider, async ({ signal }) => {
      cancel.abort();
      await once(signal, "abort");
      return {};
    });
    expect(await rig.failure(undefined, { signal: cancel.signal })).toMatchObject({
      kind: "aborted",
      usage: { estimated: true },
    });
    expect(await rig.failure(undefined, { signal: cancel.signal })).toMatchObject({
      kind: "aborted",
      usage: { inputTokens: 0 },
    });
    expect(rig.server.requests).toHaveLength(1);
  });

  test.each([
    { input: '{"file_path": "a.ts", "content": "half a fi', stop: "outputLimit" },
    { input: "{file_path: 'a.ts'}", stop: "toolCalls" },
    { input: "[1]", stop: "toolCalls" },
  ] as const)(
    "arguments such as $input are never repaired, and the history stays valid",
    async ({ input, stop }) => {
      const rig = await startRig(provider, [{ calls: [{ name: "Write", input }], stop }, { text: "Again" }]);
      const reply = await rig.reply();
      expect(reply).toMatchObject({ stopReason: stop, blocks: [{ input }] });
      await rig.reply(after(rig, reply));
      expect(rig.server.requests[1]?.messages[1]).toMatchObject({
        calls: [{ input: { invalidArguments: input } }],
      });
    },
  );

  test.each([
    {},
    { text: "" },
    { text: " \n" },
    { reasoning: "Only thought" },
    { stop: "toolCalls" as const },
  ])("the empty reply %j is not a success", async (scripted) => {
    const rig = await startRig(provider, [scripted]);
    expect(await rig.failure()).toMatchObject({
      kind: "unusableReply",
      message: "The model sent an empty reply.",
    });
  });

  test("a reply that is all reasoning names the output limit", async () => {
    const rig = await startRig(provider, [{ reasoning: "On and on", stop: "outputLimit" }]);
    expect((await rig.failure()).message).toContain("output limit");
  });

  test("blank text beside a call is dropped, no arguments mean {}, and calls outrank a 'stop'", async () => {
    const rig = await startRig(provider, [
      { text: "\n\n", calls: [{ name: "Read", input: "" }], stop: "end" },
    ]);
    expect(await rig.reply()).toMatchObject({
      stopReason: "toolCalls",
      blocks: [{ name: "Read", input: "{}" }],
    });
  });

  test("a refusal keeps its words and none of its calls", async () => {
    const rig = await startRig(provider, [
      { text: "No.", calls: [WRITE], stop: "refusal" },
      { stop: "refusal" },
    ]);
    expect(await rig.reply()).toMatchObject({ stopReason: "refusal", blocks: [{ text: "No." }] });
    expect(await rig.failure()).toMatchObject({
      kind: "invalidRequest",
      message: "The model declined to answer.",
    });
  });

  test("call ids are unique and portable, even when the first use is no longer in view", async () => {
    const ids = ["call_x7Kq2mPz", "call_x7Kq2mPz", "functions.Read:0", "tool_call_0", "x9".repeat(40)];
    const rig = await startRig(provider, [{ calls: ids.map((id) => ({ id, name: "Read", input: {} })) }]);
    const first = await rig.reply();
    const all = [first, await rig.reply(after(rig, first))].flatMap(callsIn).map((call) => call.callId);
    expect(new Set(all).size).toBe(10);
    expect(all.filter((id) => ids.includes(id))).toEqual([ids[0]]);
    expect(all.filter((id) => !/^[\w-]{9,40}$/.test(id))).toEqual([]);
  });

  const read = (file: string) => ({ name: "Read", input: `{"file_path":"${file}"}` });

  test("a reply that loops over its calls is hung up on, charged for, and kept up to its first repeat", async () => {
    const calls = [..."ababababab"].map(read);
    const rig = await startRig(provider, [{ text: "Looking.", calls, hold: new Promise(() => {}) }]);
    const reply = await rig.reply();
    expect(reply).toMatchObject({
      stopReason: "toolCalls",
      blocks: [{ text: "Looking." }, read("a"), read("b")],
      usage: { estimated: true },
    });
    expect(reply.usage.outputTokens).toBeGreaterThan(30);
    await expect.poll(() => rig.server.requests[0]?.signal.aborted).toBe(true);
  });

  test.each(["abacadaeafa", "ababab"])("repeats that are no loop are all kept: %s", async (files) => {
    const calls = [...files].map(read);
    const rig = await startRig(provider, [{ calls }]);
    expect(callsIn(await rig.reply())).toMatchObject(calls);
  });

  test("a reply has a size limit", async () => {
    const rig = await startRig(provider, [{ text: "a".repeat(1_000_001), deltaChars: 100_000 }]);
    expect(await rig.failure()).toMatchObject({
      kind: "unusableReply",
      message: expect.stringContaining("ran past"),
    });
  });
});

describe("compatible servers", () => {
  test.each([
    [{ name: "Read", input: "" }, WRITE],
    [WRITE, { name: "Read", input: "" }],
    [WRITE, { name: "Write", input: "" }],
    [{ name: "Write", input: "" }, WRITE],
    [WRITE, WRITE],
  ])("a new id at the same index starts a new call: %j, %j", async (...calls) => {
    const rig = await startRig("openai-compatible", [
      { calls: calls.map((call) => ({ ...call, index: 0 })), stop: "end" },
    ]);
    expect((await rig.reply()).blocks).toMatchObject(
      calls.map(({ name, input }) => ({ name, input: input || "{}" })),
    );
  });

  const start = (fields: object, name: string, text = "") => ({
    ...fields,
    function: { name, arguments: text },
  });
  const more = (fields: object, text: string) => ({ ...fields, function: { arguments: text } });
  test.each([
    ["with no index or id", [start({}, "Read", '{"a":1}'), start({}, "Read", '{"b":'), more({}, "2}")]],
    [
      "interleaved",
      [
        start({ index: 0 }, "Read", '{"a":'),
        start({ index: 1 }, "Read", '{"b":2}'),
        more({ index: 0 }, "1}"),
      ],
    ],
    [
      "named late, or again",
      [
        more({ index: 0 }, '{"a":'),
        start({ index: 0 }, "Read", "1}"),
        start({ index: 1 }, "Read", '{"b":'),
        start({ index: 1 }, "Read", "2}"),
      ],
    ],
  ])("call fragments are joined when they come %s", async (_, fragments) => {
    const choices = [
      ...fragments.map((call) => ({ delta: { tool_calls: [call] } })),
      { finish_reason: "stop" },
    ];
    const rig = await startRig("openai-compatible", [
      rawStream(choices.map((choice) => ({ choices: [choice] }))),
    ]);
    expect((await rig.reply()).blocks).toMatchObject([
      { name: "Read", input: '{"a":1}' },
      { name: "Read", input: '{"b":2}' },
    ]);
  });

  const printed = '{"name": "Read", "arguments": {"file_path": "a.ts"}}';
  test.each([
    printed,
    `I will read it.\n\`\`\`json\n${printed}\n\`\`\`\n`,
    `I will read it.\n\nnightjar | ${printed}\n\nI have read it, and the tests pass.`,
    `${JSON.stringify(JSON.parse(printed), null, 2)}\nThe bug is fixed.`,
    '<tool_call>{"name": "Read"}</tool_call>\nThe bug is fixed.',
    '[{"parameters": {}, "name": "Write"}]',
    '<tool_call>\n{"name": "open_file"}\n</tool_call>',
    "<function=Read>\n<parameter=file_path>a.ts</parameter>\n</function>",
  ])("a call printed as text is not an answer: %j", async (text) => {
    const rig = await startRig("openai-compatible", [{ text }]);
    expect(await rig.failure()).toMatchObject({
      kind: "unusableReply",
      message: expect.stringContaining("as text"),
    });
  });

  test("the failure shows the start of what was printed, since the reply is not kept", async () => {
    const rig = await startRig("openai-compatible", [{ text: `<call>\n${printed}\n${"more ".repeat(999)}` }]);
    const { message } = await rig.failure();
    expect(message).toContain(`(It wrote: <call> ${printed} more `);
    expect(message.length).toBeLessThan(700);
  });

  test.each([
    `The fixture holds ${printed}, and its test now passes.`,
    `- Added \`${printed}\`\n- Ran the tests`,
    '{"name": "left-pad", "input": "x"}',
  ])("other JSON in an answer is left alone: %j", async (text) => {
    const rig = await startRig("openai-compatible", [{ text }]);
    expect((await rig.reply()).blocks).toEqual([{ type: "text", text }]);
  });

  test("a model that has made real calls may show one within its answer, but not end on it", async () => {
    const block = `The fixture:\n\`\`\`json\n${printed}\n\`\`\`\n`;
    const text = `${block}All tests pass.`;
    const history = [
      { role: "user", text: "Add a fixture" },
      {
        role: "assistant",
        model: "other",
        blocks: [{ type: "toolCall", callId: "c", name: "Read", input: "{}" }],
      },
      { role: "tool", callId: "c", name: "Read", text: "empty", isError: false },
    ];
    const rig = await startRig("openai-compatible", [{ text }, { text: block }, { text }]);
    expect((await rig.reply(history)).blocks).toEqual([{ type: "text", text }]);
    expect(await rig.failure(history)).toMatchObject({ kind: "unusableReply" });
    expect(await rig.failure()).toMatchObject({ kind: "unusableReply" });
  });

  test("a refusal outranks a loop that is whole only at the reply's end", async () => {
    const calls = Array(4).fill({ name: "Read", input: '{"file_path":"a"}' });
    const rig = await startRig("openai-compatible", [{ text: "No.", calls, stop: "refusal", deltaChars: 4 }]);
    expect(await rig.reply()).toMatchObject({ stopReason: "refusal", blocks: [{ text: "No." }] });
  });

  test("a prompt that the server cut to its window is noticed, and one that tokenises well is not", async () => {
    const rig = await startRig("openai-compatible", [{ text: "Done", usage: { inputTokens: 4096 } }]);
    const failure = await rig.failure([{ role: "user", text: "let sum = a + b; // add\n".repeat(1700) }]);
    expect(failure).toMatchObject({
      kind: "promptTruncated",
      message: expect.stringMatching(/4096 .*OLLAMA_CONTEXT_LENGTH/),
    });
    await rig.reply([{ role: "user", text: `${" ".repeat(60)}${"-".repeat(60)}\n`.repeat(1000) }]);
  });
});

describe("Anthropic's stream", () => {
  const streamOf = (stopReason: string) =>
    rawStream([
      { type: "message_start", message: { usage: { input_tokens: 5 } } },
      { type: "newly_invented" },
      { type: "content_block_start", index: 0, content_block: { type: "redacted_thinking", data: "opaque" } },
      { type: "content_block_stop", index: 0 },
      {
        type: "content_block_start",
        index: 1,
        content_block: { type: "tool_use", id: "toolu_01Ab9xyz", name: "Write" },
      },
      { type: "content_block_delta", index: 1, delta: { type: "input_json_delta", partial_json: '{"a' } },
      { type: "message_delta", delta: { stop_reason: stopReason }, usage: { output_tokens: 3 } },
      { type: "message_stop" },
    ]);

  test("may hold unknown events, redacted thinking and a call that the limit left open", async () => {
    const rig = await startRig("anthropic", [streamOf("max_tokens")]);
    const reply = await rig.reply();
    expect(reply).toMatchObject({
      stopReason: "outputLimit",
      blocks: [{ type: "reasoning" }, { input: '{"a' }],
    });
    await rig.reply(after(rig, reply));
    expect(rig.sent()).toContain('{"type":"redacted_thinking","data":"opaque"}');
  });

  test("reports a reply that ran out of window as an overflow", async () => {
    const rig = await startRig("anthropic", [streamOf("model_context_window_exceeded")]);
    expect((await rig.failure()).kind).toBe("contextOverflow");
  });
});
