import { expect, test } from "vitest";
import { bash, SHORT_LEASE, startScene } from "../processes/scene.ts";
import { startReceiver } from "./support.ts";

test("after kill -9 of a worker, the hook that was under way is logged as interrupted, and still holds", async () => {
  await using scene = await startScene("Postgres");
  const gate = await startReceiver(() =>
    gate.heard.length > 1 ? { decision: "block", reason: "No." } : undefined,
  );
  await scene.client.extensions.createHook({
    name: "Gate",
    event: "PreToolUse",
    kind: "http",
    target: gate.url,
  });
  const task = await scene.submit(bash("touch ran"));
  const victim = await scene.start("worker", SHORT_LEASE);
  await expect.poll(() => gate.heard).toHaveLength(1);
  victim.kill("SIGKILL");

  await scene.start("worker");
  await task.reaches("finished");
  expect((await task.all("hook.finished")).map(({ outcome }) => outcome)).toEqual(["interrupted", "blocked"]);
  expect(await task.outcomes()).toEqual(["denied"]);
});
