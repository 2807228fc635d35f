import { expect, test } from "vitest";
import { BRANCH, denying, pathsOf, pinSubmodule, repoWithSubmodules, TestTask } from "./harness.ts";

test("a pointer that people moved is followed, and stays theirs when it cannot be", async () => {
  const { app, lib, options } = await repoWithSubmodules();
  const task = await TestTask.start(app, options);
  await task.step("echo 2 > a");
  await task.deliver();
  for (const commit of [await lib.commit({ file: "newest" }), "1".repeat(40)]) {
    await app.git("checkout", "--quiet", BRANCH);
    await pinSubmodule(app, "lib", "../lib.git", commit);
    await app.git("checkout", "--quiet", "main");
    await task.merge();
    expect(await task.run("cat lib/file")).toBe("newest");
    expect(pathsOf((await task.step("echo more >> a"))?.files)).toEqual(["a"]);
    await task.deliver();
    expect(await app.git("rev-parse", `${BRANCH}:lib`)).toBe(commit);
  }
});

test("a submodule that the agent adds or moves is a pointer, and never plain files", async () => {
  const { app, old, tip, options } = await repoWithSubmodules();
  await app.commit({ "vendor/file": "copied" });
  const task = await TestTask.start(app, { ...options, setup: "echo built > lib/output" });
  const add = `git submodule -q add ${new URL("lib.git", options.remote.url)}`;
  await task.step(`${add} second; git rm -qr vendor; ${add} vendor; git mv lib moved`);
  await task.deliver();
  expect((await app.git("ls-tree", "-r", BRANCH)).split("\n").slice(2)).toEqual([
    `160000 commit ${old}\tmoved`,
    `160000 commit ${tip}\tsecond`,
    `160000 commit ${tip}\tvendor`,
  ]);
  const delivered = task.checkpoint;
  await task.rewind(task.baseline);
  expect(await task.run("echo * vendor/*; cat vendor/file")).toBe("a lib vendor vendor/file\ncopied");
  await task.rewind(delivered);
  await task.rebuild();
  expect((await task.step("true"))?.files ?? []).toEqual([]);
});

test("the script follows the submodules alone, and a copied workspace keeps them", async () => {
  const { app, tip, options } = await repoWithSubmodules();
  const first = await TestTask.setUp(app, options);
  const script = await first.git.submoduleScript();
  await app.commit({ a: "2" });
  const task = await TestTask.startOver(first, app, options);
  expect(await task?.git.submoduleScript()).toBe(script);
  expect(await task?.run("git status --short; cat a lib/inner/deep")).toBe("2deep");
  expect(task?.baseline.leftOut).toEqual([]);
  await pinSubmodule(app, "lib", "../lib.git", tip);
  expect(await TestTask.startOver(first, app, options)).toBeNull();
  expect(await (await TestTask.setUp(app, options)).git.submoduleScript()).not.toBe(script);
});

test("a submodule that cannot be fetched is named, and keeps its pointer", async () => {
  const { app, tip, options } = await repoWithSubmodules();
  await pinSubmodule(app, "by path", "/srv/lib.git", tip);
  await pinSubmodule(app, "it's $gone é", "../lib.git", "1".repeat(40));
  const task = await TestTask.start(app, { ...options, skipsSubmodules: true });
  expect(task.warnings).toEqual([
    expect.stringContaining("stay empty: by path. A sandbox cannot reach a path"),
  ]);
  await expect(task.run((await task.git.submoduleScript()) ?? "")).rejects.toThrow(
    "The submodule it's $gone é could not be fetched",
  );
  expect(await task.step("test -f lib/inner/deep")).toBeNull();
});

test("a submodule whose files are denied stays empty, and keeps its pointer when it is moved", async () => {
  const { app, old, tip, options } = await repoWithSubmodules();
  const task = await TestTask.start(app, { ...options, policy: denying({ read: /^lib\/./ }) });
  expect(await task.git.submoduleScript()).toBeNull();
  await task.step("git mv lib moved");
  expect(task.checkpoint.leftOut).toEqual([]);
  expect(await task.step("git reset -q")).toBeNull();
  await task.step(
    `mkdir new; git config -f .gitmodules submodule.new.path new; git update-index --add --cacheinfo 160000,${tip},new`,
  );
  expect(pathsOf(task.checkpoint.leftOut)).toEqual(["new"]);
  await task.deliver();
  expect((await app.git("ls-tree", "-r", BRANCH)).split("\n").slice(2)).toEqual([
    `160000 commit ${old}\tmoved`,
  ]);
});

test("a submodule that is moved with a commit of the agent's keeps its pointer", async () => {
  const { app, old, options } = await repoWithSubmodules();
  const task = await TestTask.start(app, options);
  await task.step("git -C lib commit -q --allow-empty -m Mine; git add lib; git mv lib moved");
  expect(pathsOf(task.checkpoint.leftOut)).toEqual(["moved"]);
  expect(await task.step("true")).toBeNull();
  await task.deliver();
  expect((await app.git("ls-tree", "-r", BRANCH)).split("\n").slice(2)).toEqual([
    `160000 commit ${old}\tmoved`,
  ]);
});

test.each([
  ["rm -rf lib/.git lib/inner; git add lib; git rm -qf .gitmodules", false],
  ["rm -rf lib/.git lib/inner", false],
  ["rm -rf lib/inner .gitmodules", false],
  ["printf old > lib/file; rm .gitmodules", true],
])("a submodule that leaves the index becomes plain files: %s", async (command, skipsSubmodules) => {
  const { app, options } = await repoWithSubmodules();
  const task = await TestTask.start(app, { ...options, skipsSubmodules });
  expect(await task.step("git rm -q --cached lib")).toBeNull();
  await task.step(command);
  expect(task.checkpoint.leftOut).toEqual([]);
  await task.rebuild();
  expect(await task.step("true")).toBeNull();
  await task.deliver();
  expect(await app.git("show", `${BRANCH}:lib/file`)).toBe("old");
  await task.rewind(task.baseline);
  expect(await task.step("test ! -e lib/file")).toBeNull();
});
