import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { bash, FILES, HAS_REDIS, startScene } from "./scene.ts";

/** The fault itself, and not a wait for anything: long enough for every reconnection and call to give up. */
const OUTAGE_MS = 15_000;
const EDIT = bash("echo more >> notes.txt");
const EDITED = { ...FILES, "notes.txt": "Notes\nmore\n" };

describe.runIf(HAS_REDIS).concurrent("without Redis", () => {
  test("a running task and the next finish, and after an empty restart the same worker takes jobs again", async () => {
    await using scene = await startScene("Redis");
    const readiness = async () => (await fetch(`${scene.api.url}/readyz`)).status;
    const call = scene.hold("call");
    const running = await scene.submit(bash(scene.witness.curl("call")), EDIT);
    await scene.start("worker");
    await call.reached();

    await scene.redis?.stop();
    // A slot that comes free takes the next task in line from Postgres, without a job.
    const next = await scene.submit(EDIT);
    call.release();
    for (const task of [running, next]) expect(await task.delivered()).toEqual(EDITED);
    expect(await readiness()).toBe(503);
    const during = await scene.submit(EDIT);
    await sleep(OUTAGE_MS);

    await scene.redis?.start();
    await during.delivered();
    const after = await scene.submit(EDIT);
    for (const task of [during, after]) {
      expect(await task.delivered()).toEqual(EDITED);
      expect(await task.statuses()).toEqual(["queued", "running", "finished"]);
    }
    expect(await readiness()).toBe(200);
  });

  test("the service starts, saves a task and stops on SIGTERM, and the task runs once Redis is there", async () => {
    await using scene = await startScene("Redis");
    await scene.redis?.stop();
    const parts = await Promise.all([scene.api.restart(), scene.start("worker")]);
    const task = await scene.submit(EDIT);
    for (const part of parts) {
      expect(await part.stop()).toEqual({ code: 0, signal: null });
      expect(part.output()).toContain("cannot reach Redis");
      expect(part.output()).not.toContain("did not stop cleanly");
    }

    // Its job was never stored, and ended with the API that held it.
    await Promise.all(parts.map((part) => part.restart()));
    await scene.redis?.start();
    expect(await task.delivered()).toEqual(EDITED);
  });
});
