import type { FixtureRepo } from "@nightjar/testing/git-fixtures";
import { type GitHttpServer, startGitHttpServer } from "@nightjar/testing/git-server";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, onTestFinished, test, vi } from "vitest";
import { BRANCH, closing, fixture, LINES, pathsOf, TestTask } from "./harness.ts";

async function authors(repo: FixtureRepo): Promise<string[]> {
  return (await repo.git("log", "--reverse", "--format=%an", `main..${BRANCH}`)).split("\n");
}

test("each delivery is one commit on the same branch, and no change means no commit", async () => {
  const repo = await fixture({ a: "a\n" });
  const task = await TestTask.start(repo);
  expect(await task.deliver()).toEqual({ commit: null, tree: task.baseline.tree, files: [] });
  expect(await repo.branches()).toEqual(["main"]);

  await task.step("echo key > secret; git add -A; git commit -qm Oops; git tag v1; rm secret; echo b > a");
  const first = await task.deliver();
  expect(first.files).toEqual([{ path: "a", added: 1, removed: 1 }]);
  expect((await task.deliver()).commit).toBeNull();
  await task.step("echo c > c");
  const second = await task.deliver();
  expect(pathsOf(second.files)).toEqual(["c"]);
  expect(await repo.git("rev-list", `main..${BRANCH}`)).toBe(`${second.commit}\n${first.commit}`);
  expect(await repo.git("for-each-ref", "--format=%(refname)")).toBe(`refs/heads/main\nrefs/heads/${BRANCH}`);
  expect(await repo.git("rev-list", "--objects", "--all")).not.toContain("secret");
});

test("a repo without commits is diffed against the empty tree", async () => {
  const repo = await fixture({}, { bare: true });
  const task = await TestTask.start(repo);
  expect(task.base).toEqual({ baseBranch: "main", baseCommit: null, settingsCommit: null });
  expect(task.warnings).toEqual([expect.stringContaining("no base for a pull request")]);
  await task.step("echo a > a");
  await task.rebuild();
  expect((await task.git.diff(task.baseline, task.checkpoint)).toString()).toContain("+a\n");
  expect(pathsOf((await task.deliver()).files)).toEqual(["a"]);
  await task.step("git add a; git commit -qm First; echo b > b");
  await task.rebuild();
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "a\n", b: "b\n" });
  await task.rewind(task.baseline);
  expect(await task.run("ls; git status --short --branch")).toBe(`## No commits yet on ${BRANCH}`);
});

test("what setup changed is not delivered, and the agent's edits to the same files are", async () => {
  const repo = await fixture({ lock: "0\n", apart: LINES, clash: LINES, removed: "r\n" });
  const setup = "echo 1 > lock; sed -i s/1/setup/ apart clash; rm removed; echo g | tee generated edited";
  const task = await TestTask.start(repo, { setup });
  expect((await task.deliver()).commit).toBeNull();
  expect(await task.git.diff(task.baseline, task.checkpoint)).toHaveLength(0);
  await task.step("sed -i s/9/agent/ apart; sed -i s/setup/agent/ clash; echo more >> edited");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({
    lock: "0\n",
    apart: LINES.replace("9", "agent"),
    clash: LINES.replace("1", "agent"),
    removed: "r\n",
    edited: "g\nmore\n",
  });
});

test("people's commits are kept, also by a worker that did not make the earlier deliveries", async () => {
  const repo = await fixture({ file: LINES, old: `old\n${LINES}`, lock: "0\n" });
  const task = await TestTask.start(repo, { setup: "echo 1 > lock" });
  await task.step("sed -i s/9/first/ file");
  await task.deliver();
  const theirs = {
    file: LINES.replace("9", "first").replace("1", "theirs"),
    old: null,
    moved: `old\n${LINES}`,
  };
  await repo.commit(theirs, "Review", BRANCH);
  await task.step("sed -i s/first/second/ file; echo end >> old");
  await task.deliver();
  await task.rebuild();
  await task.step("sed -i s/second/third/ file");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({
    file: LINES.replace("9", "third").replace("1", "theirs"),
    moved: `old\n${LINES}end\n`,
    lock: "0\n",
  });
  expect(await authors(repo)).toEqual(["Nightjar", "Admin", "Nightjar", "Nightjar"]);
});

