import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { denying, fixture, LINES, pathsOf, TestTask, temporaryFolder } from "./harness.ts";

const FILES = {
  ".gitignore": "*.log\nbuild/\nlogs/*\n!logs/keep\n",
  "a.txt": LINES,
  "a/b/c.txt": LINES,
  "a-b": "x",
  "src/one.js": "one\n",
  "src/two.js": "two\n",
  "win/.gitattributes": "* text=auto\n",
  "win/file": "unix\n",
  ".env": "KEY=hidden\n",
};

/** Its watch has begun. */
async function watchedTask(options?: Parameters<typeof TestTask.start>[1]) {
  const task = await TestTask.start(await fixture(FILES), { setup: "mkdir build logs empty", ...options });
  await task.noticedStep("true");
  return task;
}

async function scansIn(task: TestTask, command: string) {
  const exec = vi.spyOn(task.sandbox, "exec");
  const capture = await task.noticedStep(command);
  const scans = exec.mock.calls.filter(([{ argv }]) => argv[4] === "scan").length;
  exec.mockRestore();
  return { capture, scans };
}

describe("a checkpoint from the watch", () => {
  test("needs no scan for a call that changes nothing, or a few text files", async () => {
    const task = await watchedTask();
    for (const command of ["echo hi", "touch a.txt", "echo 1 >build/out", "echo 1 >a.log", "touch t; rm t"])
      expect(await scansIn(task, command), command).toEqual({ capture: null, scans: 0 });

    const { capture, scans } = await scansIn(
      task,
      "sed -i s/5/five/ a/b/c.txt; printf new >src/new.js; : >a-b",
    );
    expect(scans).toBe(0);
    expect(capture?.files).toEqual([
      { path: "a-b", added: 0, removed: 1 },
      { path: "a/b/c.txt", added: 1, removed: 1 },
      { path: "src/new.js", added: 1, removed: 0 },
    ]);
    const byGit = await task.run("git add -A; git diff --cached --abbrev=7");
    expect(capture?.patch?.toString().trim()).toBe(byGit);
    expect(capture?.checkpoint.tree).toBe(await task.run("git write-tree"));
  });

  test("survives two files changing places, and a change that is undone", async () => {
    const task = await watchedTask();
    const swap = "echo two >src/one.js; echo one >src/two.js";
    for (const command of [swap, "echo one >src/one.js; echo two >src/two.js", swap])
      expect((await scansIn(task, command)).scans).toBe(0);
    await task.rebuild();
    expect(await task.run("cat src/one.js src/two.js")).toBe("two\none");
  });

  test("follows a file that was added by force, and a folder that is no longer ignored", async () => {
    const task = await watchedTask({ setup: "mkdir -p build/deep; echo 1 >build/deep/f; echo 1 >build/g" });
    await task.noticedStep("git add --force build/g");
    expect(pathsOf((await task.noticedStep("echo 2 >build/g"))?.files)).toEqual(["build/g"]);
    await task.noticedStep("sed -i /build/d .gitignore");
    expect(pathsOf((await task.noticedStep("echo 2 >build/deep/f"))?.files)).toEqual(["build/deep/f"]);
  });

  test("takes an ignored file that git tracks when it is written again, in any folder", async () => {
    const task = await watchedTask();
    await task.noticedStep("echo 1 >kept.log; echo 1 >build/kept; git add --force kept.log build/kept");
    await task.noticedStep("rm kept.log build/kept; touch .gitignore");
    await task.noticedStep("mkdir another");
    expect(pathsOf((await task.noticedStep("echo 2 | tee kept.log other.log"))?.files)).toEqual(["kept.log"]);
    expect(pathsOf((await task.noticedStep("echo 2 >build/kept"))?.files)).toEqual(["build/kept"]);
  });

  test("writes the modes of an old repo's trees as git does", async () => {
    const repo = await fixture({ old: "old\n" });
    const blob = Buffer.from(await repo.git("rev-parse", "HEAD:old"), "hex");
    const file = join(await temporaryFolder(), "tree");
    await writeFile(file, Buffer.concat([Buffer.from("100664 old\0"), blob]));
    const tree = await repo.git("hash-object", "-w", "--literally", "-t", "tree", file);
    await repo.git("update-ref", "HEAD", await repo.git("commit-tree", "-m", "Old", tree));
    const task = await TestTask.start(repo);
    await task.noticedStep("true");
    const { capture, scans } = await scansIn(task, "echo new >new");
    expect([scans, capture?.checkpoint.tree]).toEqual([0, await task.run("git add -A; git write-tree")]);
  });

  test("scans once the files that it has changed could pass the task's totals", async () => {
    const names = Array.from({ length: 17 }, (_, index) => `file${index}`);
    const content = `${"x".repeat(999)}\n`.repeat(250);
    const task = await TestTask.start(
      await fixture(Object.fromEntries(names.map((name) => [name, content]))),
    );
    await task.noticedStep("true");
    const scanned: string[] = [];
    for (const name of ["file0", ...names])
      if ((await scansIn(task, `echo more >>${name}`)).scans > 0) scanned.push(name);
    expect(scanned).toEqual(["file16"]);
  });

  test("leaves no process behind its sandbox", async () => {
    const processes = () => process.getActiveResourcesInfo().filter((name) => name === "ProcessWrap");
    const task = await watchedTask();
    await task.noticedStep("echo more >>a.txt");
    await task.sandbox.stop();
    await expect.poll(processes, { timeout: 10_000 }).toEqual([]);
  });

  test("loses nothing among more events than the kernel queues", async () => {
    const task = await watchedTask();
    const flood = "exec 3>a.log 4>b.log; for i in {1..10000}; do echo >&3; echo >&4; done";
    // The guest is stopped meanwhile, so the last write finds the queue full.
    const capture = await task.noticedStep(
      `kill -STOP $PPID; ${flood}; echo last >src/one.js; kill -CONT $PPID`,
    );
    expect(pathsOf(capture?.files)).toEqual(["src/one.js"]);
  });

  test("misses a write through a link from elsewhere, which the next scan finds", async () => {
    const task = await watchedTask();
    expect(await task.noticedStep("ln a.txt build/link; echo more >>build/link")).toBeNull();
    expect(pathsOf((await task.step("true"))?.files)).toEqual(["a.txt"]);
  });

  test("is what a scan would take, whatever the calls do, and can be rebuilt from its packs", async () => {
    const path = fc.constantFrom(
      ...["a.txt", "a/b/c.txt", "a/b/new", "a-b", "a.b", "src/one.js", "src/two.js", "win/file", "x.log"],
      ...["logs/keep", "logs/x", "build/out", "empty/f", "fresh/f", "src/sp ace", ".env", "src"],
    );
    const content = fc.constantFrom(
      "",
      "one\\n",
      "no end",
      "crlf\\r\\n",
      "nul\\0",
      "\\xff\\n",
      "1\\n2\\n3\\n",
    );
    const action = fc.oneof(
      {
        weight: 8,
        arbitrary: fc
          .tuple(content, fc.constantFrom(">", ">>"), path)
          .map(([c, how, p]) => `printf '${c}' ${how}'${p}'`),
      },
      path.map((p) => `rm -r '${p}'`),
      fc
        .tuple(fc.constantFrom("mv", "cp", "ln", "ln -s"), path, path)
        .map(([how, a, b]) => `${how} '${a}' '${b}'`),
      path.map((p) => `chmod +x '${p}'`),
      fc.constantFrom("mkdir -p fresh src", "git commit -qam work", "git switch -c other", "git stash -q"),
    );
    const calls = await fc.sample(fc.array(action, { minLength: 1, maxLength: 2 }), {
      seed: 7,
      numRuns: IS_FULL_RUN ? 120 : 20,
    });
    const task = await watchedTask({ policy: denying({ read: /^\.env$/ }) });
    let unscanned = 0;
    for (const call of calls) {
      const command = call.map((each) => `${each} || true`).join("; ");
      const { capture, scans } = await scansIn(task, command);
      if (capture && scans === 0) unscanned++;
      expect(await task.step("true"), command).toBeNull();
      // While a file is left out, every change is scanned.
      if (task.checkpoint.leftOut.length > 0) await task.noticedStep("rm -rf .env");
    }
    expect(unscanned).toBeGreaterThanOrEqual(3);
    const { tree } = task.checkpoint;
    await task.rebuild();
    expect(await task.step("true")).toBeNull();
    expect(task.checkpoint.tree).toBe(tree);
  });

  test("counts towards the task's limit", async () => {
    const task = await watchedTask({ limits: { taskBytes: 2000 } });
    await expect(task.noticedStep("head -c 3000 /dev/urandom | base64 >a.txt")).rejects.toThrow(
      "have reached",
    );
  });
});
