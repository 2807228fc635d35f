import type { ModelScript } from "@nightjar/testing/model-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { ADMIN, bash, DONE, startRig, steps, textsOf, write } from "./harness.ts";

const original = steps(write("one.txt", "1"), write("two.txt", "2"));
const script: ModelScript = (request) => {
  if (!textsOf(request, "user").includes("List instead")) return original(request);
  return request.messages.at(-1)?.role === "tool" ? DONE : bash("ls *.txt > listing");
};

async function finishedTask() {
  const rig = await startRig({ script });
  const task = await rig.submit();
  const { branch, commit } = await task.settles("finished");
  const [first = 0, second = 0] = (await task.all("tool.started")).map(({ seq }) => seq);
  return { rig, task, branch, commit, first, second };
}

test("a rewind takes files and conversation back together, and delivers on top of what was pushed", async () => {
  const { rig, task, branch, commit, first } = await finishedTask();
  const before = await task.events();
  await rig.store.commands.rewind(task.id, { seq: first, text: "List instead" }, ADMIN);
  expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "one.txt": "1", listing: "one.txt\n" });
  expect(await rig.git.git("rev-parse", `${branch}^`)).toBe(commit);
  expect(JSON.stringify(rig.model.requests.at(-1)?.messages)).not.toContain("two.txt");
  expect((await task.events()).slice(0, before.length)).toEqual(before);
});

test("a rewind without a message waits, shows that step's diff, and can itself be undone", async () => {
  const { rig, task, first, second } = await finishedTask();
  const requests = rig.model.requests.length;
  await rig.store.commands.rewind(task.id, { seq: first }, ADMIN);
  expect(await task.settles("waiting", "rewound")).toMatchObject({ verdict: null });
  expect((await task.diff()).match(/^\+\+\+ .*/gm)).toEqual(["+++ b/one.txt"]);
  expect(rig.model.requests).toHaveLength(requests);

  await rig.store.commands.rewind(task.id, { seq: second, text: "List instead" }, ADMIN);
  expect(await task.delivered()).toMatchObject({ listing: "one.txt\ntwo.txt\n" });
});

test.runIf(IS_FULL_RUN)("a rewind to the prompt starts the task over", async () => {
  const { rig, task } = await finishedTask();
  await rig.store.commands.rewind(task.id, { seq: 1, text: "List instead" }, ADMIN);
  expect(await task.delivered()).toEqual({ "README.md": "Hello\n", listing: "" });
});

test.runIf(IS_FULL_RUN)("a rewind to the agent's start keeps its briefing", async () => {
  const { rig, task } = await finishedTask();
  const [started] = await task.all("agent.started");
  await rig.store.commands.rewind(task.id, { seq: started?.seq ?? 0, text: "List instead" }, ADMIN);
  await task.settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "user")[0]).toContain("is in /workspace");
});

test("a fork gets its own branch and spend, and leaves its source alone", async () => {
  const { rig, task, branch, commit, first } = await finishedTask();
  const before = await task.events();
  const fork = rig.follow(
    (await rig.store.commands.fork(task.id, { seq: first, text: "List instead" }, ADMIN)).id,
  );
  expect(await fork.delivered()).toEqual({ "README.md": "Hello\n", "one.txt": "1", listing: "one.txt\n" });
  expect(await fork.get()).toMatchObject({ forkedFrom: task.id, steps: 2 });
  expect([await rig.git.git("rev-parse", branch), await task.events()]).toEqual([commit, before]);
});

test("a rewind to a step that waited closes its call without running it", async () => {
  const rig = await startRig({ script: steps(bash("touch never")) });
  const task = await rig.submit({ mode: "default" });
  await task.approval();
  await rig.store.commands.rewind(task.id, { seq: (await task.get()).lastSeq, text: "Leave it" }, ADMIN);
  expect(await task.settles("finished")).toMatchObject({ verdict: "noChange" });
  expect([rig.model.refusals, textsOf(rig.model.requests.at(-1), "tool")]).toEqual([
    [],
    [expect.stringContaining("not run")],
  ]);
});
