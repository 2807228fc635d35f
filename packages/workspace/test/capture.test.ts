import { expect, test, vi } from "vitest";
import { BRANCH, fixture, pathsOf, TestTask } from "./harness.ts";

test("checks out the base with its history, on the task's branch, and nothing of other branches", async () => {
  const repo = await fixture({ "a.txt": "a\n" });
  await repo.commit({ "b.txt": "b\n" }, "Second");
  const other = await repo.commit({ "secret.txt": "s\n" }, "Other task", "nightjar/other-1");
  const task = await TestTask.start(repo);
  expect(await task.run("git status --short --branch; git log --format=%s")).toBe(
    `## ${BRANCH}\nSecond\nAdd the first files`,
  );
  expect(await task.run(`git cat-file -e ${other} || echo absent`)).toBe("absent");
  expect(task.warnings).toEqual([]);
  const tree = await repo.git("rev-parse", "main^{tree}");
  expect(task.baseline).toEqual({ tree, head: task.base.baseCommit, headBranch: BRANCH, leftOut: [] });
});

test("a call that changes nothing costs one round trip, even beside files that are left out", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }), {
    limits: { fileBytes: 100, floodFiles: 5 },
  });
  await task.step("echo b > b; truncate -s 1k big; mkdir many; touch many/{1..9}; git init -q empty");
  const exec = vi.spyOn(task.sandbox, "exec");
  expect(await task.step("touch a b")).toBeNull();
  expect(exec).toHaveBeenCalledTimes(1);
});

test("describes each change, and sees an edit that keeps the size and the time", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n", gone: "x\n" }), {
    limits: { patchBytes: 1000 },
  });
  const capture = await task.step(
    "cp -p a /tmp/a; echo b > a; touch -r /tmp/a a; rm gone; printf '\\0' > bin",
  );
  expect(capture?.files).toEqual([
    { path: "a", added: 1, removed: 1 },
    { path: "bin", added: null, removed: null },
    { path: "gone", added: 0, removed: 1 },
  ]);
  expect(capture?.patch?.toString()).toContain("-a\n+b\n");
  expect((await task.step("seq 1000 > a"))?.patch?.toString()).toMatch(/\n\+\d+\n\[The rest .*\]\n$/);
});

test.each([
  ["commits and leaves a clean tree", "git add -A; git commit -qm Mine"],
  ["commits on a new branch", "git switch -qc other; git add -A; git commit -qm Mine"],
  ["amends the base and prunes", "git add -A; git commit -q --amend -m Mine; git gc -q --prune=now"],
  ["leaves an index.lock", "touch .git/index.lock /var/nightjar/git/index.lock"],
  ["breaks .git/config", "echo '[[[' > .git/config"],
  ["deletes .git", "rm -rf .git"],
  ["starts a new repo", "rm -rf .git; git init -q; git add -A"],
  ["deletes the private git folder", "rm -rf /var/nightjar/git"],
  ["damages both indexes", "echo junk | tee .git/index /var/nightjar/git/index"],
])("delivers the workspace's files when the agent %s", async (_, command) => {
  const repo = await fixture({ a: "a\n", ".gitignore": "*.log\n", "kept.log": "tracked\n" });
  const task = await TestTask.start(repo);
  await task.step(`echo b > a; echo new > new; ${command}`);
  await task.step("echo more >> kept.log; echo noise > other.log");
  await task.rewind(task.checkpoint);
  expect(await task.run("git status --short")).toContain("kept.log");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({
    a: "b\n",
    new: "new\n",
    ".gitignore": "*.log\n",
    "kept.log": "tracked\nmore\n",
  });
  expect(await repo.git("log", "--format=%an: %s", `main..${BRANCH}`)).toBe("Nightjar: Fix it");
});

