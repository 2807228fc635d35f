import { descendantsOf, stillRuns } from "@nightjar/testing/process-tree";
import { describe, expect, test } from "vitest";
import { ASK, BACKENDS, bash, FILES, stalledOnce, startScene, until } from "./scene.ts";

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
