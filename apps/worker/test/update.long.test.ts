import { serveLfs } from "@nightjar/testing/git-lfs-server";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { expect, onTestFinished, test } from "vitest";
import { ADMIN, bash, DONE, startRig, steps, textsOf } from "./harness.ts";
import { changesIn, deflatedIn, LINES, startDelivered } from "./update-support.ts";

const ONE_EDIT = { files: { a: LINES }, first: "sed -i s/9/ours/ a" };
const OURS = ["a -9", "a +ours"];

test("the new base outlasts a later turn, a rewind, forks and a change of worker", async () => {
  const { rig, task, update, run, parents, forgeDiff, sinceLastTurn, moveToNewWorker } =
    await startDelivered(ONE_EDIT);
  const { lastSeq: beforeUpdate, baseCommit: oldBase } = await task.get();
  const base = await rig.git.commit({ b: "b\n" });
  const { commit } = await update();
  await moveToNewWorker();
  expect(await run("git rev-parse HEAD main; git status --short; echo c > c")).toBe(`${base}\n${base}\n M a`);
  expect(await parents()).toEqual([commit]);
  expect(await sinceLastTurn()).toEqual(["c +c"]);

  await rig.store.commands.rewind(task.id, { seq: beforeUpdate }, ADMIN);
  const { lastSeq: afterRewind } = await task.settles("waiting", "rewound");
  expect(changesIn(await task.diff())).toEqual(OURS);
  await moveToNewWorker();
  expect(await run("cat b; echo d > d")).toBe("b");
  expect(await forgeDiff()).toEqual([...OURS, "d +d"]);
  expect(changesIn(await task.diff())).toEqual(await forgeDiff());

  const atUpdate = (await task.all("base.updated"))[0]?.seq ?? 0;
  for (const [seq, parent] of [
    [beforeUpdate, oldBase],
    [atUpdate, base],
    [afterRewind, base],
  ] as const) {
    const { id, branch } = await rig.store.commands.fork(task.id, { seq, text: "Run: echo e > e" }, ADMIN);
    await rig.follow(id).settles("finished");
    expect(await rig.git.git("log", "-1", "--format=%P", branch)).toBe(parent);
    expect(await forgeDiff(branch)).toEqual([...OURS, "e +e"]);
  }
});

test("the base's secrets, hidden files and denied paths are not the agent's, and its own still are", async () => {
  const secret = "a-value-that-must-not-ship";
  const { rig, task, branch, update, requestUpdate, run, forgeDiff } = await startDelivered({
    files: { a: LINES, "x.lock": LINES, ".env": "CANARY=old\n" },
    repo: { settings: { permissions: { deny: ["Edit(*.lock)"] } } },
    first: "sed -i s/9/ours/ a",
    resolve: `printf '%s%s\\n' ${secret.slice(0, 5)} ${secret.slice(5)} > a`,
  });
  await rig.store.repoSecrets.save(rig.repo.id, {
    name: "KEY",
    value: secret,
    kind: "setup",
    attachment: null,
  });
  await rig.git.commit({ "x.lock": LINES.replace("1", "people") }, "Review", branch);
  await rig.git.commit({
    ...{ "x.lock": LINES.replace("9", "base"), fixture: `${secret}\n` },
    ...{ ".env": "CANARY=new\n", ".env.local": "CANARY=added\n" },
  });
  await update();
  expect(await forgeDiff()).toEqual([...OURS, "x.lock -1", "x.lock +people"]);
  expect(await run("git cat-file --batch-all-objects --batch 2>&1 | grep -ac CANARY; ls -A")).toBe(
    "0\n.git\na\nfixture\nx.lock",
  );
  const blobs = await rig.store.db.blob.findMany();
  const stored = blobs.flatMap(({ bytes }) => [Buffer.from(bytes).toString(), ...deflatedIn(bytes)]);
  expect(stored.join()).not.toContain("CANARY=");

  await rig.git.commit({ a: LINES.replace("9", "theirs") });
  await requestUpdate();
  expect((await task.settles("waiting", "delivery")).reason?.message).toContain("secret KEY is in a.");
});

test("a conflict in a file that the agent may not see is left to a person, whose merge then counts", async () => {
  const { rig, task, branch, requestUpdate, onBranch } = await startDelivered({
    ...ONE_EDIT,
    files: { a: LINES, ".env": "A=old\n" },
  });
  await rig.git.commit({ ".env": "A=people\n" }, "Review", branch);
  const base = await rig.git.commit({ ".env": "A=base\n" });
  await requestUpdate();
  expect((await task.settles("failed", "repo")).reason?.message).toContain("conflicts with main in .env");
  const tip = await onBranch("merge", "-Xours", "main");
  await rig.store.commands.retry(task.id, ADMIN);
  expect(await task.settles("finished")).toMatchObject({ commit: tip, baseCommit: base, movedTo: null });
  expect(changesIn(await task.diff())).toEqual(OURS);
});

