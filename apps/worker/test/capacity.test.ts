import type { WantedSize } from "@nightjar/protocol";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { fitTogether, keepersOf, reservationFor } from "../src/capacity.ts";
import { ADMIN, DONE, startRig, textsOf } from "./harness.ts";

const NO_SIZE = { cpus: null, memoryMb: null };

test("tasks with no size fill a worker's slots exactly", () => {
  const capacities = fc.record({
    workerCpus: fc.double({ min: 0.1, max: 1024, noNaN: true }),
    workerMemoryMb: fc.integer({ min: 128, max: 2 ** 30 }),
    concurrency: fc.integer({ min: 1, max: 1000 }),
  });
  const property = fc.property(capacities, (capacity) => {
    const fit = (count: number) =>
      fitTogether(Array(count).fill(reservationFor(NO_SIZE, capacity)), capacity);
    expect([fit(capacity.concurrency), fit(capacity.concurrency + 1)]).toEqual([true, false]);
  });
  fc.assert(property, { seed: 1 });
});

test("one worker that is large enough keeps room for each waiting task, the oldest first", () => {
  const workers = [2, 8, 8].map((cpus, at) => ({ id: `w${at}`, cpus, memoryMb: 4096 }));
  const waiting = [16, 8, 4, 4, 1].map((cpus) => ({ cpus, memoryMb: null }));
  expect(keepersOf(waiting, workers)).toEqual([undefined, "w1", "w2", undefined, "w0"]);
});

test.runIf(IS_FULL_RUN)(
  "a task waits for room ahead of later ones, and one that is too large until that changes",
  async () => {
    const first = Promise.withResolvers<void>();
    const rig = await startRig({
      settings: { concurrency: 4, workerCpus: 4, workerMemoryMb: 8192 },
      script: (request) => ({
        ...DONE,
        hold: textsOf(request, "user").join().includes("Hold on") ? first.promise : undefined,
      }),
    });
    async function submitSized(size: Partial<WantedSize>) {
      const repo = await rig.store.repos.create({ name: "sized", url: rig.git.path, ...size });
      const { id } = await rig.store.commands.create({ repoId: repo.id, prompt: "Do the task" }, ADMIN);
      const task = rig.follow(id);
      await expect.poll(async () => (await task.get()).reason).not.toBeNull();
      return task;
    }
    const startOf = async (task: typeof small) =>
      (await task.all("status.changed")).find(({ data }) => data.status === "running")?.at ?? "";
    expect(await rig.store.workers.alive()).toMatchObject([{ cpus: 4, memoryMb: 8192 }]);

    const small = await rig.submit({ prompt: "Hold on" });
    await small.reaches("running");
    const huge = await submitSized({ cpus: 6, memoryMb: 1024 });
    expect((await huge.get()).reason).toEqual({
      code: "tooLarge",
      message: expect.stringMatching(/asks for 6 CPUs and 1024 MB of memory.* have 4 CPUs and 8192 MB/),
    });
    const whole = await submitSized({ memoryMb: 8192 });
    expect(await whole.get()).toMatchObject({ status: "queued", reason: { code: "noRoom" } });
    const later = await rig.submit();
    const lowered = await submitSized({ memoryMb: 9000 });
    const offer = vi.spyOn(rig.store.queue, "offer");
    first.resolve();
    await later.settles("finished");
    expect((await startOf(whole)) >= (await small.settles("finished")).updatedAt).toBe(true);
    expect((await startOf(later)) >= (await whole.settles("finished")).updatedAt).toBe(true);

    await rig.store.repos.update((await lowered.get()).repoId, { memoryMb: 1024 });
    await lowered.settles("finished");
    // No job goes round and round. One may have been on its way.
    expect(offer.mock.calls.filter(([id]) => id === huge.id).length).toBeLessThanOrEqual(1);
    await rig.addWorker("larger", { workerCpus: 8 });
    await huge.settles("finished");
  },
);