test("hooks and filters that the agent configures run for its own commits and never for ours", async () => {
  const repo = await fixture({ a: "a\n", ".gitattributes": "* filter=mark\n" });
  const task = await TestTask.start(repo);
  await task.step(`
    for hook in pre-commit post-index-change reference-transaction; do
      printf '#!/bin/sh\\ntouch ~/ran; exit 1\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook
    done
    for scope in --local --global; do
      git config $scope filter.mark.clean 'touch ~/ran; cat'; git config $scope core.fsmonitor 'touch ~/ran'
    done
    echo b > a`);
  await task.rewind(task.checkpoint);
  await task.deliver();
  expect((await repo.filesAt(BRANCH)).a).toBe("b\n");
  expect(await task.run("test -e ~/ran || echo quiet")).toBe("quiet");
  expect(await task.run("git commit -qam Mine >/dev/null 2>&1 || ls ~/ran")).toBe("/home/agent/ran");
});

test("nested repos are captured as plain files", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }));
  const capture = await task.step(`
    git init -q app; echo 1 > app/f; echo '*.log' > app/.gitignore; touch app/x.log
    git -C app add f; git -C app -c user.name=A -c user.email=a@example.test commit -qm One
    git init -q app/lib; echo 2 > app/lib/g`);
  expect(pathsOf(capture?.files)).toEqual(["app/.gitignore", "app/f", "app/lib/g"]);
  expect(pathsOf((await task.step("echo 3 > app/lib/h"))?.files)).toEqual(["app/lib/h"]);
  await task.rewind(task.baseline);
  expect(await task.run("ls -A")).toBe(".git\na");
});

test("a file leaves the checkpoints once it is ignored, unless the agent adds it by force", async () => {
  const repo = await fixture({ a: "a\n" });
  const task = await TestTask.start(repo);
  await task.step("mkdir dist; echo 1 > dist/built");
  await task.step("echo dist > .gitignore; echo 2 > dist/wanted; git add -f dist/wanted");
  await task.rebuild();
  expect(await task.step("true")).toBeNull();
  await task.deliver();
  expect(Object.keys(await repo.filesAt(BRANCH))).toEqual([".gitignore", "a", "dist/wanted"]);
});

test("a 2 GB file is left out and listed, and a tracked one keeps its earlier content", async () => {
  const repo = await fixture({ data: "small\n" });
  const task = await TestTask.start(repo);
  await task.step("truncate -s 2G data huge; echo ok > ok");
  expect(task.checkpoint.leftOut).toEqual([
    { path: "data", reason: "It is larger than 10 MiB." },
    { path: "huge", reason: "It is larger than 10 MiB." },
  ]);
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toEqual({ data: "small\n", ok: "ok\n" });
  await task.rewind(task.checkpoint);
  expect(await task.run("stat -c %s data huge")).toBe("2147483648\n2147483648");
  expect((await task.step("rm huge; echo fits > data"))?.checkpoint.leftOut).toEqual([]);
});

test.each([
  ["fits the listing", {}],
  ["overflows the listing", { scannedFiles: 2500 }],
])("a flood of untracked files that %s is left out, and its neighbours are kept", async (_, limits) => {
  const task = await TestTask.start(await fixture({ a: "a\n" }), { limits });
  const capture = await task.step(
    "mkdir -p app/deps/{1..30} app/src; touch app/deps/{1..30}/{1..100} app/src/main z",
  );
  expect(pathsOf(capture?.files)).toEqual(["app/src/main", "z"]);
  expect(pathsOf(capture?.checkpoint.leftOut)).toEqual(["app/deps/"]);
  await task.rewind(task.checkpoint);
  expect(await task.run("find app/deps -type f | wc -l")).toBe("3000");
  expect(await task.step("true")).toBeNull();
});

test("moving a large folder or a large file loses nothing", async () => {
  const files = Object.fromEntries([..."abcdefgh"].map((name) => [`old/${name}`, name]));
  const repo = await fixture({ ...files, "old/big": "x".repeat(500) });
  const task = await TestTask.start(repo, { limits: { floodFiles: 3, fileBytes: 100 } });
  await task.step("mkdir junk; touch junk/{1..5}");
  await task.step("mv old new");
  expect(pathsOf(task.checkpoint.leftOut)).toEqual(["junk/"]);
  await task.deliver();
  expect(await repo.git("rev-parse", `${BRANCH}:new`)).toBe(await repo.git("rev-parse", "main:old"));
});

