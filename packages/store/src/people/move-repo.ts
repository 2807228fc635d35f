import type { Transaction } from "../database.ts";
import { ConflictError } from "../errors.ts";
import { noticeAccess } from "../feed/notices.ts";
import { NOT_ENDED } from "../tasks.ts";
import { requireTeams } from "./teams.ts";

/** Its tasks go with it. They leave their batches, through which the old team could otherwise still read them. */
export async function moveRepo(tx: Transaction, repoId: string, teamId: string): Promise<void> {
  await requireTeams(tx, [teamId], "teamId");
  const [repo] = await tx.$queryRaw<
    { teamId: string }[]
  >`SELECT "teamId" FROM repos WHERE id = ${repoId} FOR UPDATE`;
  if (!repo || repo.teamId === teamId) return;
  const open = await tx.task.count({ where: { repoId, status: NOT_ENDED } });
  if (open > 0)
    throw new ConflictError(
      `${open} of this repo's tasks have not ended. Let them finish, or cancel them, before it moves.`,
    );
  await tx.repo.update({ where: { id: repoId }, data: { teamId } });
  await tx.task.updateMany({ where: { repoId }, data: { teamId, batchId: null } });
  await tx.taskFacts.updateMany({ where: { repoId }, data: { teamId, batchId: null } });
  await noticeAccess(tx, { losingTeamId: repo.teamId });
}