test.runIf(IS_FULL_RUN)(
  "after people squash the branch, a new worker still delivers edits and removals of its files",
  async () => {
    const repo = await fixture({ text: "base\n", lock: "0\n" });
    const task = await TestTask.start(repo, { setup: "echo 1 > lock" });
    await task.step("echo first > text; echo draft > draft");
    await task.deliver();
    await repo.commit({ theirs: "t\n" }, "Review", BRANCH);
    const squashed = await repo.git(
      "commit-tree",
      `${BRANCH}^{tree}`,
      "-p",
      "main",
      "-m",
      "Without trailers",
    );
    await repo.git("branch", "--force", BRANCH, squashed);
    await task.rebuild();
    await task.step("rm draft");
    await task.deliver();
    expect(await repo.filesAt(BRANCH)).toEqual({ text: "first\n", lock: "0\n", theirs: "t\n" });
    await task.step("echo second > text");
    await task.deliver();
    expect(await repo.filesAt(BRANCH)).toEqual({ text: "second\n", lock: "0\n", theirs: "t\n" });
  },
);

test("a conflict with people's commits names the files and pushes nothing", async () => {
  const repo = await fixture({ text: "a\n", gone: "g\n", fine: "f\n" });
  const task = await TestTask.start(repo);
  const tip = await repo.commit({ text: "theirs\n", gone: null, "both/inner": "i\n" }, "Review", BRANCH);
  await task.step("echo agent | tee text gone both fine");
  await expect(task.deliver()).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("in gone, text, both."),
  });
  expect(await repo.git("rev-parse", BRANCH)).toBe(tip);
});

test("a merge marks conflicts in text, keeps people's side of the others, and lasts without their commits", async () => {
  const repo = await fixture({ text: "a\n", gone: "g\n", binary: "\0a" });
  const task = await TestTask.start(repo);
  const theirs = { text: "theirs\n", added: "theirs\n", binary: "\0theirs", "both/inner": "i\n" };
  await repo.commit({ ...theirs, gone: null }, "Review", BRANCH);
  await task.step("echo agent | tee text added gone both fine; printf '\\0agent' > binary");
  expect(await task.merge()).toMatchObject({
    marked: ["added", "text"],
    replaced: ["binary", "gone", "both"],
  });
  await task.step("echo resolved > text; mv added moved");
  await expect(task.deliver()).rejects.toMatchObject({
    code: "markers",
    message: expect.stringContaining("in moved."),
  });
  await task.step("rm moved; echo resolved > added");
  await task.deliver();
  const resolved = { ...theirs, text: "resolved\n", added: "resolved\n", fine: "agent\n" };
  expect(await repo.filesAt(BRANCH)).toEqual(resolved);

  await repo.git("branch", "-D", BRANCH);
  await task.rebuild();
  await task.step("echo c > c");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ ...resolved, c: "c\n" });
});

test("a merge ends a conflict over a change of setup's that people committed", async () => {
  const repo = await fixture({ lock: "0\n" });
  const task = await TestTask.start(repo, { setup: "echo 1 > lock; echo g > generated" });
  await repo.commit({ lock: "1\n" }, "Run setup", BRANCH);
  await task.step("echo 2 > lock");
  await expect(task.deliver()).rejects.toMatchObject({ code: "conflict" });
  expect(await task.merge()).toMatchObject({ files: [], marked: [], replaced: [] });
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ lock: "2\n" });
});

test("a merge does not take a push that the log missed for people's", async () => {
  const repo = await fixture({ a: "a\n" });
  const task = await TestTask.start(repo);
  await task.step("echo b > a");
  await task.push();
  await repo.commit({ theirs: "t\n" }, "Review", BRANCH);
  await task.step("echo c > a");
  expect(await task.merge()).toMatchObject({ files: [{ path: "theirs" }], marked: [] });
  await task.step("rm theirs");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "c\n" });
});