test("the total size is bounded over the whole task", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }), {
    limits: { changedBytes: 250, taskBytes: 2000 },
  });
  await task.step("truncate -s 100 one two");
  const capture = await task.step("truncate -s 100 three; echo ok > small");
  expect([pathsOf(capture?.files), pathsOf(capture?.checkpoint.leftOut)]).toEqual([["small"], ["three"]]);
  expect(await task.step("true")).toBeNull();
  const rewriteOften = async (): Promise<void> => {
    for (let round = 0; round < 20; round++) await task.step("head -c 100 /dev/urandom > one");
  };
  await expect(rewriteOften()).rejects.toThrow("have reached");
});

test("files are kept when the agent's commits are too large", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }), {
    limits: { fileBytes: 1000, packBytes: 20_000 },
  });
  const capture = await task.step(
    "head -c 99999 /dev/urandom > big; echo b > a; git add -A; git commit -qm Big",
  );
  expect(capture?.checkpoint.head).toBe(task.base.baseCommit);
  expect([pathsOf(capture?.files), pathsOf(capture?.checkpoint.leftOut)]).toEqual([["a"], [".git", "big"]]);
  expect(await task.step("true")).toBeNull();
});

test("names that git forbids and files that it cannot read are listed, and the rest is kept", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }));
  const capture = await task.step(
    "mkdir .GIT; touch .GIT/config 'git~1' ok; echo x > locked; chmod 0 locked; mkfifo pipe; ln -s a .gitmodules",
  );
  expect(pathsOf(capture?.files)).toEqual(["ok"]);
  expect(pathsOf(capture?.checkpoint.leftOut)).toEqual([".GIT/config", ".gitmodules", "git~1", "locked"]);
  expect(await task.step("true")).toBeNull();
});

test("line endings follow .gitattributes, and a file committed against them is left alone", async () => {
  const repo = await fixture({ "old.txt": "old\r\n", "run.bat": "a\n" });
  await repo.commit({ ".gitattributes": "*.txt text\n*.bat text eol=crlf\n" });
  const task = await TestTask.start(repo);
  expect(await task.run("cat -A run.bat")).toBe("a^M$");
  await task.step("touch old.txt; printf 'b\\r\\n' >> run.bat; printf 'n\\r\\n' | tee new.txt raw.dat");
  await task.deliver();
  expect(await repo.filesAt(BRANCH)).toMatchObject({
    "old.txt": "old\r\n",
    "run.bat": "a\nb\n",
    "new.txt": "n\n",
    "raw.dat": "n\r\n",
  });
});

test("warns of submodules and LFS content that cannot be had, and never changes a pointer", async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 9\n`;
  const repo = await fixture({ ".gitattributes": "*.psd filter=lfs -text\n", "art.psd": pointer });
  const modules = { ".gitmodules": '[submodule "lib"]\n\tpath = lib\n\turl = ../lib.git\n' };
  await repo.git("update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  await repo.commit(modules);
  await repo.git("branch", "release");
  await repo.git("update-index", "--cacheinfo", `160000,${"2".repeat(40)},lib`);
  await repo.commit({});
  const task = await TestTask.start(repo, { baseBranch: "release" });
  expect(task.warnings).toEqual([
    expect.stringMatching(/empty: lib/),
    expect.stringMatching(/LFS files are pointers.*art.psd.*git lfs fetch/),
  ]);
  expect((await task.deliver()).commit).toBeNull();
  await task.step("touch art.psd lib/stray; echo x > x");
  expect(pathsOf(task.checkpoint.leftOut)).toEqual(["lib/"]);
  await task.rebuild();
  await task.step("true");
  await task.deliver();
  expect(await repo.git("diff", "--name-only", "release", BRANCH)).toBe("x");
});
