import { expect, test } from "vitest";
import { bash, FILES, SHORT_LEASE, startScene } from "./scene.ts";

test("after kill -9 of a worker, subagents go on from their own events, and no worktree loses a finished call", async () => {
  await using scene = await startScene("Postgres");
  const { curl, count } = scene.witness;
  const writer = (name: string) =>
    scene.learn(
      bash(`echo 1 > ${name}`),
      bash(`echo lost >> ${name}; ${curl(name)}`),
      bash(`echo 2 >> ${name}`),
    );
  const names = ["left", "right"];
  const calls = names.map((name) => ({
    name: "Agent",
    input: { description: name, prompt: writer(name).prompt, isolation: "worktree" },
  }));
  const task = await scene.submit({ calls });
  const holds = names.map(scene.hold);
  const victim = await scene.start("worker", SHORT_LEASE);
  for (const { reached } of holds) await reached();
  victim.kill("SIGKILL");
  await scene.start("worker");

  expect(await task.delivered()).toEqual({ ...FILES, left: "1\n2\n", right: "1\n2\n" });
  expect(names.map(count)).toEqual([1, 1]);
  expect(await task.all("subagent.started")).toHaveLength(2);
  expect((await task.outcomes()).filter((outcome) => outcome !== "ok")).toEqual([
    "interrupted",
    "interrupted",
  ]);
  expect(scene.model.refusals).toEqual([]);
});
