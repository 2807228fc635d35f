import { randomUUID } from "node:crypto";
import { lingerCommand, processesMarked } from "@nightjar/testing/process-tree";
import { beforeAll, describe, expect, test } from "vitest";
import { ASK, bash, FILES, type Scene, stalledOnce, startScene, until } from "./scene.ts";

describe("a cancel", () => {
  let scene: Scene;

  beforeAll(async () => {
    scene = await startScene("Postgres", { repo: ASK });
    await scene.start("worker");
    return () => scene[Symbol.asyncDispose]();
  });

  test.each(["a command", "a model's stream", "a wait for approval"] as const)(
    "during %s ends processes that ignore SIGTERM, and keeps the work",
    async (during) => {
      const mark = randomUUID();
      const { witness, client } = scene;
      const next = {
        "a command": bash(`trap '' TERM; ${witness.curl(mark)}; exec -a ${mark} sleep 600`),
        "a model's stream": stalledOnce({ text: "Done." }),
        "a wait for approval": bash("echo never | tee notes.txt"),
      };
      const task = await scene.submit(
        bash(`echo kept >> notes.txt; trap '' TERM; ${lingerCommand(mark)}`),
        next[during],
      );
      await until(() => task.requests.length === 2 && (during !== "a command" || witness.count(mark) > 0));
      if (during === "a wait for approval") await task.reaches("waiting");
      await until(() => processesMarked(mark).length > 0);

      await client.cancelTask(task.id);
      await task.reaches("cancelled");
      // No worker holds a task that waits, so its status changes first.
      if (during === "a wait for approval") await until(() => processesMarked(mark).length === 0);
      expect(processesMarked(mark)).toEqual([]);
      if (during === "a model's stream") await expect.poll(() => task.requests[1]?.signal.aborted).toBe(true);
      expect(await client.getDiff(task.id)).toContain("+kept");
      expect(await scene.git.branches()).not.toContain(task.branch);

      await client.sendMessage(task.id, { text: "Wrap up" });
      expect(await task.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nkept\n" });
    },
  );
});
