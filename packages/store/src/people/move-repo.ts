import type { Transaction } from "../database.ts";
import { ConflictError } from "../errors.ts";
import { noticeAccess } from "../feed/notices.ts";
import { NOT_ENDED } from "../tasks.ts";
import { requireTeams } from "./teams.ts";

/** For whoever adds a task: the repo cannot move until they commit, and has not since they read its team. */
export async function holdRepoInTeam(tx: Transaction, repoId: string, teamId: string): Promise<void> {
  const [repo] = await tx.$queryRaw<{ teamId: string }[]>`
    SELECT "teamId" FROM repos WHERE id = ${repoId} FOR KEY SHARE`;
  if (repo?.teamId !== teamId)
    throw new ConflictError("The repo has just been moved to another team, or deleted. No task was made.");
}

async function requireAllEnded(tx: Transaction, repoId: string): Promise<void> {
  const open = await tx.task.count({ where: { repoId, status: NOT_ENDED } });
  if (open > 0)
    throw new ConflictError(
      `${open} of this repo's tasks have not ended. Let them finish, or cancel them, before it moves.`,
    );
}

/** Its tasks go with it. They leave their batches, through which the old team could otherwise still read them. */
export async function moveRepo(tx: Transaction, repoId: string, teamId: string): Promise<void> {
  await requireTeams(tx, [teamId], "teamId");
  const [repo] = await tx.$queryRaw<
    { teamId: string }[]
  >`SELECT "teamId" FROM repos WHERE id = ${repoId} FOR UPDATE`;
  if (!repo || repo.teamId === teamId) return;
  await requireAllEnded(tx, repoId);
  await tx.repo.update({ where: { id: repoId }, data: { teamId } });
  await tx.task.updateMany({ where: { repoId }, data: { teamId, batchId: null } });
  // Only now are their rows locked. One that was woken meanwhile would wait for a batch that it has left.
  await requireAllEnded(tx, repoId);
  await tx.taskFacts.updateMany({ where: { repoId }, data: { teamId, batchId: null } });
  await noticeAccess(tx, { losingTeamId: repo.teamId });
}
