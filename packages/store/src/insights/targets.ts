import type { Database } from "../database.ts";

export type TargetRow = Record<string, unknown>;

type Reader = (db: Database, id: string) => Promise<TargetRow | null>;

async function readPerson(db: Database, id: string): Promise<TargetRow | null> {
  const row = await db.user.findUnique({ where: { id }, include: { teams: { include: { team: true } } } });
  if (!row) return null;
  const teams = row.teams.map(({ team, role }) => `${team.name}: ${role}`).sort();
  return { name: row.name, email: row.email, isAdmin: row.role === "admin", teams };
}

async function readBudget(db: Database, id: string): Promise<TargetRow | null> {
  const row = await db.budget.findUnique({ where: { id } });
  if (!row) return null;
  const holder = await readTarget(db, row.teamId ? "team" : "person", row.teamId ?? row.userId ?? "");
  return { ...row, name: holder && `${holder.name}, each ${row.period}` };
}

/** Each names its fields as requests do, so that the two can be compared. */
const READERS: Record<string, Reader> = {
  repo: (db, id) => db.repo.findUnique({ where: { id } }),
  task: (db, id) =>
    db.task.findUnique({ where: { id }, select: { title: true, teamId: true, repoId: true } }),
  model: (db, id) => db.model.findUnique({ where: { id } }),
  policy: (db) => db.serverPolicy.findFirst(),
  team: (db, id) => db.team.findUnique({ where: { id } }),
  person: readPerson,
  invitation: (db, id) => db.invitation.findUnique({ where: { id } }),
  token: (db, id) => db.token.findUnique({ where: { id } }),
  budget: readBudget,
  hook: (db, id) => db.adminHook.findUnique({ where: { id } }),
  "mail server": (db) => db.mailServer.findFirst(),
  batch: (db, id) => db.batch.findUnique({ where: { id } }),
  async schedule(db, id): Promise<TargetRow | null> {
    const row = await db.schedule.findUnique({ where: { id } });
    return row && { ...row, ...(row.plan as object), paused: row.nextRunAt === null };
  },
};

/** The stored row of what a request is about, sealed values included. Null if there is none. */
export async function readTarget(db: Database, kind: string, id = ""): Promise<TargetRow | null> {
  return (await READERS[kind]?.(db, id)) ?? null;
}
