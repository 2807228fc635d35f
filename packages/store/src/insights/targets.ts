import type { Database } from "../database.ts";

export type TargetRow = Record<string, unknown>;

type Reader = (db: Database, id: string) => Promise<TargetRow | null>;

const READERS: Record<string, Reader> = {
  repo: (db, id) => db.repo.findUnique({ where: { id } }),
  task: (db, id) =>
    db.task.findUnique({ where: { id }, select: { title: true, teamId: true, repoId: true } }),
  model: (db, id) => db.model.findUnique({ where: { id } }),
  policy: (db) => db.serverPolicy.findFirst(),
  team: (db, id) => db.team.findUnique({ where: { id } }),
  person: (db, id) => db.user.findUnique({ where: { id } }),
  invitation: (db, id) => db.invitation.findUnique({ where: { id } }),
  token: (db, id) => db.token.findUnique({ where: { id } }),
  budget: (db, id) => db.budget.findUnique({ where: { id } }),
  batch: (db, id) => db.batch.findUnique({ where: { id } }),
  schedule: (db, id) => db.schedule.findUnique({ where: { id } }),
};

/** The stored row of what a request is about, sealed values included. Null if there is none. */
export async function readTarget(db: Database, kind: string, id = ""): Promise<TargetRow | null> {
  return (await READERS[kind]?.(db, id)) ?? null;
}
