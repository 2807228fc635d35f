import type { Page, PageQuery, Team } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Team as TeamRow } from "../../generated/client.ts";
import { type Database, readPage, type Transaction } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import { noticeAccess } from "../feed/notices.ts";
import type { TeamScope } from "../owners.ts";

const WITH_COUNTS = { _count: { select: { members: true, repos: true } } } as const;

function toTeam({
  id,
  name,
  createdAt,
  _count,
}: TeamRow & { _count: { members: number; repos: number } }): Team {
  return {
    id,
    name,
    peopleCount: _count.members,
    repoCount: _count.repos,
    createdAt: createdAt.toISOString(),
  };
}

export async function requireTeams(db: Transaction, ids: string[], field: string): Promise<void> {
  if ((await db.team.count({ where: { id: { in: ids } } })) < new Set(ids).size)
    throw new InvalidFieldError(field, "names no team");
}

async function requireFreeName(tx: Transaction, name: string, ownId: string): Promise<void> {
  const others = await tx.team.findMany({ where: { id: { not: ownId } }, select: { name: true } });
  if (others.some((other) => other.name.toLowerCase() === name.toLowerCase()))
    throw new InvalidFieldError("name", "is already the name of a team");
}

export class Teams {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  list(query: PageQuery, scope: TeamScope): Promise<Page<Team>> {
    return readPage(
      query,
      (page) =>
        this.#db.team.findMany({
          ...page,
          where: { id: { ...page.where.id, in: scope } },
          include: WITH_COUNTS,
        }),
      toTeam,
    );
  }

  create(name: string): Promise<Team> {
    const id = newId();
    return this.#change(async (tx) => {
      await requireFreeName(tx, name, id);
      // A token that is limited to no teams reaches this one too.
      await noticeAccess(tx);
      return toTeam(await tx.team.create({ data: { id, name }, include: WITH_COUNTS }));
    });
  }

  rename(id: string, name: string): Promise<Team> {
    return this.#change(async (tx) => {
      if ((await tx.team.count({ where: { id } })) === 0) throw new NotFoundError("team", id);
      await requireFreeName(tx, name, id);
      return toTeam(await tx.team.update({ where: { id }, data: { name }, include: WITH_COUNTS }));
    });
  }

  /** A model or token that was for this team alone is then for none, never for all. */
  remove(id: string): Promise<void> {
    return this.#change(async (tx) => {
      await tx.$executeRaw`SELECT 1 FROM teams WHERE id = ${id} FOR UPDATE`;
      const team = await tx.team.findUnique({ where: { id }, include: WITH_COUNTS });
      if (!team) throw new NotFoundError("team", id);
      if (team._count.repos > 0)
        throw new ConflictError("The team still has repos. Move or delete them first.");
      if (team._count.members > 0)
        throw new ConflictError("The team still has people. Take them out of it first.");
      if ((await tx.team.count()) === 1) throw new ConflictError("This is the only team. Rename it instead.");
      await tx.$executeRaw`UPDATE models SET "teamIds" = "teamIds" - ${id}::text WHERE "teamIds" ? ${id}`;
      await tx.$executeRaw`UPDATE tokens SET "teamIds" = "teamIds" - ${id}::text WHERE "teamIds" ? ${id}`;
      await tx.team.delete({ where: { id } });
    });
  }

  /** One change at a time. The lock lets rows that refer to teams be written meanwhile. */
  #change<Result>(change: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE teams IN SHARE ROW EXCLUSIVE MODE`;
      return change(tx);
    });
  }
}
