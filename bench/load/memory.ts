import { descendantsOf } from "@nightjar/testing/process-tree";
import { readProcessFile } from "../process-file.ts";

export interface Memory {
  workerMib: number;
  /** Its sandboxes, and any git that it runs. */
  childrenMib: number;
}

async function pssMib(pid: number): Promise<number> {
  const rollup = await readProcessFile(pid, "smaps_rollup");
  return Number(/^Pss: +(\d+)/m.exec(rollup)?.[1] ?? 0) / 1024;
}

export async function memoryOf(workerPid: number): Promise<Memory> {
  let childrenMib = 0;
  for (const { pid } of descendantsOf(workerPid)) childrenMib += await pssMib(pid);
  return { workerMib: await pssMib(workerPid), childrenMib };
}
