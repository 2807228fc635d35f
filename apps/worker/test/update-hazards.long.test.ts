import { expect, test } from "vitest";
import { ADMIN } from "./harness.ts";
import { changesIn, deflatedIn, LINES, startDelivered } from "./update-support.ts";

const ONE_EDIT = { files: { a: LINES }, first: "sed -i s/9/ours/ a" };
const OURS = ["a -9", "a +ours"];

type Scene = Awaited<ReturnType<typeof startDelivered>>;

/** Resolves with the reason, once it has seen that nothing else changed. */
async function refusal({ rig, task, requestUpdate }: Scene) {
  const standing = async () => {
    const { commit, baseCommit } = await task.get();
    const { verdict, pushed } = await rig.store.proofs.get(task.id);
    return { commit, baseCommit, verdict, pushed, refs: await rig.git.git("for-each-ref") };
  };
  const before = await standing();
  await requestUpdate();
  const { reason } = await task.settles("failed", "repo");
  expect(await standing()).toEqual(before);
  return reason?.message;
}

async function updateUndelivered({ rig, task, requestUpdate }: Scene) {
  await rig.store.repos.update(rig.repo.id, { pushNeedsApproval: true });
  await requestUpdate();
  await task.decide({ decision: "deny" });
  await task.settles("finished");
  await rig.store.repos.update(rig.repo.id, { pushNeedsApproval: false });
}

test("people's changes are not given up in a conflict that markers cannot show", async () => {
  const scene = await startDelivered({
    files: { a: LINES, "logo.png": "old\0", "old.js": "1\n", "own.png": "old\0" },
    repo: { checks: ["true"] },
    first: "printf 'agent\\0' > own.png",
  });
  const { rig, branch, run, update, onBranch } = scene;
  const theirs = { "logo.png": "people\0", "old.js": "1\nfix\n" };
  await rig.git.commit({ ...theirs, a: "people\n" }, "Review", branch);
  await rig.git.git("rm", "old.js");
  await rig.git.commit({ "logo.png": "base\0", "own.png": "base\0", a: "base\n" });
  expect(await refusal(scene)).toContain("conflict with main in logo.png, old.js, where");
  await run("echo c > c");
  expect(await rig.git.filesAt(branch)).toMatchObject({ ...theirs, c: "c\n" });
  const tip = await onBranch("merge", "--strategy=ours", "main");
  expect(await update()).toMatchObject({ commit: tip, verdict: "verified" });
});

test.each([
  ["a later", false],
  ["an earlier", true],
])("a revert stands when people merge %s base than an undelivered update", async (_, isEarlier) => {
  const scene = await startDelivered({ ...ONE_EDIT, files: { a: LINES, ".env": "CANARY=0\n" } });
  const { rig, task, branch, update, run, onBranch, forgeDiff, moveToNewWorker } = scene;
  const { lastSeq } = await task.get();
  const bad = await rig.git.commit({ bad: "bad\n", a: LINES.replace("1", "bad"), ".env": "CANARY=1\n" });
  if (!isEarlier) await updateUndelivered(scene);
  await rig.git.git("revert", "--no-commit", bad);
  const reverted = await rig.git.commit({ z: "z\n", ".env": "CANARY=2\n" });
  if (isEarlier) await updateUndelivered(scene);
  await onBranch("merge", isEarlier ? bad : reverted);
  await rig.git.commit({ notes: "n\n" }, "Review", branch);
  expect(await update()).toMatchObject({ baseCommit: reverted });
  expect(await forgeDiff()).toEqual([...OURS, "notes +n"]);
  expect(changesIn(await task.diff())).toEqual(await forgeDiff());

  await moveToNewWorker();
  await rig.store.commands.rewind(task.id, { seq: lastSeq }, ADMIN);
  await run("echo c > c");
  expect(await forgeDiff()).toEqual([...OURS, "c +c", "notes +n"]);
  const blobs = await rig.store.db.blob.findMany();
  const stored = blobs.flatMap(({ bytes }) => deflatedIn(bytes));
  expect(stored).toContain("n\n");
  expect(stored.join()).not.toContain("CANARY=");
});

test("a branch whose earlier commit the base has merged is not updated", async () => {
  const scene = await startDelivered({ ...ONE_EDIT, first: "echo debug > debug" });
  const { rig, branch, run, forgeDiff } = scene;
  await rig.git.git("merge", "--no-ff", branch);
  await rig.git.git("rm", "debug");
  await rig.git.commit({ b: "b\n" });
  expect(await refusal(scene)).toContain("main has already merged work of this task");
  await run("echo c > c");
  expect(await refusal(scene)).toContain("main has already merged work of this task");
  expect(await forgeDiff()).toEqual(["c +c"]);
});

test("a rewound base is followed only while the branch lacks what it dropped", async () => {
  const scene = await startDelivered(ONE_EDIT);
  const { rig, task, update, onBranch, forgeDiff } = scene;
  const { baseCommit, commit } = await task.get();
  await rig.git.commit({ leak: "1\n" });
  await updateUndelivered(scene);
  await rig.git.git("reset", "--hard", "HEAD^");
  expect(await update()).toMatchObject({ baseCommit, commit });

  const leak = await rig.git.commit({ leak: "2\n" });
  await update();
  await rig.git.git("reset", "--hard", "HEAD^");
  expect(await refusal(scene)).toContain("main was rewound");
  const tip = await onBranch("rebase", "--onto", "main", leak);
  await rig.store.commands.retry(task.id, ADMIN);
  expect(await task.settles("finished")).toMatchObject({ baseCommit, commit: tip });
  expect([await forgeDiff(), changesIn(await task.diff())]).toEqual([OURS, OURS]);
});

test("a deleted branch is not updated, and a message then titles its own commit", async () => {
  const scene = await startDelivered(ONE_EDIT);
  const { rig, task, branch, hooks, run, forgeDiff } = scene;
  await rig.git.git("branch", "-D", branch);
  expect(await refusal(scene)).toContain("has been deleted");
  await rig.git.commit({ b: "b\n" });
  expect(await refusal(scene)).toContain("has been deleted");
  hooks.beforeSummary = async () => {
    hooks.beforeSummary = async () => {};
    await task.say("Be brief");
  };
  await run("echo c > c");
  expect(await rig.git.git("log", "-1", "--format=%s", branch)).toBe("Run: echo c > c");
  expect(await forgeDiff()).toEqual([...OURS, "c +c"]);
});

test("an update ends without the model after a follow-up that was cancelled unanswered", async () => {
  const { rig, task, update, parents } = await startDelivered(ONE_EDIT);
  const { commit } = await task.get();
  const calls = rig.model.requests.length;
  await rig.worker.stop();
  await task.say("Run: touch never");
  await rig.store.commands.cancel(task.id, ADMIN);
  await rig.addWorker();
  const base = await rig.git.commit({ b: "b\n" });
  await update();
  expect([await parents(), rig.model.requests.length]).toEqual([[commit, base], calls]);
});

test("held work whose release was cancelled is pushed when it is released again", async () => {
  const scene = await startDelivered(ONE_EDIT);
  const { rig, task } = scene;
  await rig.git.commit({ b: "b\n" });
  await updateUndelivered(scene);
  await rig.worker.stop();
  await rig.store.commands.deliver(task.id, ADMIN);
  await rig.store.commands.cancel(task.id, ADMIN);
  await rig.addWorker();
  await rig.store.commands.deliver(task.id, ADMIN);
  const commit = (await task.all("delivery.held")).at(-1)?.data.commit;
  expect(await task.settles("finished")).toMatchObject({ commit, held: null });
});
