import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { ADMIN, bash, DONE, startRig, steps, textsOf, write } from "./harness.ts";

const FILES = { "a.txt": "a\n", ".env": "CANARY=prod\n", ".env.test": "MODE=test\n", ".env.example": "A=\n" };
const LOOK = bash("git cat-file --batch-all-objects --batch 2>&1 | grep -aE 'CANARY|MODE'; ls -A");

test("hidden files are named, survive a fork, and an exception brings one in", async () => {
  const rig = await startRig({
    files: FILES,
    script: steps(LOOK, bash("echo b >> a.txt; cp a.txt $(printf '.%s' env.local)"), DONE, LOOK),
  });
  const task = await rig.submit();
  const delivered = { ...FILES, "a.txt": "a\nb\n" };
  expect(await task.delivered()).toEqual(delivered);
  const results = async () => (await task.all("tool.finished")).map(({ data }) => data.text);
  expect((await results())[0]?.trim()).toBe(".env.example\n.git\na.txt");
  expect(textsOf(rig.model.requests[0], "user").join()).toMatch(/server layer\): "\.env", "\.env\.test"/);
  expect((await task.all("notice")).map(({ data }) => data.message)).toEqual([
    "The agent's changes to these paths were not delivered, because a Read rule denies them: .env.local.",
  ]);

  await rig.store.repos.update(rig.repo.id, { settings: { permissions: { readExceptions: [".env.test"] } } });
  await task.say("Look again");
  expect(await task.delivered()).toEqual(delivered);
  expect((await results())[2]?.trim()).toBe("MODE=test\n.env.example\n.env.test\n.git\na.txt");
  const hidden = await task.all("files.hidden");
  expect(hidden.map(({ data }) => data.files.map(({ path }) => path))).toEqual([
    [".env", ".env.test"],
    [".env"],
  ]);
  expect(textsOf(rig.model.requests.at(-1), "user").join()).toContain(
    'no longer hidden from you: ".env.test"',
  );

  const seq = (await task.all("tool.finished"))[1]?.seq ?? 0;
  const fork = await rig.store.commands.fork(task.id, { seq, text: "Go on" }, ADMIN);
  expect(await rig.follow(fork.id).delivered()).toEqual(delivered);
});

test("a denied edit goes back to the agent twice, then waits for the rules to change", async () => {
  const rig = await startRig({
    files: { "src/a.txt": "a\n", ".env": "CANARY=prod\n" },
    repo: { settings: { permissions: { deny: ["Edit(*.lock)"] } } },
    script: steps(bash("echo 'echo x | tee src/new.lock src/a.txt' > /tmp/s; sh /tmp/s")),
  });
  const task = await rig.submit();
  const { reason } = await task.settles("waiting", "delivery");
  const refusal = "Nothing was pushed. The repo layer's rule Edit(*.lock) denies changes to src/new.lock.";
  expect(reason).toMatchObject({ cause: "withheld", message: expect.stringContaining(refusal) });
  expect(textsOf(rig.model.requests.at(-1), "user").join().split(refusal)).toHaveLength(3);
  expect(await rig.git.branches()).toEqual(["main"]);

  await rig.store.repos.update(rig.repo.id, { settings: { permissions: { deny: ["Read(a.txt)"] } } });
  await rig.store.commands.retry(task.id, ADMIN);
  expect(await task.delivered()).toMatchObject({ "src/new.lock": "x\n", "src/a.txt": "a\n" });
  expect((await task.all("turn.finished")).map(({ data }) => data.verdict)).toEqual(["review"]);
});

test("a secret is handed back by its name, and the mended change is delivered", async () => {
  const value = "tok-5f2a9c71e0";
  const rig = await startRig({
    script: steps(bash("printf %s%s tok-5f2 a9c71e0 > token.txt"), DONE, bash("echo none > token.txt")),
  });
  await rig.store.repoSecrets.save(rig.repo.id, { name: "TOKEN", value, kind: "setup", attachment: null });
  const task = await rig.submit({ prompt: `Use ${value}` });
  expect(await task.delivered()).toMatchObject({ "token.txt": "none\n" });
  expect((await task.all("context.added")).at(-1)?.data).toEqual({
    kind: "withheld",
    text: expect.stringContaining("The value of the secret TOKEN is in token.txt."),
  });
  const history = await rig.git.git("log", "--all", "--patch", "--format=%B");
  expect(history).toContain("Use [");
  expect(history).not.toContain(value);
});

test.runIf(IS_FULL_RUN)(
  "guarded paths that a script changed are named, and one that a person approved is not",
  async () => {
    const rig = await startRig({
      files: { "change.sh": "echo a >.npmrc; mkdir migrations; echo b >migrations/1.sql; echo c >plain.txt" },
      repo: { settings: { permissions: { ask: ["Edit(/migrations/**)"] } } },
      script: steps(bash("sh change.sh"), write("migrations/2.sql", "d")),
    });
    const task = await rig.submit();
    await task.decide();
    expect(await task.delivered()).toHaveProperty(["migrations/2.sql"]);
    expect((await task.all("notice")).map(({ data }) => data.message)).toEqual([
      expect.stringMatching(/review them before you merge: \.npmrc, migrations\/1\.sql\.$/),
    ]);
  },
);
