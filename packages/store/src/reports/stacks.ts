import type { ReportEntry, Task } from "@nightjar/protocol";
import { branchWithWorkOf } from "../batches/dependencies.ts";
import { readMembers } from "../batches/members.ts";
import type { Database } from "../database.ts";

type Stacked = Pick<ReportEntry, "task" | "parentId" | "baseBranch">;

function keyOf(repoId: string, branch: string | null): string {
  return `${repoId} ${branch}`;
}

/** For the branch of each batch's task that is outside the report, the branch that now holds its work. */
async function readMovedWork(db: Database, tasks: Task[]): Promise<Map<string, string | null>> {
  const ids = tasks.map(({ id }) => id);
  const batches = await db.batchEntry.groupBy({
    by: ["batchId"],
    where: { taskId: { in: ids }, afterTaskId: { not: null, notIn: ids } },
  });
  const moved = new Map<string, string | null>();
  for (const { batchId } of batches) {
    const members = await readMembers(db, batchId);
    for (const member of members.filter(({ id }) => !ids.includes(id)))
      moved.set(keyOf(member.repoId, member.branch), branchWithWorkOf(member, members));
  }
  return moved;
}

/** The tasks in their order, except that a parent comes before its child, which in a batch can be the older. */
export async function readStacks(db: Database, tasks: Task[]): Promise<Stacked[]> {
  const moved = await readMovedWork(db, tasks);
  const ownerOf = new Map(tasks.map((task) => [keyOf(task.repoId, task.branch), task]));
  const seen = new Set<Task>();
  const stacked = new Map<Task, Stacked>();
  const add = (task: Task): void => {
    if (seen.has(task)) return;
    seen.add(task);
    const baseBranch = moved.get(keyOf(task.repoId, task.baseBranch)) ?? task.baseBranch;
    const parent = ownerOf.get(keyOf(task.repoId, baseBranch));
    if (parent) add(parent);
    // A parent that is still missing closes a circle, which is cut here.
    stacked.set(task, { task, baseBranch, parentId: parent && stacked.has(parent) ? parent.id : null });
  };
  tasks.forEach(add);
  return [...stacked.values()];
}
