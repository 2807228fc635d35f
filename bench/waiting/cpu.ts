import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf } from "@nightjar/testing/process-tree";
import type { StackProcess } from "@nightjar/testing/stack";

/** Linux counts in hundredths of a second, so ticks a second are percent of a core. */
function ticksOf(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  const ownAndEndedChildren = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 15);
  return ownAndEndedChildren.reduce((sum, ticks) => sum + Number(ticks), 0);
}

function ticksOfEach(api: StackProcess, worker: StackProcess): Record<string, number> {
  const postgres = descendantsOf(process.pid).filter(({ command }) => /^\S*postgres\b/.test(command));
  return {
    worker: ticksOf(worker.pid),
    API: ticksOf(api.pid),
    Postgres: postgres.reduce((sum, { pid }) => sum + ticksOf(pid), 0),
  };
}

/** Each part's share of one core, in words. */
export async function idleCpu(api: StackProcess, worker: StackProcess, seconds: number): Promise<string> {
  const before = ticksOfEach(api, worker);
  await sleep(seconds * 1000);
  return Object.entries(ticksOfEach(api, worker))
    .map(([part, ticks]) => `${part} ${((ticks - (before[part] ?? 0)) / seconds).toFixed(1)}%`)
    .join(", ");
}
