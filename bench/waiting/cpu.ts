import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf } from "@nightjar/testing/process-tree";
import type { StackProcess } from "@nightjar/testing/stack";
import { readProcessFile } from "../process-file.ts";

/** Linux counts in hundredths of a second, so ticks a second are percent of a core. */
async function ticksOf(pid: number): Promise<number> {
  // Once a process has ended, its parent has its ticks.
  const stat = await readProcessFile(pid, "stat");
  const ownAndEndedChildren = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 15);
  return ownAndEndedChildren.reduce((sum, ticks) => sum + Number(ticks), 0);
}

async function ticksOfEach(api: StackProcess, worker: StackProcess): Promise<Record<string, number>> {
  let postgres = 0;
  for (const { pid, command } of descendantsOf(process.pid).toReversed())
    if (/^\S*postgres\b/.test(command)) postgres += await ticksOf(pid);
  return { worker: await ticksOf(worker.pid), API: await ticksOf(api.pid), Postgres: postgres };
}

/** Each part's share of one core, in words. */
export async function idleCpu(api: StackProcess, worker: StackProcess, seconds: number): Promise<string> {
  const before = await ticksOfEach(api, worker);
  await sleep(seconds * 1000);
  return Object.entries(await ticksOfEach(api, worker))
    .map(([part, ticks]) => `${part} ${((ticks - (before[part] ?? 0)) / seconds).toFixed(1)}%`)
    .join(", ");
}
