import { expect, test, vi } from "vitest";
import { hooksFile, on } from "../extensions/support.ts";
import { ADMIN, bash, DONE, startRig, steps, textsOf } from "../harness.ts";

const SETUP = "echo made >~/tool";
const BROKEN = [{ name: "db", command: "exit 3", ready: "false" }];

test("from an environment, the model is called before the sandbox is ready, and its reply outlasts a failed start", async () => {
  const rig = await startRig({
    files: { "README.md": "Hello\n", "notes.txt": "canary\n" },
    repo: { setup: SETUP, services: BROKEN, settings: { permissions: { deny: ["Read(notes.txt)"] } } },
    script: steps((request) =>
      textsOf(request, "user").join().includes("Only answer") ? DONE : bash("cat ~/tool >mine.txt"),
    ),
  });
  await (await rig.submit()).settles("failed", "service");
  expect(rig.model.requests).toHaveLength(0);

  const task = await rig.submit();
  await task.settles("failed", "service");
  expect(rig.model.requests).toHaveLength(1);
  expect(textsOf(rig.model.requests[0], "user").join()).toMatch(/Deny rules hide.*notes\.txt/s);
  expect(await task.all("tool.started")).toEqual([]);
  const answered = await rig.submit({ prompt: "Only answer" });
  await answered.settles("failed", "service");

  await rig.store.repos.update(rig.repo.id, { services: [] });
  await rig.store.commands.retry(task.id, ADMIN);
  expect(await task.delivered()).toMatchObject({ "mine.txt": "made\n", "notes.txt": "canary\n" });
  expect(await task.all("files.hidden")).toHaveLength(1);

  await rig.store.commands.retry(answered.id, ADMIN);
  await answered.settles("finished");
  expect(rig.model.requests).toHaveLength(3);
  expect(rig.warnings).toMatchObject(Array(3).fill({ code: "service" }));
});

test.for([
  ["a hook", "Go", hooksFile({ UserPromptSubmit: [on("", "cat ~/tool")] })],
  ["a command", "/look", { ".claude/commands/look.md": "It is !`echo made`" }],
] as const)("the first call waits for the sandbox when %s adds to it", async ([, prompt, files]) => {
  const rig = await startRig({ files, repo: { setup: SETUP, trusted: true }, script: steps() });
  await (await rig.submit()).settles("finished");
  const task = await rig.submit({ prompt });
  await task.settles("finished");
  expect(await task.all("environment.reused")).toHaveLength(1);
  expect(textsOf(rig.model.requests.at(-1), "user").join()).toMatch(/(?<!echo )made/);
  expect(rig.warnings).toEqual([]);
});

test("word of the sandbox's mounts waits for the next call, and does not reopen a first reply that ends the turn", async () => {
  const rig = await startRig({
    files: { "docs/guide.md": "Guide\n" },
    repo: { setup: SETUP, settings: { permissions: { deny: ["Edit(docs/**)"] } } },
    script: steps({ text: "It is a guide." }, bash("ls docs")),
  });
  const timesTold = () =>
    rig.model.requests.map(
      (request) => textsOf(request, "user").filter((text) => text.includes("cannot be changed")).length,
    );
  await (await rig.submit()).settles("finished");
  const task = await rig.submit();
  expect(await task.settles("finished")).toMatchObject({ summary: "It is a guide.", steps: 1 });
  expect(await task.all("notice")).toMatchObject([{ data: { level: "info" } }]);

  await task.say("Look again");
  await task.logs("turn.finished", 2);
  expect(timesTold()).toEqual([1, 0, 1, 1]);
});

test("a budget that ran out while the environment was looked for holds the first call back", async () => {
  const rig = await startRig({
    repo: { setup: SETUP },
    model: { prices: { input: 0, output: 10_000, cacheRead: 0, cacheWrite: 0 } },
    script: steps({ ...DONE, usage: { outputTokens: 100 } }),
  });
  await (await rig.submit()).settles("finished");
  const { budgets, plugins } = rig.store;
  // They are read once an environment is found, which can be after a long wait for another task's build.
  vi.spyOn(plugins, "open").mockImplementationOnce(async () => {
    await budgets.create({ teamId: rig.repo.teamId, period: "month", limitUsd: 0.5 });
    return [];
  });
  const task = await rig.submit();
  await task.settles("waiting", "budget");
  expect(await task.all("environment.reused")).toHaveLength(1);
  expect(rig.model.requests).toHaveLength(1);
});