test("after a rewind the branch moves forward, to the earlier files", async () => {
  const repo = await fixture({ a: "a\n" });
  const task = await TestTask.start(repo);
  await task.step("echo b > a; echo c > c");
  const first = await task.deliver();
  await task.rewind(task.baseline);
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "a\n" });
  expect(await repo.git("rev-parse", `${BRANCH}~`)).toBe(first.commit);
});

test("a deleted branch is made again with the next change, and holds all of the work", async () => {
  const repo = await fixture({ a: "a\n" });
  const task = await TestTask.start(repo);
  await task.step("echo b > b");
  await task.deliver();
  await repo.git("branch", "-D", BRANCH);
  expect((await task.deliver()).commit).toBeNull();
  await task.step("echo c > c");
  const { commit } = await task.push();
  expect((await task.deliver()).commit).toBe(commit);
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "a\n", b: "b\n", c: "c\n" });
});

test("a retry after a crash finds its push, even under a person's commit, and later work builds on it", async () => {
  const repo = await fixture({ a: "a\n" });
  const task = await TestTask.start(repo);
  await task.step("echo b > a");
  const landed = await task.push();
  await repo.commit({ theirs: "t\n" }, "Review", BRANCH);
  await task.moveToNewWorker();
  expect(await task.push()).toEqual(landed);
  await task.step("echo c > a");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "c\n", theirs: "t\n" });
  expect(await authors(repo)).toEqual(["Nightjar", "Admin", "Nightjar"]);
});

async function startOverHttp(): Promise<{ repo: FixtureRepo; server: GitHttpServer; task: TestTask }> {
  const repo = await fixture({ a: "a\n" }, { bare: true });
  const server = closing(await startGitHttpServer(repo));
  const task = await TestTask.start(repo, { remote: { url: server.url, credential: null } });
  await task.step("echo b > a");
  return { repo, server, task };
}

/** Holds the next push on its way, runs `meanwhile` a minute later, and then lets the push arrive. */
function freezeNextPush(server: GitHttpServer, meanwhile: () => Promise<unknown>): void {
  onTestFinished(() => void vi.useRealTimers());
  server.intercept = async ({ url }) => {
    if (url !== "/repo.git/git-receive-pack") return false;
    server.intercept = null;
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000, shouldAdvanceTime: true });
    await meanwhile();
    return false;
  };
}

test("a frozen worker's late push adds no second commit", async () => {
  const { repo, server, task } = await startOverHttp();
  freezeNextPush(server, () => task.moveToNewWorker().then(() => task.deliver()));
  expect((await task.push()).commit).toBe(task.delivered?.commit);
  expect(await authors(repo)).toEqual(["Nightjar"]);
});

test("a frozen worker does not undo what its successor delivered", async () => {
  const { repo, server, task } = await startOverHttp();
  freezeNextPush(server, () => task.step("echo newer > a").then(() => task.deliver()));
  await expect(task.push()).rejects.toThrow("Another worker");
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "newer\n" });
});

test("a person's push during the delivery is merged", async () => {
  const { repo, server, task } = await startOverHttp();
  freezeNextPush(server, () => repo.commit({ theirs: "t\n" }, "Review", BRANCH));
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ a: "b\n", theirs: "t\n" });
});

test("a delivery stops when it is aborted", async () => {
  const { repo, server, task } = await startOverHttp();
  const controller = new AbortController();
  server.intercept = () => {
    controller.abort(new Error("The lease is lost"));
    return true;
  };
  const { baseline, checkpoint } = task;
  const delivery = task.git.deliver({
    secrets: [],
    merged: [],
    baseline,
    checkpoint,
    previous: null,
    message: "m",
    signal: controller.signal,
  });
  await expect(delivery).rejects.toThrow("The lease is lost");
  expect(await repo.branches()).toEqual(["main"]);
});

test("a push can be called off at the last moment", async () => {
  const { repo, task } = await startOverHttp();
  const { baseline, checkpoint } = task;
  const delivery = task.git.deliver({
    secrets: [],
    merged: [],
    ...{ baseline, checkpoint, previous: null, message: "m", signal: new AbortController().signal },
    beforePush: () => Promise.reject(new Error("The lease is lost")),
  });
  await expect(delivery).rejects.toThrow("The lease is lost");
  expect(await repo.branches()).toEqual(["main"]);
});
