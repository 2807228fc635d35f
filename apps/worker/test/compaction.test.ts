import type { ModelScript, ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { ADMIN, bash, call, DONE, startRig, steps, textsOf, write } from "./harness.ts";

const SMALL = { contextTokens: 16_000 };
const isSummary = ({ tools }: SeenRequest) => tools.length === 0;

/** Compaction takes replies out of the conversation, so this counts them itself. */
function counting(total: number, reply: (step: number) => ScriptedReply): ModelScript {
  let step = 0;
  return (request) => {
    if (isSummary(request)) return { text: `## Done\n${step} steps.` };
    step += 1;
    return step <= total ? reply(step) : DONE;
  };
}

const STEPS = IS_FULL_RUN ? 1000 : 100;

test(`a task of ${STEPS} steps finishes on a 16,000-token window, with its prompt and instructions verbatim`, async () => {
  const prompt = "Read every line, and keep a tally.";
  const lines = Array.from(
    { length: 1100 },
    (_, n) => `line ${n} of a file that is long enough to fill a window`,
  );
  const script = counting(STEPS - 1, (step) =>
    step % 100 === 50
      ? write(`${step}.txt`, "x")
      : call("Read", { file_path: "long.txt", offset: step, limit: 10 }),
  );
  const lacking: string[] = [];
  const rig = await startRig({
    files: { "long.txt": lines.join("\n"), "CLAUDE.md": "Never guess." },
    model: SMALL,
    server: { ...SMALL, record: false },
    script: (request) => {
      const said = textsOf(request, "user");
      if (!isSummary(request) && !(said.includes(prompt) && said[0]?.includes("Never guess.")))
        lacking.push(said.join());
      return script(request);
    },
  });
  const task = await rig.submit({ prompt, limits: { maxSteps: STEPS } });
  await expect
    .poll(async () => (await task.get()).status, { timeout: 280_000, interval: 500 })
    .not.toMatch(/queued|running/);
  expect(Object.keys(await task.delivered())).toHaveLength(2 + STEPS / 100);
  expect([(await task.get()).steps, lacking, rig.model.refusals, await task.all("model.failed")]).toEqual([
    STEPS,
    [],
    [],
    [],
  ]);
  const compactions = await task.all("context.compacted");
  expect(compactions.length).toBeGreaterThan(STEPS / 100);
  expect(compactions.filter(({ data }) => data.tokensAfter >= data.tokensBefore)).toEqual([]);
}, 300_000);

test("a compaction asked for by hand marks the finished request as finished, and keeps the current one", async () => {
  const rig = await startRig({ script: counting(3, (step) => bash(`echo ${step}`)) });
  const task = await rig.submit({ prompt: "Request A" });
  await task.settles("finished");
  await rig.store.commands.compact(task.id, ADMIN);
  await task.say("Request B");
  await task.settles("finished");
  expect(await task.all("context.compacted")).toHaveLength(1);
  expect(textsOf(rig.model.requests.at(-1), "user").slice(1, 5)).toEqual([
    "Request A",
    expect.stringContaining("is finished"),
    expect.stringContaining("4 steps"),
    "Request B",
  ]);
});

test("a fallback that is too small for the task leaves it waiting for its own model", async () => {
  const rig = await startRig({ script: () => ({ status: 529, headers: { "retry-after": "3600" } }) });
  await rig.store.models.create({ name: "anthropic/small", url: rig.model.url, isFallback: true, ...SMALL });
  const task = await rig.submit({ prompt: "word ".repeat(19_000) });
  await task.settles("waiting", "modelUnavailable");
  expect((await task.all("model.failed")).at(-1)?.data.message).toContain("fit anthropic/small");
});

test.runIf(IS_FULL_RUN)(
  "a window that is smaller than it was said to be is found out, and the task goes on",
  async () => {
    const rig = await startRig({
      server: SMALL,
      script: counting(12, (step) => bash(`seq ${step}000 ${step + 1}200`)),
    });
    const task = await rig.submit();
    await task.settles("finished");
    expect(new Set((await task.all("model.failed")).map(({ data }) => data.kind))).toEqual(
      new Set(["contextOverflow"]),
    );
  },
);

test.runIf(IS_FULL_RUN)("a summary's own request is shortened when it overflows too", async () => {
  const calls = Array.from({ length: 40 }, (_, n) => ({
    name: "Read",
    input: { file_path: "long.txt", offset: n + 1 },
  }));
  const rig = await startRig({
    files: { "long.txt": "a line of text\n".repeat(400) },
    server: SMALL,
    script: counting(1, () => ({ calls })),
  });
  const task = await rig.submit();
  await task.settles("finished");
  expect((await task.all("model.failed")).length).toBeGreaterThan(1);
});

test("one result cannot fill a small window", async () => {
  const rig = await startRig({ model: SMALL, server: SMALL, script: steps(bash("seq 100000")) });
  await (await rig.submit()).settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "tool")[0]).toMatch(/^1\n.*left out.*100000/s);
  expect(rig.model.refusals).toEqual([]);
});

test("a prompt that can never fit stops the task and names the cause", async () => {
  const rig = await startRig({ model: SMALL, script: steps() });
  const task = await rig.submit({ prompt: "word ".repeat(19_000) });
  expect((await task.settles("failed", "contextTooSmall")).reason?.message).toMatch(
    /16,000.*task's prompt, of 95,000 characters/,
  );
  expect(rig.model.requests).toEqual([]);
});

test("a follow-up that cannot fit is named, with the usable room, and a rewind to before it helps", async () => {
  const rig = await startRig({ model: { contextTokens: 32_000 }, script: steps() });
  const task = await rig.submit();
  const { lastSeq } = await task.settles("finished");
  for (const text of ["word ".repeat(19_500), "A short one"]) {
    await task.say(text);
    expect((await task.settles("failed", "contextTooSmall")).reason?.message).toMatch(
      /about 2[56],\d+ tokens.*room for 24,000.*your message of 97,500 characters.*Rewind to before it/,
    );
  }
  await rig.store.commands.rewind(task.id, { seq: lastSeq, text: "Less" }, ADMIN);
  await task.settles("finished");
});
