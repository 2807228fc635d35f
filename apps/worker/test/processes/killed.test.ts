import { randomUUID } from "node:crypto";
import { descendantsOf, type LiveProcess, lingerCommand, stillRuns } from "@nightjar/testing/process-tree";
import type { StackProcess } from "@nightjar/testing/stack";
import { beforeAll, describe, expect, test } from "vitest";
import { bash, disksOf, FILES, type Scene, type SceneTask, SHORT_LEASE, startScene, until } from "./scene.ts";

describe("after kill -9 of a worker", () => {
  const mark = randomUUID();
  let scene: Scene;
  let victim: StackProcess;
  let heir: StackProcess;
  let tree: LiveProcess[];
  let tasks: Record<"calling" | "pushing" | "pushed", SceneTask>;

  beforeAll(async () => {
    scene = await startScene("Postgres");
    return () => scene[Symbol.asyncDispose]();
  });

  beforeAll(async () => {
    const { curl } = scene.witness;
    tasks = {
      calling: await scene.submit(
        bash(`mkdir built; touch built/cache; ${lingerCommand(mark)}`),
        bash(...["first", "second", "third"].map((word) => `echo ${word} >> notes.txt; ${curl(word)}`)),
        bash("ls"),
      ),
      pushing: await scene.submit(bash("echo more >> notes.txt")),
      pushed: await scene.submit(bash("echo more >> notes.txt")),
    };
    const holds = ["second", `pushing/${tasks.pushing.branch}`, `pushed/${tasks.pushed.branch}`].map(
      scene.hold,
    );
    victim = await scene.start("worker", SHORT_LEASE);
    for (const { reached } of holds) await reached();
    tree = descendantsOf(victim.pid);
    victim.kill("SIGKILL");

    heir = await scene.start("worker");
    for (const task of Object.values(tasks)) await task.reaches("finished");
    // The dead worker's pushes are still under way, and get their turn only now.
    for (const { release } of holds) release();
    await until(() => !tree.some(stillRuns));
  });

  test("during the second of three calls, none runs twice and the third runs", async () => {
    expect(await tasks.calling.statuses()).toEqual([
      "queued",
      "running",
      "workerLost",
      "running",
      "finished",
    ]);
    expect(await tasks.calling.outcomes()).toEqual(["ok", "ok", "interrupted", "ok", "ok"]);
    expect(["first", "second", "third"].map(scene.witness.count)).toEqual([1, 1, 1]);
    expect(await tasks.calling.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nfirst\nthird\n" });
    expect(scene.model.refusals).toEqual([]);
  });

  test("the model is told of the call, the processes and the ignored files that it lost", () => {
    const results = tasks.calling.told("tool");
    expect(results[2]).toMatch(/interrupted/);
    expect(results[4]?.trim()).toBe("notes.txt");
    expect(tasks.calling.told("user").join()).toMatch(/Background processes, other files that git ignores/);
  });

  test("the worker that took its tasks back warns of each", () => {
    const lines = heir
      .output()
      .split("\n")
      .filter((line) => line.includes('"code":"workerLost"'));
    expect(lines.map((line) => JSON.parse(line))).toEqual(
      expect.arrayContaining(
        Object.values(tasks).map(({ id }) => expect.objectContaining({ level: 40, taskId: id })),
      ),
    );
  });

  test("no process of its sandboxes is left", () => {
    const lingering = tree.filter(({ command }) => command.startsWith(mark));
    expect(lingering.map(stillRuns)).toEqual([false]);
  });

  test.each([
    ["before", "pushing", 2],
    ["after", "pushed", 1],
  ] as const)("just %s the branch moved, the work is on it once", async (_, name, attempts) => {
    const task = tasks[name];
    expect(await task.all("delivery.started")).toHaveLength(2);
    expect(await task.commits()).toEqual((await task.all("delivery.finished")).map(({ commit }) => commit));
    expect(scene.witness.count(`pushing/${task.branch}`)).toBe(attempts);
    expect(scene.witness.count(`pushed/${task.branch}`)).toBe(1);
    expect(await task.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nmore\n" });
  });

  test("its workspaces are reaped once it is started again", async () => {
    expect(await disksOf(victim)).toHaveLength(3);
    await victim.restart({ NIGHTJAR_LEASE_SECONDS: "1", NIGHTJAR_PARK_SECONDS: "0" });
    await expect.poll(() => disksOf(victim)).toEqual([]);
  });
});
