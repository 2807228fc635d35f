import { folderOf } from "@nightjar/protocol";
import { lfsPointer } from "@nightjar/testing/git-lfs-server";
import { expect, test } from "vitest";
import { BRANCH, lfsRepo, TestTask } from "./harness.ts";

const ID = "agent-0123456789ab";

test("a worktree has LFS content, and its binary files win a conflict, also after a move to a new worker", async () => {
  const { repo, lfs, remote } = await lfsRepo();
  await repo.commit({ "same.bin": lfs.add("same"), "both.bin": lfs.add("old") });
  const task = await TestTask.start(repo, { remote });
  const from = task.checkpoint;
  const inWorktree = (command: string) => task.run(`cd ${folderOf(ID)}; ${command}`);
  await task.git.worktree(ID).open(task.sandbox, from, [ID]);
  expect(await inWorktree("git status -s; cat same.bin; printf theirs > both.bin")).toBe("same");
  const saved = (await task.git.worktree(ID).capture(task.sandbox, from)) ?? expect.unreachable();
  task.packs.push(saved.pack ?? expect.unreachable());
  await task.step("printf ours > both.bin; echo ours > ours.txt");

  await task.rebuild();
  await task.git.worktree(ID).open(task.sandbox, saved.checkpoint, [ID]);
  expect(await inWorktree("cat both.bin")).toBe("theirs");
  const merge = await task.git.mergeWorktree(task.checkpoint, { from: from.tree, to: saved.checkpoint.tree });
  expect(merge).toMatchObject({ marked: [], replaced: ["both.bin"], withheld: [] });
  task.packs.push(merge.pack ?? expect.unreachable());
  task.checkpoint = merge.checkpoint;

  await task.rebuild();
  expect(await task.run("cat both.bin")).toBe("theirs");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toMatchObject({
    "both.bin": lfsPointer("theirs"),
    "ours.txt": "ours\n",
  });
});