test("setup runs on the new base, and what it changes is still not delivered", async () => {
  const { rig, update, run, forgeDiff } = await startDelivered({
    files: { old: LINES, "package.json": '{"v":1}\n', lock: "1\n", ".gitignore": "installed\n" },
    repo: { setup: "cp package.json installed; echo setup >> lock; echo made > made" },
    first: "git mv old new",
  });
  const calls = rig.model.requests.length;
  await rig.git.commit({ "package.json": '{"v":2}\n', lock: "1\nsetup\n2\n", old: `0\n${LINES}` });
  await update();
  expect(rig.model.requests).toHaveLength(calls);
  expect(await run("cat installed made; head -1 new; echo c > c")).toBe('{"v":2}\nmade\n0');
  expect(await forgeDiff()).toEqual(["c +c"]);
});

test.each([
  ["merge", ["merge", "main"]],
  ["rebase", ["rebase", "main"]],
])("people's own %s of the base counts, before a turn or during one", async (_, args) => {
  const { rig, task, hooks, run, parents, forgeDiff, sinceLastTurn, onBranch } = await startDelivered({
    ...ONE_EDIT,
    files: { a: LINES, ".env": "A=old\n" },
  });
  const { lastSeq: beforeTheirs } = await task.get();
  const base = await rig.git.commit({ b: "b\n", ".env": "A=new\n" });
  const tip = await onBranch(...args);
  expect(await run("cat b; echo c > c")).toBe("b");
  expect(await task.get()).toMatchObject({ baseCommit: base });
  expect(await parents()).toEqual([tip]);
  expect(await sinceLastTurn()).toEqual(["c +c"]);

  const next = await rig.git.commit({ d: "d\n" });
  hooks.beforeSummary = async () => {
    hooks.beforeSummary = async () => {};
    await onBranch(...args);
  };
  await run("echo e > e");
  expect(await task.get()).toMatchObject({ baseCommit: next });
  expect(await forgeDiff()).toEqual([...OURS, "c +c", "e +e"]);
  expect(changesIn(await task.diff())).toEqual(await forgeDiff());

  await rig.store.commands.rewind(task.id, { seq: beforeTheirs }, ADMIN);
  expect(await run("cat b d")).toBe("b\nd");
  expect(await forgeDiff()).toEqual(OURS);
  expect(changesIn(await task.diff())).toEqual(OURS);
});

test("with nothing to merge, an update proves a stale tip, and else changes nothing", async () => {
  const { rig, task, branch, update } = await startDelivered(ONE_EDIT);
  const { commit } = await task.get();
  const calls = rig.model.requests.length;
  expect(await update()).toMatchObject({ commit, summary: "The branch already holds all of main." });
  const tip = await rig.git.commit({ notes: "n\n" }, "Review", branch);
  expect(await update()).toMatchObject({ commit: tip, movedTo: null, verdict: "unchecked" });
  expect(await rig.git.git("rev-parse", branch)).toBe(tip);
  expect(changesIn(await task.diff())).toEqual([...OURS, "notes +n"]);
  expect(rig.model.requests).toHaveLength(calls);
});

test("a base that was rewritten is merged, a dropped merge is made again, and a lost base blocks no message", async () => {
  const { rig, task, branch, update, requestUpdate, run, parents, forgeDiff, moveToNewWorker } =
    await startDelivered(ONE_EDIT);
  const first = (await task.get()).commit ?? "";
  await rig.git.commit({ dropped: "d\n" });
  await update();
  await rig.git.git("reset", "--hard", "HEAD^");
  const base = await rig.git.commit({ kept: "k\n" });
  await moveToNewWorker();
  await update();
  expect(await forgeDiff()).toEqual(OURS);

  await rig.git.git("branch", "--force", branch, first);
  await update();
  expect(await parents()).toEqual([first, base]);
  expect(await forgeDiff()).toEqual(OURS);

  await rig.git.git("branch", "--move", "main", "trunk");
  await requestUpdate();
  expect((await task.settles("failed", "repo")).reason?.message).toContain('no longer has the branch "main"');
  expect(await run("cat kept")).toBe("k");
});

test("an update that was cancelled in a conflict goes back to the agent when it is asked for again", async () => {
  const { rig, task, hooks, update, requestUpdate, parents, forgeDiff } = await startDelivered({
    ...ONE_EDIT,
    resolve: "echo both > a",
  });
  const first = (await task.get()).commit;
  await rig.git.commit({ a: "theirs\n" });
  hooks.beforeSummary = async () => {
    hooks.beforeSummary = async () => {};
    await rig.store.commands.cancel(task.id, ADMIN);
    await task.reaches("cancelled");
  };
  await requestUpdate();
  await task.settles("cancelled");
  const base = await rig.git.commit({ b: "b\n" });
  expect(await update()).toMatchObject({ summary: DONE.text });
  expect(await parents()).toEqual([first, base]);
  expect(await forgeDiff()).toEqual(["a -theirs", "a +both"]);
});

