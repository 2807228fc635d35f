import { tookTask } from "@nightjar/testing/deployment";
import type { StackProcess } from "@nightjar/testing/stack";
import { expect, test } from "vitest";
import { bash, FILES, startScene, until } from "./scene.ts";

async function beginDrain(worker: StackProcess): Promise<void> {
  worker.kill("SIGTERM");
  await until(() => worker.output().includes('"msg":"draining"'));
}

test("a drain lets a reply and a subagent's call end, and begins nothing more", async () => {
  await using scene = await startScene("Postgres");
  const { curl, count } = scene.witness;
  const reply = Promise.withResolvers<void>();
  const replying = await scene.submit({ ...bash(`echo 1 > new; ${curl("after")}`), hold: reply.promise });
  const { prompt } = scene.learn(
    bash(`${curl("call")}; echo 1 > new`),
    bash(`echo 2 >> new; ${curl("after")}`),
  );
  const delegating = await scene.submit({
    calls: [{ name: "Agent", input: { description: "Write", prompt } }],
  });
  const call = scene.hold("call");
  const leaving = await scene.start("worker", { NIGHTJAR_DRAIN_SECONDS: "3600" });
  await call.reached();
  await until(() => replying.requests.length > 0);

  await beginDrain(leaving);
  const late = await scene.submit();
  const slots = async () => (await scene.client.system()).workers.map(({ concurrency }) => concurrency);
  await expect.poll(slots).toEqual([2]);
  call.release();
  reply.resolve();
  expect(await leaving.exited).toEqual({ code: 0, signal: null });
  expect(tookTask(leaving, late.id)).toBe(false);
  expect(count("after")).toBe(0);

  await scene.start("worker");
  expect(await replying.delivered()).toEqual({ ...FILES, new: "1\n" });
  expect(replying.requests).toHaveLength(2);
  expect(await delegating.delivered()).toEqual({ ...FILES, new: "1\n2\n" });
  expect(await delegating.outcomes()).toEqual(["ok", "ok", "ok"]);
  await late.reaches("finished");
});

test("a call that outlasts the drain is interrupted, with its files kept", async () => {
  await using scene = await startScene("Postgres");
  const task = await scene.submit(bash(`echo half >> notes.txt; ${scene.witness.curl("call")}`));
  const call = scene.hold("call");
  const leaving = await scene.start("worker", { NIGHTJAR_DRAIN_SECONDS: "0.2" });
  await call.reached();

  expect(await leaving.stop()).toEqual({ code: 0, signal: null });
  expect(leaving.output()).toContain("NIGHTJAR_DRAIN_SECONDS ran out");
  await scene.start("worker");
  expect(await task.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nhalf\n" });
  expect(await task.outcomes()).toEqual(["interrupted"]);
});
