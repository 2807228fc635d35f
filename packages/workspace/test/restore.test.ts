import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, test } from "vitest";
import { BRANCH, fixture, pathsOf, TestTask } from "./harness.ts";

const DESCRIBE = String.raw`
  find . -name .git -prune -o ! -type d -printf '%p %y %l ' \( -type f -executable -printf x -o -true \) -printf '\0' | sort -z | base64
  find . -name .git -prune -o -type f -print0 | sort -z | xargs -0 cat | sha256sum
  git log --format='%H %s'; git branch --show-current`;

test("odd names, links, modes and binary files survive a rebuild, the diff and the delivery", async () => {
  const repo = await fixture({
    "was-file": "f\n",
    "was-folder/x": "x\n",
    "now-link/y": "y\n",
    script: "s\n",
  });
  const task = await TestTask.start(repo);
  await task.step(String.raw`
    for name in - --help 'a b' $'line\nbreak' $'tab\t' '"q"' 'b\s' '*' ':(top)x' 'é☃' $'latin\xe9'; do
      echo "$name" > "./$name"
    done
    head -c 5000 /dev/urandom > binary; chmod +x script; ln -s /etc/passwd outside; ln -s nowhere dangling
    rm -r was-file was-folder; mkdir was-file; echo in > was-file/inner; echo out > was-folder
    mv now-link target; ln -s target now-link`);
  expect(task.checkpoint.leftOut).toEqual([]);
  const before = await task.run(DESCRIBE);
  await task.rebuild();
  expect(await task.run(DESCRIBE)).toBe(before);
  expect(await task.step("true")).toBeNull();

  await task.deliver();
  const patchFile = join(task.folder, "task.diff");
  await writeFile(patchFile, await task.git.diff(task.baseline, task.checkpoint));
  await repo.git("apply", "--cached", patchFile);
  expect(await repo.git("write-tree")).toBe(await repo.git("rev-parse", `${BRANCH}^{tree}`));
  expect(await repo.git("write-tree")).toBe(task.checkpoint.tree);
});

test("a rebuild after setup ran again has the agent's commits, and what setup installed", async () => {
  const repo = await fixture({ a: "a\n", lock: "0\n", ".gitignore": "deps\n" });
  const setup =
    "mkdir deps empty; touch deps/lib made-$RANDOM$RANDOM; date +%N > lock; git config my.setting on";
  const task = await TestTask.start(repo, { setup });
  await task.step("git switch -qc work; echo b > a; git commit -qm One a");
  await task.step(
    "git commit -q --amend -m Two; git reflog expire --expire=now --all; git gc -q --prune=now",
  );
  await task.step("echo c > c; git add c; git commit -qm Three; echo dirty > a");
  const before = await task.run(DESCRIBE);
  await task.rebuild();
  expect(await task.run(DESCRIBE)).toBe(before);
  expect(await task.run("ls -d empty; git config my.setting; git fsck --no-dangling")).toBe("empty\non");
  expect(await task.step("true")).toBeNull();
});

test("rewinds backwards and forwards, out of a merge, and goes on from there", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n", ".gitignore": "*.log\n" }));
  await task.step("echo one > a; git commit -qam One; touch kept.log");
  const [early, earlyState] = [task.checkpoint, await task.run(DESCRIBE)];
  await task.step(
    "git checkout -q --detach HEAD~; mkdir -p d/e; echo f > d/e/f; echo two > a; git commit -qam Two",
  );
  const [late, lateState] = [task.checkpoint, await task.run(DESCRIBE)];
  expect(late.headBranch).toBeNull();
  expect((await task.step(`git merge ${BRANCH} || true`))?.patch?.toString()).toContain("+<<<<<<<");

  await task.run(
    "mkdir stray; echo secret > stray/.gitignore; touch stray/secret .git/index.lock .git/HEAD.lock",
  );
  await task.rewind(early);
  expect(await task.run(DESCRIBE)).toBe(earlyState);
  expect(await task.run("git status --short; ls; test ! -e .git/MERGE_HEAD")).toBe("a\nkept.log");
  expect(pathsOf((await task.step("echo n > n"))?.files)).toEqual(["n"]);

  await task.moveToNewWorker();
  await task.rewind(late);
  expect(await task.run(DESCRIBE)).toBe(lateState);
  expect(await task.step("true")).toBeNull();
});

test.runIf(IS_FULL_RUN)(
  "a long task's packs are small, joined on disk, and harmless to add twice",
  async () => {
    const task = await TestTask.start(await fixture({ a: "a\n" }));
    await task.step("head -c 50000 /dev/urandom | base64 > notes");
    for (let step = 0; step < 17; step++) await task.step(`echo ${step} >> notes`);
    expect(task.packs.at(-1)?.length).toBeLessThan(1000);
    expect((await readdir(join(task.folder, "task/objects/pack"))).length).toBeLessThan(10);
    for (const pack of task.packs) await task.git.addPack(pack);
    const last = task.checkpoint;
    await task.rewind(task.baseline);
    await task.rewind(last);
    expect(await task.run("tail -n 1 notes")).toBe("16");
  },
);

test("refuses to restore a checkpoint whose pack was not added, and leaves the workspace alone", async () => {
  const task = await TestTask.start(await fixture({ a: "a\n" }));
  await task.step("echo b > a");
  task.packs.length = 0;
  await task.moveToNewWorker();
  await expect(task.rewind(task.checkpoint)).rejects.toMatchObject({ code: "checkpoint" });
  expect(await task.run("cat a")).toBe("b");
});
