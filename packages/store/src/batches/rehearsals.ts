import { type Actor, type BatchRehearsal, type EventData, hasEnded, type Task } from "@nightjar/protocol";
import type { Batch as BatchRow } from "../../generated/client.ts";
import type { Basics } from "../basics.ts";
import { announce } from "../reports/announce.ts";

async function problemsOf({ db }: Basics, { id: taskId, status, reason }: Task): Promise<string[]> {
  if (status === "failed" || status === "waiting") return reason ? [reason.message] : [];
  if (reason?.code === "tooLarge") return [reason.message];
  if (status !== "finished") return [];
  const event = await db.event.findFirst({
    where: { taskId, type: "rehearsal.finished" },
    orderBy: { seq: "desc" },
  });
  if (!event) return [];
  const { problems, hosts }: EventData<"rehearsal.finished"> = JSON.parse(event.data);
  const entries = hosts.map(({ entry }) => entry).join(", ");
  return entries ? [...problems, `Each task would stop to ask for ${entries}.`] : problems;
}

async function readRehearsals(basics: Basics, ids: string[]): Promise<BatchRehearsal[]> {
  const rehearsals: BatchRehearsal[] = [];
  for (const task of await basics.tasks.getMany(ids)) {
    const { id: taskId, repoId, repoName, status } = task;
    const problems = await problemsOf(basics, task);
    rehearsals.push({ taskId, repoId, repoName, hasEnded: hasEnded(status), problems });
  }
  return rehearsals.sort((one, other) => one.repoName.localeCompare(other.repoName));
}

/** Each repo's latest, so that rehearsing a mended repo again clears its problems. */
export async function latestRehearsals(basics: Basics, batch: BatchRow): Promise<BatchRehearsal[]> {
  // Ids sort by time.
  const latest = await basics.db.$queryRaw<{ id: string }[]>`
    SELECT max(id) AS id FROM tasks
    WHERE kind = 'rehearsal' AND id > ${batch.id} AND "teamId" = ${batch.teamId}
      AND "repoId" IN (SELECT "repoId" FROM tasks WHERE "batchId" = ${batch.id})
    GROUP BY "repoId"`;
  return readRehearsals(
    basics,
    latest.map(({ id }) => id),
  );
}

/** Tells of each problem as soon as it is known, and not only once the slowest repo is done. */
export async function announceRehearsals(basics: Basics): Promise<void> {
  const { db } = basics;
  for (const batch of await db.batch.findMany({ where: { rehearsalIds: { isEmpty: false } } })) {
    const rehearsals = await readRehearsals(basics, batch.rehearsalIds);
    const troubled = rehearsals.filter(({ problems }) => problems.length > 0);
    const rehearsalIds = rehearsals.filter((each) => !each.hasEnded).map(({ taskId }) => taskId);
    if (troubled.length === 0 && rehearsalIds.length === batch.rehearsalIds.length) continue;
    await db.$transaction(async (tx) => {
      for (const { taskId, repoName, problems, hasEnded } of troubled) {
        await announce(tx, {
          kind: "rehearsal",
          key: `rehearsal:${taskId}:${hasEnded ? "ended" : "waiting"}`,
          teamId: batch.teamId,
          userId: (batch.createdBy as Actor).id,
          title: `The rehearsal of ${repoName} found a problem for “${batch.name}”`,
          text: problems.join("\n"),
          path: `/batches/${batch.id}`,
        });
      }
      await tx.batch.update({ where: { id: batch.id }, data: { rehearsalIds } });
    });
  }
}
