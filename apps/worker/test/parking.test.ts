import { readdirSync, writeFileSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, onTestFinished, test, vi } from "vitest";
import { ADMIN, bash, call, DONE, startRig, steps, textsOf, write } from "./harness.ts";

const ASK_FIRST = { settings: { permissions: { ask: ["Bash(touch approved)"] } } };
const IGNORING = { ".gitignore": "cache\n" };
const BEFORE_WAIT = bash(
  "echo kept > a.txt; git add a.txt; git commit -qm Mine; echo x > cache; echo loose > b.txt",
);
const AFTER_WAIT = bash("{ git log -1 --format=%s; cat cache || echo gone; } > seen.txt 2>/dev/null");

test("with one slot, a second task finishes while the first waits", async () => {
  const rig = await startRig({
    settings: { concurrency: 1 },
    repo: ASK_FIRST,
    script: (request) =>
      textsOf(request, "user").includes("First") ? steps(bash("touch approved"))(request) : DONE,
  });
  const first = await rig.submit({ prompt: "First" });
  await first.approval();
  await (await rig.submit({ prompt: "Second" })).settles("finished");
  await first.decide();
  expect(await first.delivered()).toHaveProperty("approved");
});

test("a short wait keeps background processes, and tells the model of no loss", async () => {
  const rig = await startRig({
    repo: ASK_FIRST,
    script: steps(
      call("Bash", { command: "sleep 600", run_in_background: true }),
      bash("touch approved"),
      bash("ps -eo args"),
    ),
  });
  const task = await rig.submit();
  await task.decide();
  await task.settles("finished");
  expect(textsOf(rig.model.requests.at(-1), "tool").at(-1)).toMatch(/^sleep 600/m);
  expect(await task.all("sandbox.started")).toHaveLength(1);
});

test("after a restart the disk is used again, with its ignored files and without another setup", async () => {
  const rig = await startRig({
    files: IGNORING,
    repo: { ...ASK_FIRST, setup: "true" },
    script: steps(BEFORE_WAIT, bash("touch approved"), AFTER_WAIT),
  });
  const task = await rig.submit();
  await task.approval();
  await rig.worker.stop();
  await rig.addWorker();
  await task.decide();
  expect(await task.delivered()).toMatchObject({ "seen.txt": "Mine\nx\n" });
  expect(await task.all("setup.started")).toHaveLength(1);
  expect(textsOf(rig.model.requests.at(-1), "user").at(-1)).toContain("background processes");
  expect((await task.all("context.added")).map(({ data }) => data.kind)).toEqual(["briefing", "restart"]);
});

test("a follow-up counts as a loss only when a background command was ended", async () => {
  const rig = await startRig({
    script: steps(call("Bash", { command: "sleep 600", run_in_background: true })),
  });
  const task = await rig.submit();
  for (const text of ["More", "Yet more"]) {
    await task.settles("finished");
    await task.say(text);
  }
  await task.settles("finished");
  expect((await task.all("context.added")).map(({ data }) => data.kind)).toEqual([
    "briefing",
    "loss",
    "restart",
  ]);
});

test("another worker rebuilds the workspace from the log, with the agent's commits, and says what was lost", async () => {
  const rig = await startRig({
    files: IGNORING,
    repo: ASK_FIRST,
    script: steps(BEFORE_WAIT, bash("touch approved"), AFTER_WAIT),
  });
  const task = await rig.submit();
  await task.approval();
  await rig.worker.stop();
  await rig.addWorker("elsewhere");
  await task.decide();
  expect(await task.delivered()).toMatchObject({
    "a.txt": "kept\n",
    "b.txt": "loose\n",
    "seen.txt": "Mine\ngone\n",
  });
  expect(textsOf(rig.model.requests.at(-1), "user").at(-1)).toContain("files that git ignores");
});

test("a worker that stops hands its task over, and the call it cut short is not run again", async () => {
  const rig = await startRig({ script: steps(bash("echo ran >> count.txt; echo going; sleep 600")) });
  const printed = Promise.withResolvers();
  rig.store.feed.on("live", ({ text }) => text.includes("going") && printed.resolve(null));
  const task = await rig.submit();
  await printed.promise;
  await rig.worker.stop();
  expect((await task.get()).status).toBe("queued");
  await rig.addWorker("elsewhere");
  expect(await task.delivered()).toMatchObject({ "count.txt": "ran\n" });
  expect((await task.all("tool.finished")).map(({ data }) => data.outcome)).toEqual(["interrupted"]);
});

test("a command that kills its own sandbox costs that call and no more", async () => {
  const rig = await startRig({
    script: steps(
      write("before.txt", "1"),
      bash("touch during.txt; kill -9 -1 $PPID; sleep 600"),
      write("after.txt", "2"),
    ),
  });
  const task = await rig.submit();
  expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "before.txt": "1", "after.txt": "2" });
  expect((await task.all("tool.finished")).map(({ data }) => data.outcome)).toEqual([
    "ok",
    "interrupted",
    "ok",
  ]);
});

