import { existsSync, readFileSync } from "node:fs";
import { processIds, readProcessFile, sendSignal } from "./processes.ts";

const WATCH_EVERY_MS = 500;
/** Where a container's cgroup counts the kernel's kills, in version 2 and in version 1. */
const CGROUP_EVENTS = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"].find(
  existsSync,
);

let ownKills = 0;

/** How many processes have been killed for memory so far, by the kernel or by the guest. */
export function memoryKills(): number {
  const events = CGROUP_EVENTS === undefined ? "" : readFileSync(CGROUP_EVENTS, "latin1");
  return ownKills + Number(/^oom_kill (\d+)/m.exec(events)?.[1] ?? 0);
}

/**
 * For a driver that has no cgroup: kills the largest process while all together hold more than the limit.
 * A resource limit will not do, since it counts reserved addresses, of which each thread of Node has 512 MB.
 */
export function watchMemory(limitMb: number): void {
  const isOver = (sizesKb: number[]): boolean => sizesKb.reduce((sum, kb) => sum + kb, 0) > limitMb * 1024;
  setInterval(() => {
    const pids = processIds();
    if (!isOver(pids.map(residentKb))) return;
    // Slower to read, but counts only once what forked processes share.
    const sharesKb = pids.map(
      (pid) => sumOf(/^Pss_(?:Anon|Shmem): +(\d+)/gm, pid, "smaps_rollup") || residentKb(pid),
    );
    const largest = pids[sharesKb.indexOf(Math.max(...sharesKb))];
    if (largest === undefined || !isOver(sharesKb)) return;
    ownKills++;
    sendSignal(largest, "SIGKILL");
  }, WATCH_EVERY_MS);
}

/** Without mapped files, which the kernel can drop. */
function residentKb(pid: number): number {
  return sumOf(/^Rss(?:Anon|Shmem):\s+(\d+)/gm, pid, "status");
}

function sumOf(fields: RegExp, pid: number, file: string): number {
  return [...readProcessFile(pid, file).matchAll(fields)].reduce((sum, [, kb]) => sum + Number(kb), 0);
}
