import type { Database } from "./database.ts";

export type OwnedKind = "team" | "repo" | "task" | "approval" | "set of attempts" | "batch" | "schedule";

/** The ids of the teams whose rows a list may hold. Undefined is all of them. */
export type TeamScope = string[] | undefined;

/** A filter on `teamId`: the scope, narrowed to the team that the caller asked for. */
export function within(scope: TeamScope, teamId?: string): { in?: string[]; equals?: string } {
  return { in: scope, equals: teamId };
}

/** Says which team a thing belongs to. */
export class Owners {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Undefined when there is no such thing. */
  async teamOf(kind: OwnedKind, id: string): Promise<string | undefined> {
    const db = this.#db;
    const select = { teamId: true } as const;
    const byId = { where: { id }, select };
    switch (kind) {
      case "team":
        return (await db.team.findUnique({ where: { id }, select: { id: true } }))?.id;
      case "repo":
        return (await db.repo.findUnique(byId))?.teamId;
      case "task":
        return (await db.task.findUnique(byId))?.teamId;
      case "approval":
        return (await db.approval.findUnique({ where: { id }, select: { task: { select } } }))?.task.teamId;
      case "set of attempts":
        return (await db.task.findFirst({ where: { bestOfId: id }, select }))?.teamId;
      case "batch":
        return (await db.batch.findUnique(byId))?.teamId;
      case "schedule":
        return (await db.schedule.findUnique(byId))?.teamId;
    }
  }
}
