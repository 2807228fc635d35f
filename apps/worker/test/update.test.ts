import { expect, test } from "vitest";
import { textsOf } from "./harness.ts";
import { changesIn, LINES, startDelivered } from "./update-support.ts";

test("an update pushes a merge commit, and calls the agent only for a conflict", async () => {
  const { rig, task, branch, update, parents, forgeDiff, sinceLastTurn } = await startDelivered({
    files: { a: LINES, ".env": "CANARY=old\n" },
    first: "sed -i s/9/ours/ a",
    resolve: "sed -i '/^[<=>]/d' a",
  });
  const first = (await task.get()).commit;
  const calls = rig.model.requests.length;
  const base = await rig.git.commit({ a: LINES.replace("1", "one"), b: "b\n", ".env": "CANARY=new\n" });
  const merged = await update();
  expect(merged).toMatchObject({
    baseCommit: base,
    turn: 2,
    summary: expect.stringContaining("Merged main"),
  });
  expect(await parents()).toEqual([first, base]);
  expect(await rig.git.git("log", "-1", "--format=%H %s", branch)).toBe(`${merged.commit} Update from main`);
  expect(rig.model.requests).toHaveLength(calls);
  expect(await forgeDiff()).toEqual(["a -9", "a +ours"]);
  expect(changesIn(await task.diff())).toEqual(await forgeDiff());
  expect(await sinceLastTurn()).toEqual([]);
  expect(await task.all("notice")).toEqual([]);

  const next = await rig.git.commit({ a: LINES.replace("1", "one").replace("9", "theirs"), c: "c\n" });
  await update();
  expect(textsOf(rig.model.requests.at(-1), "user").join()).toMatch(/main, has been merged.*yours in a\./s);
  expect(await parents()).toEqual([merged.commit, next]);
  expect(await forgeDiff()).toEqual(["a +ours"]);
  expect(await sinceLastTurn()).toEqual(["a +theirs"]);
  expect((await task.all("delivery.finished")).at(-1)?.data.files).toMatchObject([{ path: "a" }]);
});
