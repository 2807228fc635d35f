import { expect, test } from "vitest";
import { BRANCH, pathsOf, pinSubmodule, repoWithSubmodules, TestTask } from "./harness.ts";

test("submodules arrive at the base's pins, and only a pointer that the agent moved is delivered", async () => {
  const { app, old, tip, options } = await repoWithSubmodules();
  await app.git("branch", "release");
  await pinSubmodule(app, "lib", "../lib.git", tip);
  const task = await TestTask.start(app, { ...options, baseBranch: "release" });
  expect(task.warnings).toEqual([]);
  expect(await task.run("git status --short; cat lib/file lib/inner/deep")).toBe("olddeep");
  expect((await task.deliver()).commit).toBeNull();

  await task.step("echo 2 > a; cd lib; echo x > file; git commit -qam Mine; echo x | tee stray inner/deep");
  expect(pathsOf(task.checkpoint.leftOut)).toEqual(["lib", "lib/inner/deep", "lib/stray"]);
  await task.deliver();
  expect(await app.git("diff", "--name-only", "release", BRANCH)).toBe("a");
  await task.rewind(task.baseline);
  expect(await task.run("git status --short; git -C lib rev-parse HEAD")).toBe(old);

  await task.step(`git -C lib checkout -q ${tip}`);
  await task.rebuild();
  expect(await task.step("git submodule -q update; grep -q new lib/file")).toBeNull();
  await task.deliver();
  expect(await app.git("diff", "--name-only", "main", BRANCH)).toBe("");
});