test("changes after the last call that cannot be stored are said to be lost, and the rest is delivered", async () => {
  const rig: Awaited<ReturnType<typeof startRig>> = await startRig({
    script: steps(write("a.txt", "1"), () => {
      const disks = join(rig.folder, "data/sandboxes/disks");
      // Git refuses to take in a .gitattributes with so long a line.
      writeFileSync(join(disks, String(readdirSync(disks)), "workspace/.gitattributes"), "x".repeat(3000));
      return DONE;
    }),
  });
  const task = await rig.submit();
  expect(await task.delivered()).toEqual({ "README.md": "Hello\n", "a.txt": "1" });
  expect((await task.all("notice")).map(({ data }) => data.message)).toEqual([
    expect.stringMatching(/is lost.*gitattributes/s),
  ]);
});

test.runIf(IS_FULL_RUN)(
  "a task past its disk limit waits, and goes on from its checkpoint without the ignored files",
  async () => {
    // The sandbox sees it read-only, inside its own /tmp.
    const toolchain = await mkdtemp("/tmp/nightjar [tools] ");
    await chmod(toolchain, 0o755);
    await writeFile(join(toolchain, "compiler"), Buffer.alloc(30 * 2 ** 20, 1));
    vi.stubEnv("PATH", [process.env.PATH, toolchain].join(delimiter));
    onTestFinished(async () => {
      vi.unstubAllEnvs();
      await rm(toolchain, { recursive: true });
    });
    const rig = await startRig({
      files: IGNORING,
      settings: { taskDiskMb: 20 },
      script: steps(bash(`ls "${toolchain}" > a.txt`), bash("head -c 25M /dev/urandom > cache; sleep 600")),
    });
    const task = await rig.submit();
    expect((await task.settles("waiting", "diskLimit")).reason?.message).toMatch(
      /took 2\d MB.*NIGHTJAR_TASK_DISK_MB/,
    );
    await rig.store.commands.retry(task.id, ADMIN);
    expect(await task.delivered()).toMatchObject({ "a.txt": "compiler\n" });
    expect(textsOf(rig.model.requests.at(-1), "user").join()).toMatch(
      /took 2\d MB and the disk limit was 20 MB/,
    );
    expect(rig.warnings).toMatchObject([
      { taskId: task.id, code: "diskLimit", cause: expect.stringContaining("allows 20") },
    ]);
  },
);

test("a push that fails makes the task wait, and is retried by itself without a second commit", async () => {
  const locked = Promise.withResolvers<typeof DONE>();
  const rig = await startRig({ script: steps(write("a.txt", "1"), () => locked.promise) });
  const task = await rig.submit();
  const lock = join(rig.git.path, ".git/refs/heads", `${(await task.get()).branch}.lock`);
  await mkdir(dirname(lock), { recursive: true });
  await writeFile(lock, "");
  locked.resolve(DONE);
  await task.logs("delivery.failed");
  await expect.poll(() => task.diff()).toContain("a.txt");
  await rm(lock);
  await task.reaches("finished");
  expect(await rig.git.git("rev-list", "--count", `main..${(await task.get()).branch}`)).toBe("1");
  const cause = (await task.all("delivery.failed"))[0]?.data.message;
  expect(rig.warnings[0]).toMatchObject({ taskId: task.id, code: "delivery", cause });
});

test("a task whose base was force-pushed away says so, and its diff stays", async () => {
  const rig = await startRig({
    repo: ASK_FIRST,
    script: steps(write("a.txt", "kept"), bash("touch approved")),
  });
  const task = await rig.submit();
  await task.approval();
  await rig.worker.stop();
  await rig.git.git("commit", "--amend", "--message", "Rewritten");
  await rig.git.git("reflog", "expire", "--expire=now", "--all");
  await rig.git.git("gc", "--prune=now");
  await rig.addWorker("elsewhere");
  await task.decide();
  await task.settles("failed", "baseGone");
  expect(await task.diff()).toContain("+kept");
});

test("past their retention, workspaces and then tasks are removed", async () => {
  const rig = await startRig({
    settings: { workspaceRetentionDays: 0 },
    script: steps(write("a.txt", "1"), DONE, write("b.txt", "2")),
  });
  const task = await rig.submit();
  await task.settles("finished");
  const cached = async () => [
    ...(await readdir(join(rig.folder, "data/idle-disks"))),
    ...(await readdir(join(rig.folder, "data/tasks"))),
  ];
  await rig.worker.stop();
  expect(await cached()).toHaveLength(2);
  await rig.addWorker();
  await expect.poll(cached).toEqual([]);

  await task.say("More");
  expect(await task.delivered()).toMatchObject({ "a.txt": "1", "b.txt": "2" });
  await expect
    .poll(() => rig.store.reconciler.deleteEndedTasks(0).then(() => rig.store.tasks.getMany([task.id])))
    .toEqual([]);
});