test("a merge commit whose push the log has missed is not made twice", async () => {
  const { rig, task, branch, update, parents } = await startDelivered(ONE_EDIT);
  const first = (await task.get()).commit;
  const base = await rig.git.commit({ b: "b\n" });
  const refuseLog = `ALTER TABLE events ADD CONSTRAINT lost CHECK (type <> 'delivery.finished') NOT VALID`;
  await rig.store.db.$executeRawUnsafe(refuseLog);
  const updating = update();
  await expect.poll(parents).toEqual([first, base]);
  const pushed = await rig.git.git("rev-parse", branch);
  await rig.store.db.$executeRaw`UPDATE tasks SET "leaseExpiresAt" = '2020-01-01', "leaseGeneration" = 100`;
  await rig.store.db.$executeRaw`ALTER TABLE events DROP CONSTRAINT lost`;
  expect(await updating).toMatchObject({ commit: pushed });
  expect(await rig.git.git("rev-parse", branch)).toBe(pushed);
  expect((await task.all("delivery.started")).length).toBe(3);
});

test("work that was held keeps its own message's title when it is released", async () => {
  const { rig, task, branch } = await startDelivered(ONE_EDIT);
  await rig.store.repos.update(rig.repo.id, { pushNeedsApproval: true });
  for (const name of ["b", "c"]) {
    await task.say(`Run: touch ${name}`);
    await task.decide({ decision: "deny" });
    expect(await task.settles("finished")).toMatchObject({ held: "denied" });
  }
  await expect(rig.store.reviews.requestUpdate(task.id, ADMIN)).rejects.toThrow("never pushed");
  await rig.store.commands.deliver(task.id, ADMIN);
  const { commit } = await task.settles("finished");
  expect(commit).toBe((await task.all("delivery.held")).at(-1)?.data.commit);
  expect(await rig.git.git("log", "-1", "--format=%s", branch)).toBe("Run: touch c");
});

test("the base's LFS files come with their content, but for hidden ones", async () => {
  const rig = await startRig({
    files: { ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n" },
    script: steps(bash("printf ours > ours.bin"), DONE, bash("cat *.bin")),
  });
  const server = await startGitHttpServer(rig.git);
  const lfs = await serveLfs(server);
  onTestFinished(async () => void (await Promise.all([server.close(), lfs.close()])));
  const settings = { permissions: { deny: ["Read(hidden.bin)"] } };
  const repo = await rig.store.repos.create({ name: "forge", url: server.url, settings });
  const task = await rig.submit({ repoId: repo.id });
  await task.settles("finished");
  await rig.git.commit({ "base.bin": lfs.add("base "), "hidden.bin": lfs.add("hidden ") });
  await rig.store.reviews.requestUpdate(task.id, ADMIN);
  expect(Object.keys(await task.delivered())).toEqual([
    ".gitattributes",
    "base.bin",
    "hidden.bin",
    "ours.bin",
  ]);
  await rig.worker.stop();
  await rig.addWorker("elsewhere");
  await task.say("Look");
  await task.settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "tool").at(-1)?.trim()).toBe("base ours");
});

test("the merge commit that is pushed is the one that was proved, against the new base", async () => {
  const { rig, task, requestUpdate, update, parents } = await startDelivered({
    files: { a: LINES, "check.sh": "true\n" },
    repo: { checks: ["sh check.sh"] },
    first: "sed -i s/9/ours/ a",
  });
  await rig.store.repos.update(rig.repo.id, { pushNeedsApproval: true });
  const calls = rig.model.requests.length;
  const base = await rig.git.commit({ "check.sh": "test -f b\n", b: "b\n" });
  await requestUpdate();
  await task.decide();
  const { commit, verdict } = await task.settles("finished");
  const proofs = async () => (await task.all("proof.finished")).map(({ data }) => data);
  expect((await proofs()).slice(1)).toMatchObject([
    { commit, baseCommit: base, flags: [], files: [{ path: "a" }] },
  ]);
  expect([verdict, (await parents())[1], rig.model.requests.length]).toEqual(["verified", base, calls]);

  // It merges cleanly, and breaks the change all the same.
  await rig.store.repos.update(rig.repo.id, { pushNeedsApproval: false });
  await rig.git.commit({ "check.sh": "! grep ours a\n" });
  expect(await update()).toMatchObject({ verdict: "failing", summary: DONE.text });
  expect((await proofs()).slice(2).map(({ handedBack }) => handedBack)).toEqual([true, false]);
  const repairs = (await task.all("context.added")).filter(({ data }) => data.kind === "repair");
  expect([repairs.length, rig.model.requests.length]).toEqual([1, calls + 1]);
  expect(textsOf(rig.model.requests.at(-1), "user").join()).toContain(repairs[0]?.data.text);
});
