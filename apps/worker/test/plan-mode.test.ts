import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { ADMIN, bash, call, startRig, steps, textsOf, write } from "./harness.ts";

const propose = (plan: string) => call("ExitPlanMode", { plan });
const IN_PLAN_MODE = expect.stringContaining("The task is in plan mode");
const OUT_OF_PLAN_MODE = expect.stringContaining("no longer in plan mode");

test("nothing changes until a plan is approved, and the task then goes on in the chosen mode", async () => {
  const rig = await startRig({
    script: steps(
      write("early.txt", "no"),
      bash("touch early"),
      bash("cat README.md"),
      propose("Delete it all"),
      propose("Add a.txt"),
      write("a.txt", "one"),
    ),
  });
  const task = await rig.submit({
    mode: "plan",
    limits: { maxSteps: 99 },
    settings: { permissions: { allow: ["ExitPlanMode", "Edit"] } },
  });
  expect(await task.decide({ decision: "deny", note: "Only add" })).toMatchObject({
    kind: "plan",
    plan: "Delete it all",
  });
  await task.approval();
  expect(await task.get()).toMatchObject({ mode: "plan" });
  await task.decide({ mode: "dontAsk", note: "Keep it short" });

  expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "a.txt": "one" });
  expect(await task.get()).toMatchObject({ mode: "dontAsk", limits: { maxSteps: 99 } });
  const { requests } = rig.model;
  expect(textsOf(requests.at(-1), "tool").slice(0, 5)).toEqual([
    expect.stringContaining("plan mode"),
    expect.stringContaining("plan mode"),
    "Hello",
    expect.stringMatching(/stays in plan mode.*Only add/),
    expect.stringMatching(/approved.*Keep it short/s),
  ]);
  expect(textsOf(requests.at(-1), "user").slice(2)).toEqual([IN_PLAN_MODE, OUT_OF_PLAN_MODE]);
  for (const [index, request] of requests.slice(1).entries()) {
    const before = requests[index];
    expect(request.messages.slice(0, before?.messages.length)).toEqual(before?.messages);
    expect([request.system, request.body.tools]).toEqual([before?.system, before?.body.tools]);
  }
});

test.runIf(IS_FULL_RUN)("a task can enter plan mode late, and leave it while its plan waits", async () => {
  const rig = await startRig({
    script: steps(propose("Unasked"), { text: "Ready." }, propose("Add a.txt"), write("a.txt", "one")),
  });
  const task = await rig.submit();
  await task.settles("finished");
  await rig.store.commands.update(task.id, { mode: "plan" }, ADMIN);
  await task.say("Plan first");
  const { id } = await task.approval();
  await rig.store.commands.update(task.id, { mode: "acceptEdits" }, ADMIN);

  expect(await task.delivered()).toMatchObject({ "a.txt": "one" });
  expect((await rig.store.approvals.get(id)).status).toBe("void");
  const last = rig.model.requests.at(-1);
  expect(textsOf(last, "tool").slice(0, 2)).toEqual(
    Array(2).fill(expect.stringContaining("not in plan mode")),
  );
  expect(textsOf(last, "user").filter((text) => text.includes("plan mode"))).toEqual([
    IN_PLAN_MODE,
    OUT_OF_PLAN_MODE,
  ]);
});

test("a turn that ends without a plan is reminded once, and a plan that nobody answers is not put again", async () => {
  const rig = await startRig({
    script: steps(
      { text: "It greets." },
      { text: "It says hello." },
      { text: "I would add a.txt." },
      propose("Add a.txt"),
      propose("Add a.txt, please"),
      { text: "The plan: add a.txt." },
    ),
  });
  const task = await rig.submit({ mode: "plan", approvalTimeoutMinutes: 0.001 });
  expect(await task.settles("finished")).toMatchObject({ summary: "It says hello.", steps: 2 });

  await task.say("Add a file");
  await task.reaches("finished");
  expect(await task.get()).toMatchObject({
    summary: "The plan: add a.txt.",
    mode: "plan",
    verdict: "noChange",
  });
  expect(await task.all("approval.requested")).toHaveLength(1);
  expect(textsOf(rig.model.requests.at(-1), "tool")).toEqual(
    Array(2).fill(expect.stringContaining("before the deadline")),
  );
});

test.runIf(IS_FULL_RUN)(
  "a rewind or fork to before the approval is in plan mode again, and one to after it is not",
  async () => {
    const rig = await startRig({ script: steps(bash("ls"), propose("Add a.txt"), write("a.txt", "one")) });
    const task = await rig.submit({ mode: "plan" });
    await task.decide();
    await task.settles("finished");
    const [before = 0, after = 0] = (await task.all("tool.finished")).map(({ seq }) => seq);
    expect((await rig.store.commands.fork(task.id, { seq: after }, ADMIN)).mode).toBe("acceptEdits");
    expect((await rig.store.commands.fork(task.id, { seq: before }, ADMIN)).mode).toBe("plan");
    await rig.store.commands.rewind(task.id, { seq: before, text: "Think again" }, ADMIN);
    expect(await task.approval()).toMatchObject({ kind: "plan" });
  },
);
