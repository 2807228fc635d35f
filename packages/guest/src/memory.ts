import { existsSync, readFileSync } from "node:fs";
import { IS_GVISOR, processIds, readProcessFile, sendSignal } from "./processes.ts";

const WATCH_EVERY_MS = 500;
/** There the whole sandbox ends if the guest is too late. */
const WATCH_GVISOR_EVERY_MS = 100;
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
 * For a driver whose kernel will not: kills the largest process while all together hold more than the limit.
 * A resource limit will not do, since it counts reserved addresses, of which each thread of Node has 512 MB.
 */
export function watchMemory(limitMb: number): void {
  const findVictim = IS_GVISOR ? victimOnGvisor : victimOnLinux;
  setInterval(
    () => {
      const victim = findVictim(limitMb * 1024);
      if (victim === undefined) return;
      ownKills++;
      sendSignal(victim, "SIGKILL");
    },
    IS_GVISOR ? WATCH_GVISOR_EVERY_MS : WATCH_EVERY_MS,
  );
}

function victimOnLinux(limitKb: number): number | undefined {
  const isOver = (sizesKb: number[]): boolean => sizesKb.reduce((sum, kb) => sum + kb, 0) > limitKb;
  const pids = processIds();
  if (!isOver(pids.map(residentKb))) return undefined;
  // Slower to read, but counts only once what forked processes share.
  const sharesKb = pids.map(
    (pid) => sumOf(/^Pss_(?:Anon|Shmem): +(\d+)/gm, pid, "smaps_rollup") || residentKb(pid),
  );
  return isOver(sharesKb) ? largestOf(pids, sharesKb) : undefined;
}

/** gVisor's totals are the sandbox's own, while a process's size includes its mapped files. */
function victimOnGvisor(limitKb: number): number | undefined {
  const totals = readFileSync("/proc/meminfo", "latin1");
  const kbOf = (field: RegExp): number => Number(field.exec(totals)?.[1] ?? 0);
  // Killing frees no file in /dev/shm.
  if (kbOf(/^AnonPages: +(\d+)/m) - kbOf(/^Shmem: +(\d+)/m) <= limitKb) return undefined;
  const pids = processIds();
  return largestOf(
    pids,
    pids.map((pid) => sumOf(/^VmRSS:\s+(\d+)/gm, pid, "status")),
  );
}

function largestOf(pids: number[], sizes: number[]): number | undefined {
  return pids[sizes.indexOf(Math.max(...sizes))];
}

/** Without mapped files, which the kernel can drop. */
function residentKb(pid: number): number {
  return sumOf(/^Rss(?:Anon|Shmem):\s+(\d+)/gm, pid, "status");
}

function sumOf(fields: RegExp, pid: number, file: string): number {
  return [...readProcessFile(pid, file).matchAll(fields)].reduce((sum, [, kb]) => sum + Number(kb), 0);
}
