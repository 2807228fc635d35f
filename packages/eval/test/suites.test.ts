import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DEFAULT_TASK_LIMITS, NO_USAGE, type TaskEvent } from "@nightjar/protocol";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { gitLine } from "@nightjar/workspace/git";
import { afterAll, expect, test } from "vitest";
import { judgeStop } from "../src/attempt.ts";
import { prepareExam } from "../src/exam.ts";
import { candidatesIn } from "../src/history.ts";
import { type Attempt, openSlots, RunFolder } from "../src/run-folder.ts";
import { readablePath, Scratch } from "../src/scratch.ts";
import { readSuite, selectTasks } from "../src/suite.ts";

const TASK = "prompt: Fix it\nhiddenChecks: [make]\nfiles: {a.c: old}\nsolution: {a.c: new}\n";
const parent = await mkdtemp(join(tmpdir(), "nightjar-suites-"));
afterAll(() => rm(parent, { recursive: true }));

async function suiteWith(task: string): Promise<string> {
  const folder = await mkdtemp(join(parent, "suite-"));
  await mkdir(join(folder, "tasks"));
  await writeFile(join(folder, "suite.yaml"), "");
  await writeFile(join(folder, "tasks/one.yaml"), task);
  return folder;
}

test("our suite has two halves of ten, alike in difficulty and each in three languages", async () => {
  const suite = await readSuite(join(import.meta.dirname, "../../../evals"));
  expect(suite.tasks).toHaveLength(20);
  for (const half of ["tuning", "held-out"]) {
    const countOf = (tag: string): number => selectTasks(suite, [], [half, tag]).length;
    expect(["trivial", "easy", "medium", "hard"].map(countOf)).toEqual([3, 3, 2, 2]);
    expect(["python", "javascript", "c"].map(countOf).sort()).toEqual([3, 3, 4]);
  }
  expect(() => selectTasks(suite, ["nope"], [])).toThrow('no task "nope"');
  expect(() => selectTasks(suite, [], ["nope"])).toThrow("The suite's tags: c, easy");
});

test("a task saved with a BOM and CRLF is the same task", async () => {
  const text = `${TASK}hidden:\n  test.c: |\n    one\n    two\n`;
  const saved = await readSuite(await suiteWith(`\uFEFF${text.replaceAll("\n", "\r\n")}`));
  expect(saved.tasks).toEqual((await readSuite(await suiteWith(text))).tasks);
});

test.each([
  ["prompt: [", /Cannot read .*one\.yaml/],
  [`${TASK}hiden: {}`, /one\.yaml is not valid:\n.*"hiden"/],
  [`${TASK}hidden: {../x: y}`, /must be a path inside the repo/],
  [`${TASK}hidden: {.git/config: y}`, /must be a path inside the repo/],
  [TASK.replace("[make]", "[]"), /has no hiddenChecks/],
  [TASK.replace(/solution.*/, ""), /needs either/],
  [`prompt: x\nhiddenChecks: [make]\ncommit: ${"a".repeat(40)}`, /has no history/],
])("refuses the task %j", async (task, message) => {
  await expect(readSuite(await suiteWith(task))).rejects.toThrow(message);
});

test("a task from history starts with no later object, and is marked with its own tests", async () => {
  const repo = await createRepo({ "café.py": "old", "tests/a.py": "old test" }, { parent });
  const commit = await repo.commit(
    { "café.py": "new", "tests/b.py": "new test" },
    "Mend it\n\nBecause.\n\nSigned-off-by: Admin <admin@example.test>",
  );
  await repo.commit({ "café.py": "newer" }, "Only code");
  await repo.commit({ "tests/b.py": "newer test", "README.md": "Words" }, "Only tests and prose");
  const candidates = await Array.fromAsync(candidatesIn({ history: repo.path, repo: {}, maxCommits: 9 }));
  const prompt = "Make the change that this describes:\n\nMend it\n\nBecause.";
  expect(candidates).toEqual([{ id: commit.slice(0, 12), commit, prompt }]);

  await using scratch = await Scratch.open(repo.path);
  const exam = await prepareExam(
    { id: "t", commit, prompt, tags: [], repo: {}, hiddenChecks: ["true"] },
    scratch,
  );
  const gitDir = await scratch.publish(exam.startCommit);
  const objects = await gitLine(["cat-file", "--batch-all-objects", "--batch"], { gitDir });
  expect(objects).toContain("old test");
  expect(objects).not.toMatch(/new|Mend|parent/);

  const work = {
    "café.py": "mine",
    "tests/a.py": "weakened",
    "tests/c.py": "mine",
    "conftest.py": "skip all",
  };
  const marked = exam.withHiddenFiles(await scratch.treeOf(work));
  expect(marked).toEqual(
    await scratch.treeOf({ "café.py": "mine", "tests/a.py": "old test", "tests/b.py": "new test" }),
  );
  expect([...(await scratch.treeAt(await scratch.commit(marked))).keys()].map(readablePath)).toContain(
    "café.py",
  );
});

test.each([
  ["maxSteps", undefined, "failed"],
  ["repeating", undefined, "failed"],
  ["model", "unusableReply", "failed"],
  ["model", "auth", "error"],
  ["modelUnavailable", "unavailable", "error"],
  ["setup", undefined, "error"],
  ["aLaterCode", undefined, "error"],
])("a stop for %s (%s) is %s", (code, kind, outcome) => {
  const events = kind ? [{ type: "model.failed", data: { kind } } as TaskEvent] : [];
  expect(judgeStop({ reason: { code, message: "" }, events }).outcome).toBe(outcome);
});

test("a resumed run lacks only what was not made or met an error, and keeps to its plan", async () => {
  const plan = {
    version: "1",
    models: ["a/b"],
    tasks: { x: "1", y: "2" },
    limits: DEFAULT_TASK_LIMITS,
    instructions: "",
    repeats: 1,
  };
  const path = join(parent, "run");
  const folder = await RunFolder.create(path, plan);
  const rest = {
    model: "a/b",
    repeat: 1,
    cause: null,
    detail: "",
    verdict: null,
    steps: 1,
    promptHash: null,
  };
  const add = (task: string, outcome: Attempt["outcome"]): Promise<void> =>
    folder.add(
      { ...rest, task, outcome, usage: NO_USAGE },
      { task: null, events: [], diff: "", hiddenChecks: [] },
    );
  await Promise.all([add("x", "failed"), add("y", "error")]);

  const { run } = await RunFolder.resume(path, { ...plan, repeats: 2 });
  expect(openSlots(run).map(({ task, repeat }) => task + repeat)).toEqual(["y1", "x2", "y2"]);
  await expect(RunFolder.create(path, plan)).rejects.toThrow("already holds a run");
  await expect(RunFolder.resume(path, { ...plan, tasks: { x: "1", y: "3" } })).rejects.toThrow(
    "differs in its tasks",
  );
});
