import { readFile } from "node:fs/promises";
import { descendantsOf } from "@nightjar/testing/process-tree";

export interface Memory {
  workerMib: number;
  /** Its sandboxes, and any git that it runs. */
  childrenMib: number;
}

async function pssMib(pid: number): Promise<number> {
  const rollup = await readFile(`/proc/${pid}/smaps_rollup`, "latin1").catch(
    (error: NodeJS.ErrnoException) => {
      if (error.code === "ENOENT" || error.code === "ESRCH") return "";
      throw error;
    },
  );
  return Number(/^Pss: +(\d+)/m.exec(rollup)?.[1] ?? 0) / 1024;
}

export async function memoryOf(workerPid: number): Promise<Memory> {
  let childrenMib = 0;
  for (const { pid } of descendantsOf(workerPid)) childrenMib += await pssMib(pid);
  return { workerMib: await pssMib(workerPid), childrenMib };
}
