import { type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { describe, expect, onTestFinished, test } from "vitest";
import { ADMIN, bash, call, DONE, PNG, startRig, steps, textsOf, write } from "./harness.ts";

const DOLLAR_A_CALL = { prices: { input: 0, output: 1000, cacheRead: 0, cacheWrite: 0 } };
const usage = { outputTokens: 1000 };

function inOrder(...replies: ScriptedReply[]) {
  return () => replies.shift() ?? DONE;
}

describe("a model call that fails", () => {
  test.each<[string, ScriptedReply]>([
    ["is cut in mid-call", { ...write("half.txt", "half"), cut: true }],
    ["meets an overload inside a 200", { text: "Some text", errorEvent: true }],
    ["is blank", { text: " " }],
  ])("when it %s is logged and tried again, and none of it is kept", async (_, fault) => {
    const rig = await startRig({ script: inOrder(fault) });
    const task = await rig.submit();
    expect(await task.settles("finished")).toMatchObject({
      summary: DONE.text,
      verdict: "noChange",
      steps: 1,
    });
    expect(await task.all("model.failed")).toHaveLength(1);
    expect(rig.model.requests[1]?.messages.filter(({ role }) => role !== "user")).toEqual([]);
  });

  test.each([
    ["blank replies", ""],
    ["calls printed as text", '{"name": "Bash", "arguments": {"command": "ls"}}'],
  ])("with only %s is corrected a few times, and is not called a success", async (_, text) => {
    const rig = await startRig({ script: () => ({ text }) });
    await (await rig.submit()).settles("failed", "model");
    expect(rig.model.requests).toHaveLength(4);
    expect(textsOf(rig.model.requests[1], "user").at(-1)).toContain("through the tool interface");
  });

  test("over an image goes on without it, and says so to the model", async () => {
    const rig = await startRig({
      files: { "dot.png": PNG },
      script: steps(call("Read", { file_path: "dot.png" }), ({ messages }) =>
        messages.some((message) => message.role === "tool" && message.hasImage)
          ? { status: 400, body: { error: { message: "Could not process image" } } }
          : DONE,
      ),
    });
    await (await rig.submit()).settles("finished");
    expect(rig.model.requests).toHaveLength(3);
    expect(textsOf(rig.model.requests[2], "tool").join()).toContain("refused the image");
  });

  test("over its earlier reasoning goes on without it", async () => {
    const rig = await startRig({
      model: { name: "anthropic/scripted" },
      script: steps({ ...bash("true"), reasoning: "A signed thought" }, ({ body }) =>
        JSON.stringify(body).includes("A signed thought")
          ? { status: 400, body: { error: { message: "Invalid `signature` in `thinking` block" } } }
          : DONE,
      ),
    });
    const task = await rig.submit();
    await task.settles("finished");
    expect((await task.all("model.failed")).map(({ data }) => data.kind)).toEqual(["reasoningRejected"]);
  });

  test("with a wrong key is not retried until a person has mended it", async () => {
    const rig = await startRig({ server: { key: "right" }, script: steps() });
    const task = await rig.submit();
    await task.settles("failed", "model");
    expect(await task.all("model.failed")).toHaveLength(1);
    await rig.store.models.update((await rig.store.models.list())[0]?.id ?? "", { key: "right" });
    await rig.store.commands.retry(task.id, ADMIN);
    await task.settles("finished");
  });

  test("is a warning in the worker's log, as is the failed task, without what the server quoted", async () => {
    const body = { error: { message: "Cannot parse: Private plans" } };
    const rig = await startRig({ script: inOrder({ status: 503, body }, { status: 400, body }) });
    const task = await rig.submit({ prompt: "Private plans" });
    expect((await task.settles("failed", "model")).reason?.message).toContain("Private plans");
    const refused = "The model's server refused the request. (HTTP 400)";
    await expect
      .poll(() => rig.warnings)
      .toMatchObject([
        { taskId: task.id, code: "unavailable", cause: expect.stringContaining("HTTP 503") },
        { taskId: task.id, code: "invalidRequest", cause: refused },
        { taskId: task.id, code: "model", cause: refused, msg: "a task failed" },
      ]);
    expect(JSON.stringify(rig.warnings)).not.toContain("Private");
  });

  test("with a long rate limit parks the task until the stated time", async () => {
    const rig = await startRig({ script: inOrder({ status: 429, headers: { "retry-after": "72000" } }) });
    const task = await rig.submit();
    const { resumeAt, updatedAt } = await task.settles("waiting", "rateLimit");
    expect(Math.round((Date.parse(resumeAt ?? "") - Date.parse(updatedAt)) / 3_600_000)).toBe(20);
  });

  test("in an outage is taken over by the fallback", async () => {
    const rig = await startRig({ script: () => ({ status: 529, headers: { "retry-after": "3600" } }) });
    const spare = await startModelServer(steps(write("a.txt", "1")));
    onTestFinished(() => spare.close());
    await rig.store.models.create({ name: "anthropic/spare", url: spare.url, key: "key", isFallback: true });
    const task = await rig.submit();
    expect(await task.delivered()).toMatchObject({ "a.txt": "1" });
    expect([rig.model.requests.length, spare.requests.length]).toEqual([1, 2]);
    expect((await task.all("notice")).map(({ data }) => data.message)).toEqual([
      expect.stringContaining("standing in"),
    ]);
  });
});

describe("limits", () => {
  const script = steps(...[1, 2, 3].map((n) => ({ ...bash(`echo ${n}`), usage })), { ...DONE, usage });

  test.each([
    ["maxSteps", { maxSteps: 2 }, { maxSteps: 3 }],
    ["maxUsd", { maxUsd: 1.5 }, { maxUsd: 2.5 }],
  ])(
    "%s makes the task wait, and the total carries on after a raise and a restart",
    async (code, limits, raised) => {
      const rig = await startRig({ model: DOLLAR_A_CALL, script });
      const task = await rig.submit({ limits });
      expect(await task.settles("waiting", code)).toMatchObject({ steps: 2, usage: { usd: 2 } });
      await rig.worker.stop();
      await rig.store.commands.update(task.id, { limits: raised }, ADMIN);
      await rig.addWorker();
      expect(await task.settles("waiting", code)).toMatchObject({ steps: 3, usage: { usd: 3 } });
      await rig.store.commands.update(task.id, { limits: { maxSteps: 9, maxUsd: null } }, ADMIN);
      await task.settles("finished");
    },
  );

  test("failed attempts and compactions count towards maxUsd, which is checked before each of them", async () => {
    const rig = await startRig({
      model: DOLLAR_A_CALL,
      script: inOrder(
        { ...bash("seq 1000"), usage },
        { ...bash("seq 2000"), usage },
        { text: " ", usage },
        { text: "A summary.", usage },
      ),
    });
    const task = await rig.submit({ limits: { maxUsd: 2.5 } });
    expect(await task.settles("waiting", "maxUsd")).toMatchObject({ steps: 2, usage: { usd: 3 } });
    await rig.store.commands.compact(task.id, ADMIN);
    await task.settles("waiting", "maxUsd");
    expect(rig.model.requests).toHaveLength(3);

    await rig.store.commands.update(task.id, { limits: { maxUsd: 3.5 } }, ADMIN);
    expect(await task.settles("waiting", "maxUsd")).toMatchObject({ steps: 2, usage: { usd: 4 } });
    expect(await task.all("context.compacted")).toHaveLength(1);
    expect(rig.model.requests).toHaveLength(4);
  });

  test("maxMinutes makes the task wait until it is raised", async () => {
    const rig = await startRig({ script });
    const task = await rig.submit({ limits: { maxMinutes: 0.00001 } });
    await task.settles("waiting", "maxMinutes");
    await rig.store.commands.update(task.id, { limits: { maxMinutes: 60 } }, ADMIN);
    await task.settles("finished");
  });

  test("maxMinutes, as it stands at the time, ends a reply that trickles, and the reply is billed", async () => {
    const rig = await startRig({
      model: DOLLAR_A_CALL,
      script: inOrder({ text: "word ".repeat(10_000), deltaChars: 5, eventDelayMs: 50 }),
    });
    const streamed = Promise.withResolvers();
    rig.store.feed.once("live", streamed.resolve);
    const task = await rig.submit();
    await streamed.promise;
    await rig.store.commands.update(task.id, { limits: { maxMinutes: 0.03 } }, ADMIN);
    expect((await task.settles("waiting", "maxMinutes")).usage.usd).toBeGreaterThan(0);
    await expect.poll(() => rig.model.requests.map(({ signal }) => signal.aborted)).toEqual([true]);
    expect((await task.all("model.failed"))[0]?.data.message).toContain("time limit");
    await rig.store.commands.update(task.id, { limits: { maxMinutes: 60 } }, ADMIN);
    await task.settles("finished");
  });

  test("a spend limit on a model without a price is said not to hold", async () => {
    const rig = await startRig({ script });
    const task = await rig.submit({ limits: { maxUsd: 1 } });
    expect(await task.settles("finished")).toMatchObject({ usage: { usd: null } });
    expect((await task.all("notice")).map(({ data }) => data.message)).toEqual([
      expect.stringContaining("no price"),
    ]);
  });

  test.each<[string, (step: number) => ScriptedReply]>([
    ["the same call", () => bash("ls")],
    ["two calls in turn", (step) => bash(step % 2 ? "ls" : "pwd")],
    ["a failing command that writes a file", () => bash("date +%N > log.txt; echo FAIL test_x; exit 1")],
    ["the same failure", (step) => call("Read", { file_path: "missing.txt", offset: step })],
  ])("a model that repeats %s is nudged once, and then stopped", async (_, reply) => {
    const rig = await startRig({
      script: ({ messages }) => reply(messages.filter(({ role }) => role === "tool").length),
    });
    await (await rig.submit()).settles("failed", "repeating");
    expect(
      textsOf(rig.model.requests.at(-1), "user").filter((text) => text.includes("same call")),
    ).toHaveLength(1);
  });
});
