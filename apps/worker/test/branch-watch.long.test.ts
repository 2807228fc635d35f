import { expect, test } from "vitest";
import { ADMIN, DONE, startRig, steps, write } from "./harness.ts";

test("a waiting task hears of a push, unless the commit is one of its own", async () => {
  const rig = await startRig({ script: steps(write("a", "1"), DONE, write("b", "2"), DONE) });
  const { commands, reviews } = rig.store;
  const task = await rig.submit();
  const first = await task.settles("finished");
  await task.say("Add a file");
  const { branch, commit } = await task.settles("finished");
  await commands.rewind(task.id, { seq: first.lastSeq }, ADMIN);
  await task.settles("waiting", "rewound");
  expect(await reviews.noteTip(task.id, commit ?? "", first.commit ?? "")).toBe(false);

  const theirs = await rig.git.commit({ notes: "n" }, "Review", branch);
  expect(await rig.store.tasks.openBranches(new Date(0))).toMatchObject([{ taskId: task.id }]);
  await reviews.noteTip(task.id, commit ?? "", theirs);
  expect(await task.get()).toMatchObject({ status: "waiting", movedTo: theirs });
});
