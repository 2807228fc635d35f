import { randomUUID } from "node:crypto";
import { descendantsOf, lingerCommand, processesMarked, stillRuns } from "@nightjar/testing/process-tree";
import { beforeAll, describe, expect, test } from "vitest";
import { BACKENDS, bash, FILES, type Scene, stalledOnce, startScene, until } from "./scene.ts";

const ASK = { ask: ["Bash(tee:*)"] };

describe.each(BACKENDS)("with the queue on %s", (backend) => {
  test("SIGTERM hands tasks over without waiting for their leases, with a cut call's files", async () => {
    await using scene = await startScene(backend);
    const calling = await scene.submit(bash(`echo half >> notes.txt; ${scene.witness.curl("call")}`));
    const streaming = await scene.submit(stalledOnce(bash("echo more >> notes.txt")));
    const call = scene.hold("call");
    const leaving = await scene.start("worker");
    await call.reached();
    await until(() => streaming.requests.length > 0);
    await scene.start("worker");
    const tree = descendantsOf(leaving.pid);

    expect(await leaving.stop()).toEqual({ code: 0, signal: null });
    expect(tree.filter(stillRuns)).toEqual([]);
    expect(await calling.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nhalf\n" });
    expect(await streaming.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nmore\n" });
    for (const task of [calling, streaming])
      expect(await task.statuses()).toEqual(["queued", "running", "queued", "running", "finished"]);
    expect(await calling.outcomes()).toEqual(["interrupted"]);
    expect(scene.witness.count("call")).toBe(1);
  });

  test("an approval leaves the only slot to a second task, and outlives a restart of everything", async () => {
    await using scene = await startScene(backend, {
      allInOne: true,
      repo: ASK,
      env: { NIGHTJAR_CONCURRENCY: "1" },
    });
    const command = `echo approved | tee -a notes.txt; ${scene.witness.curl("call")}`;
    const first = await scene.submit(bash("echo before >> notes.txt", command));
    const second = await scene.submit(bash("echo second >> notes.txt"));
    expect(await second.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nsecond\n" });
    await first.reaches("waiting");

    await scene.api.stop();
    await scene.redis?.stop();
    await scene.redis?.start();
    await scene.api.restart();
    const { items } = await scene.client.listApprovals({ status: "pending" });
    expect(items).toMatchObject([{ taskId: first.id, kind: "tool" }]);
    expect(JSON.stringify(items)).toContain(command);
    expect(scene.witness.count("call")).toBe(0);

    await scene.client.decideApproval(items[0]?.id ?? "", { decision: "allow" });
    expect(await first.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nbefore\napproved\n" });
    expect(scene.witness.count("call")).toBe(1);
  });
});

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
