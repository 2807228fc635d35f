import { startGitHttpServer } from "@nightjar/testing/git-server";
import type { ModelScript } from "@nightjar/testing/model-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, onTestFinished, test } from "vitest";
import { ADMIN, bash, DONE, startRig, steps, textsOf, write } from "./harness.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

test("a follow-up begins with people's commits, which outlast a rewind and reach a fork", async () => {
  const rig = await startRig({
    script: ({ messages }) => {
      const unread = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
      const command = /Run: (.*)/.exec(unread.map(({ text }) => text).join("\n"))?.[1];
      return command ? bash(command) : DONE;
    },
    files: { a: LINES, ".gitignore": "cache\n" },
  });
  const task = await rig.submit({ prompt: "Run: sed -i s/9/first/ a; echo warm > cache" });
  const { branch, lastSeq: firstTurnEnd } = await task.settles("finished");
  const theirs = LINES.replace("9", "first, reviewed");
  await rig.git.commit({ a: theirs, notes: "n\n" }, "Review the wording", branch);

  await task.say("Run: cat cache notes; sed -i s/reviewed/twice/ a");
  expect(await task.delivered()).toMatchObject({ a: theirs.replace("reviewed", "twice"), notes: "n\n" });
  const request = rig.model.requests.at(-1);
  expect(textsOf(request, "user").join()).toMatch(/Admin: Review the wording.*edit them: a, notes\./s);
  expect(textsOf(request, "tool").at(-1)).toContain("warm\nn");

  const fork = rig.follow(
    (
      await rig.store.commands.fork(
        task.id,
        { seq: (await task.get()).lastSeq, text: "Run: git branch --show-current > name" },
        ADMIN,
      )
    ).id,
  );
  const forkBranch = (await fork.get()).branch;
  expect(await fork.delivered()).toMatchObject({ name: `${forkBranch}\n`, notes: "n\n" });
  const briefing = textsOf(rig.model.requests.at(-1), "user")[0];
  expect(briefing).toContain(forkBranch);
  expect(briefing).not.toContain(branch);

  // A worker with an empty disk, so that all comes from the log. The retry delivers without a new message.
  await rig.worker.stop();
  await rig.addWorker("elsewhere");
  await rig.store.commands.rewind(task.id, { seq: firstTurnEnd }, ADMIN);
  await task.settles("waiting", "rewound");
  await rig.store.commands.retry(task.id, ADMIN);
  expect(await task.delivered()).toMatchObject({ a: theirs, notes: "n\n" });
  expect(await rig.git.git("log", "--format=%an", `main..${branch}`)).toBe(
    "Nightjar\nNightjar\nAdmin\nNightjar",
  );
});

test("a conflict goes to the agent, whose resolution is pushed, but never with markers", async () => {
  let branch = "";
  const pushMeanwhile: ModelScript = async () => {
    await rig.git.commit({ a: "theirs\n" }, "Review", branch);
    return DONE;
  };
  const rig = await startRig({
    script: steps(
      ...[write("a", "first\n"), DONE],
      ...[bash("echo second > a"), pushMeanwhile, bash("cat a"), DONE, DONE],
      bash("echo both > a"),
    ),
  });
  const task = await rig.submit();
  ({ branch } = await task.settles("finished"));
  await task.say("Change it");
  expect(await task.settles("waiting", "delivery")).toMatchObject({
    resumeAt: null,
    reason: { message: expect.stringContaining("Conflict markers are left in a.") },
  });
  const request = rig.model.requests.at(-1);
  expect(textsOf(request, "user").join()).toMatch(/conflict with yours in a\..*markers are left in a\./s);
  expect(textsOf(request, "tool").at(-1)).toMatch(/^<{7} .*\nsecond\n={7}\ntheirs\n>{7} /);
  expect(await rig.git.filesAt(branch)).toMatchObject({ a: "theirs\n" });

  await task.say("Keep both");
  expect(await task.delivered()).toMatchObject({ a: "both\n" });
  expect(await rig.git.git("log", "--format=%an", `main..${branch}`)).toBe("Nightjar\nAdmin\nNightjar");
});

test.runIf(IS_FULL_RUN)(
  "a branch that is checked out waits for a person at once, and a rename counts once",
  async () => {
    const rig = await startRig({
      files: { old: LINES },
      script: steps(write("a", "1"), DONE, bash("git mv old new")),
    });
    const task = await rig.submit();
    const { branch } = await task.settles("finished");
    await rig.git.git("switch", branch);
    await task.say("Rename it");
    expect((await task.settles("waiting", "delivery")).resumeAt).toBeNull();
    const message =
      "The task's branch is checked out in the repo: switch to another branch there, then retry.";
    expect((await task.all("delivery.failed")).map(({ data }) => data)).toEqual([{ message, retryAt: null }]);

    await rig.git.git("switch", "main");
    await rig.store.commands.retry(task.id, ADMIN);
    await task.settles("finished");
    for (const type of ["checkpoint.saved", "delivery.finished"] as const) {
      expect((await task.all(type)).at(-1)?.data.files).toEqual([
        { path: "new", oldPath: "old", added: 0, removed: 0 },
      ]);
    }
  },
);

test("a remote that is down delays only the push, and a refused token waits for a person", async () => {
  const rig = await startRig({ script: steps(write("a", "1"), DONE, write("b", "2")) });
  const forge = await startGitHttpServer(rig.git);
  onTestFinished(() => forge.close());
  const repo = await rig.store.repos.create({
    name: "forge",
    url: forge.url,
    credential: { type: "token", token: "expired-token" },
  });
  const task = await rig.submit({ repoId: repo.id });
  await task.settles("finished");
  let status = 503;
  forge.intercept = (_, response) =>
    Boolean(response.writeHead(status, { "WWW-Authenticate": "Basic" }).end());
  await task.say("One more");
  await task.logs("delivery.failed");
  status = 401;
  await expect.poll(task.get).toMatchObject({ status: "waiting", resumeAt: null, reason: { cause: "auth" } });
  const failures = (await task.all("delivery.failed")).map(({ data }) => data);
  expect(failures[0]).toMatchObject({ detail: expect.stringContaining("503"), retryAt: expect.any(String) });
  expect(failures.at(-1)).toEqual({
    message: expect.stringContaining("refused the saved token"),
    retryAt: null,
  });
  expect((await task.all("notice")).at(-1)?.data.message).toContain("were not merged");
});
