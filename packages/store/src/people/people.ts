import {
  type Actor,
  type Page,
  type PageQuery,
  type Person,
  TeamRole,
  type UpdatePersonRequest,
} from "@nightjar/protocol";
import type { Prisma } from "../../generated/client.ts";
import { PASSWORD_PROVIDER } from "../accounts.ts";
import { type Database, readPage, type Transaction } from "../database.ts";
import { ConflictError, NotFoundError } from "../errors.ts";
import { noticeAccess } from "../feed/notices.ts";
import { requireTeams } from "./teams.ts";

const WITH_STANDING = {
  teams: { orderBy: { teamId: "asc" } },
  accounts: { select: { providerId: true } },
} as const;

function toPerson(row: Prisma.UserGetPayload<{ include: typeof WITH_STANDING }>): Person {
  const ways = row.accounts.map(({ providerId }) => (providerId === PASSWORD_PROVIDER ? "password" : "sso"));
  return {
    id: row.id,
    name: row.name,
    email: row.email,
    isAdmin: row.role === "admin",
    teams: row.teams.map(({ teamId, role }) => ({ teamId, role: TeamRole.catch("viewer").parse(role) })),
    signsInWith: [...new Set(ways)].sort(),
    createdAt: row.createdAt.toISOString(),
  };
}

/** For whoever makes a link: they stay an admin until it is stored, so `endAdminship` cannot miss it. */
export async function holdAdminship(tx: Transaction, { id }: Actor): Promise<void> {
  if (id === null) return;
  const found = await tx.$executeRaw`SELECT 1 FROM users WHERE id = ${id} AND role = 'admin' FOR SHARE`;
  if (found === 0) throw new ConflictError("You are no longer an admin. No link was made.");
}

/** The links that an admin made go too, since they could let themself back in with one. */
async function endAdminship(tx: Transaction, id: string): Promise<void> {
  if ((await tx.user.count({ where: { role: "admin", id: { not: id } } })) === 0)
    throw new ConflictError("This is the only admin. Make someone else an admin first.");
  const byThem = { path: ["id"], equals: id };
  await tx.invitation.deleteMany({ where: { invitedBy: byThem } });
  await tx.passwordReset.deleteMany({ where: { createdBy: byThem } });
}

export class People {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  list(query: PageQuery): Promise<Page<Person>> {
    return readPage(query, (page) => this.#db.user.findMany({ ...page, include: WITH_STANDING }), toPerson);
  }

  update(id: string, { name, isAdmin, teams }: UpdatePersonRequest): Promise<Person> {
    return this.#change(id, async (tx, wasAdmin) => {
      if (wasAdmin && isAdmin === false) await endAdminship(tx, id);
      await requireTeams(tx, teams?.map(({ teamId }) => teamId) ?? [], "teams");
      const role = (isAdmin ?? wasAdmin) ? "admin" : "member";
      const data = { name, role, teams: teams && { deleteMany: {}, create: teams } };
      return toPerson(await tx.user.update({ where: { id }, data, include: WITH_STANDING }));
    });
  }

  /** Their sessions and personal tokens go with them. What they did keeps their name. */
  remove(id: string): Promise<void> {
    return this.#change(id, async (tx, wasAdmin) => {
      if (wasAdmin) await endAdminship(tx, id);
      await tx.user.delete({ where: { id } });
    });
  }

  /** One at a time, so that two admins cannot each remove the other. */
  #change<Result>(
    id: string,
    change: (tx: Transaction, wasAdmin: boolean) => Promise<Result>,
  ): Promise<Result> {
    return this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`;
      const [user] = await tx.$queryRaw<{ role: string }[]>`
        SELECT role FROM users WHERE id = ${id} FOR NO KEY UPDATE`;
      if (!user) throw new NotFoundError("person", id);
      await noticeAccess(tx);
      return change(tx, user.role === "admin");
    });
  }
}
