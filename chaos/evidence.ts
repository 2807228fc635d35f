import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Task, TaskEvent } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import { descendantsOf, processesMarked, stillRuns } from "@nightjar/testing/process-tree";
import type { Cluster } from "./cluster.ts";
import type { Files, Plan } from "./plans.ts";
import type { Landed } from "./saboteur.ts";
import type { User } from "./user.ts";

export interface TaskEvidence {
  plan: Plan;
  task: Task;
  log: TaskEvent[];
  /** What the client that followed the task was given. */
  seen: TaskEvent[];
  /** On the remote branch, oldest first. */
  commits: { id: string; files: Files }[];
  /** How often the remote moved the branch. */
  pushes: number;
  /** How often the witness saw each of the plan's effects. */
  effects: Record<string, number>;
}

export interface Evidence {
  planned: number;
  /** By the service's own list, which would show a request that made two. */
  listed: number;
  tasks: TaskEvidence[];
  landed: Landed[];
  leftovers: string[];
  /** Requests that the model server refused, as for a call without a result. */
  refusals: string[];
  /** Processes that ended unasked, and requests that got an error. */
  mishaps: string[];
}

async function commitsOn({ git }: Cluster, branch: string): Promise<TaskEvidence["commits"]> {
  const ids = await git.git("rev-list", "--reverse", `main..${branch}`, "--").catch(() => "");
  return Promise.all((ids.match(/\w+/g) ?? []).map(async (id) => ({ id, files: await git.filesAt(id) })));
}

export async function gatherTasks(
  cluster: Cluster,
  users: User[],
): Promise<Pick<Evidence, "tasks" | "listed">> {
  const { client, witness } = cluster;
  const listed = await allItems((after) => client.listTasks({ after }));
  const tasks: TaskEvidence[] = [];
  for (const { plan, taskId, seen } of users) {
    const task = listed.find(({ id }) => id === taskId);
    if (!task) continue;
    tasks.push({
      ...{ plan, task, seen },
      log: await cluster.events(task.id),
      commits: await commitsOn(cluster, task.branch),
      pushes: witness.count(`pushed/${task.branch}`),
      effects: Object.fromEntries(plan.effects.map((path) => [path, witness.count(path)])),
    });
  }
  return { tasks, listed: listed.length };
}

/** A disk without a marker is not kept for a follow-up. */
async function strayDisks(dataDir: string): Promise<string[]> {
  const markers = await readdir(join(dataDir, "idle-disks"));
  const disks = await readdir(join(dataDir, "sandboxes", "disks"));
  return disks.filter((disk) => !markers.some((marker) => marker.startsWith(`${disk}@`)));
}

export async function findLeftovers({ workers, client }: Cluster, mark: string): Promise<string[]> {
  const processes = [
    ...workers.flatMap(({ process, orphans }) => [
      ...descendantsOf(process.pid),
      ...orphans.filter(stillRuns),
    ]),
    ...processesMarked(mark),
  ];
  const disks = await Promise.all(workers.map(({ process }) => strayDisks(process.dataDir)));
  const busy = (await client.system()).workers.filter(({ running }) => running > 0);
  return [
    ...new Set(processes.map(({ pid, command }) => `process ${pid}: ${command.slice(0, 200)}`)),
    ...disks.flat().map((disk) => `disk ${disk}`),
    ...busy.map(({ id, running }) => `${running} slots of worker ${id}`),
  ];
}

/** What is still there once housekeeping has had its time. */
export async function lastingLeftovers(
  cluster: Cluster,
  mark: string,
  patienceMs: number,
): Promise<string[]> {
  for (const deadline = performance.now() + patienceMs; ; await sleep(250)) {
    const leftovers = await findLeftovers(cluster, mark);
    if (leftovers.length === 0 || performance.now() > deadline) return leftovers;
  }
}
