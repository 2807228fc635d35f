import { expect, onTestFinished, test, vi } from "vitest";
import { startRig, steps, write } from "./harness.ts";

test("a worker whose consumer looks healthy and takes no jobs replaces it", async () => {
  const rig = await startRig({ script: steps(write("a.txt", "1")) });
  await rig.worker.stop();
  const deaf = { close: vi.fn(async () => {}) };
  const consume = vi.spyOn(rig.store.queue, "consume").mockReturnValueOnce(deaf);
  onTestFinished(() => consume.mockRestore());
  await rig.addWorker();

  const task = await rig.submit();
  expect(await task.delivered()).toMatchObject({ "a.txt": "1" });
  expect(deaf.close).toHaveBeenCalledOnce();
});
