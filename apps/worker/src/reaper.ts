import type { Task } from "@nightjar/protocol";
import { pruneLfsCache } from "@nightjar/workspace";
import { diskOfMarker, taskOfDisk } from "./disks.ts";
import type { Services } from "./services.ts";

const DAY_MS = 86_400_000;

function idleMs(task: Task): number {
  return task.status === "running" ? 0 : Date.now() - Date.parse(task.updatedAt);
}

function isExpired(task: Task | undefined, { settings }: Services): boolean {
  return !task || idleMs(task) > settings.workspaceRetentionDays * DAY_MS;
}

async function tasksById(ids: string[], { store }: Services): Promise<Map<string, Task>> {
  return new Map((await store.tasks.getMany([...new Set(ids)])).map((task) => [task.id, task]));
}

/** Another worker on the same data folder may have it in use, for a running task or within the grace. */
async function isOrphan(diskId: string, task: Task | undefined, services: Services): Promise<boolean> {
  const { settings, store } = services;
  if (!task) return true;
  if (task.status === "running") return false;
  const isLatest = diskId === (await store.tasks.latestDiskId(task.id));
  return !isLatest || idleMs(task) > (settings.parkSeconds + settings.leaseSeconds) * 1000;
}

async function reapDisks(services: Services): Promise<void> {
  const { disks, folders, store, logger } = services;
  const markers = new Map((await folders.list("idle-disks")).map((marker) => [diskOfMarker(marker), marker]));
  const diskIds = new Set([...(await disks.driver.listDisks()), ...markers.keys()]);
  const tasks = await tasksById([...diskIds].map(taskOfDisk), services);
  for (const diskId of diskIds) {
    const task = tasks.get(taskOfDisk(diskId));
    const marker = markers.get(diskId);
    if (disks.isInUse(diskId)) continue;
    const isDone = marker
      ? (isExpired(task, services) || diskId !== (await store.tasks.latestDiskId(taskOfDisk(diskId)))) &&
        (await disks.claim(marker))
      : await isOrphan(diskId, task, services);
    if (!isDone || disks.isInUse(diskId)) continue;
    // One that cannot be removed must not keep all the others.
    await disks.driver
      .removeDisk(diskId)
      .catch((err: unknown) => logger.warn({ err, diskId }, "could not remove a disk"));
  }
}

async function reapFolders(services: Services): Promise<void> {
  const { folders, store, settings } = services;
  const taskIds = await folders.list("tasks");
  const tasks = await tasksById(taskIds, services);
  for (const id of taskIds) if (isExpired(tasks.get(id), services)) await folders.remove("tasks", id);
  const mirrors = await folders.list("mirrors");
  const repoIds = new Set(await store.repos.ids());
  for (const id of mirrors) {
    if (repoIds.has(id))
      await pruneLfsCache(folders.path("mirrors", id), settings.workspaceRetentionDays * DAY_MS);
    else await folders.remove("mirrors", id);
  }
}

/** Removes what dead workers left behind, and what is past its retention. */
export async function reap(services: Services): Promise<void> {
  const { settings, store } = services;
  if (settings.taskRetentionDays !== null)
    await store.reconciler.deleteEndedTasks(settings.taskRetentionDays);
  await store.uploads.deleteExpired();
  await reapDisks(services);
  await reapFolders(services);
  const repoIds = new Set(await store.repos.ids());
  await services.environments.evict((repoId) => repoIds.has(repoId));
}
