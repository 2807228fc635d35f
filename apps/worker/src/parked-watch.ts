import { hasEnded } from "@nightjar/protocol";
import type { LogNotice } from "@nightjar/store";
import { taskOfDisk } from "./disks.ts";
import type { Services } from "./services.ts";

/** Stops the parked sandboxes that no task will come back to: it was cancelled, or went on in another. */
export async function stopAbandonedSandboxes({ store, disks }: Services, taskId?: string): Promise<void> {
  for (const diskId of disks.parkedIds) {
    const id = taskOfDisk(diskId);
    if (taskId !== undefined && id !== taskId) continue;
    const [task] = await store.tasks.getMany([id]);
    if (!task || hasEnded(task.status) || diskId !== (await store.tasks.latestDiskId(id)))
      await disks.shelveParked(diskId);
  }
}

/** Does so as soon as a task's status changes. A missed notice is made up for by the worker's chores. */
export function watchParked(services: Services): Disposable {
  const { feed } = services.store;
  function onNotice({ taskId, statusChanged }: LogNotice): void {
    if (statusChanged) stopAbandonedSandboxes(services, taskId).catch(() => {});
  }
  feed.on("log", onNotice);
  return { [Symbol.dispose]: () => void feed.off("log", onNotice) };
}
