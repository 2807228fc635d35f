import { highestRole, type Me, TeamRole } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Prisma } from "../generated/client.ts";
import type { Database, Transaction } from "./database.ts";
import { ConflictError, InvalidFieldError } from "./errors.ts";
import { noticeAccess } from "./feed/notices.ts";

export const PASSWORD_PROVIDER = "credential";

export interface NewAccount {
  name: string;
  email: string;
  passwordHash: string;
}

export function passwordAccount(userId: string, passwordHash: string): Prisma.AccountUncheckedCreateInput {
  return { id: newId(), userId, providerId: PASSWORD_PROVIDER, accountId: userId, password: passwordHash };
}

/** Also for someone who has had no password. It ends their sessions, and voids their reset link. */
export async function setPassword(tx: Transaction, userId: string, passwordHash: string): Promise<void> {
  await tx.account.deleteMany({ where: { userId, providerId: PASSWORD_PROVIDER } });
  await tx.account.create({ data: passwordAccount(userId, passwordHash) });
  await tx.session.deleteMany({ where: { userId } });
  await tx.passwordReset.deleteMany({ where: { userId } });
  await noticeAccess(tx);
}

/** What the sign-in library, which shares these tables, cannot do atomically or without hiding a failure. */
export class Accounts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** The last admin cannot be removed, so once false this stays false. */
  async needsFirstAdmin(): Promise<boolean> {
    return (await this.#db.user.findFirst({ where: { role: "admin" }, select: { id: true } })) === null;
  }

  /** Of any number of calls, at once or in turn, one succeeds. */
  async createFirstAdmin({ name, email, passwordHash }: NewAccount): Promise<void> {
    const data = { id: newId(), name, email: email.toLowerCase(), role: "admin" };
    await this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE users IN EXCLUSIVE MODE`;
      if ((await tx.user.count({ where: { role: "admin" } })) > 0)
        throw new ConflictError("The first admin exists already. Sign in instead.");
      if (await tx.user.findUnique({ where: { email: data.email } }))
        throw new InvalidFieldError("email", "belongs to someone who already has an account");
      await tx.user.create({ data });
      await tx.account.create({ data: passwordAccount(data.id, passwordHash) });
    });
  }

  /** Ends the account's sessions too. False if nobody has that email. */
  async replacePassword(email: string, passwordHash: string): Promise<boolean> {
    const user = await this.#db.user.findUnique({ where: { email: email.toLowerCase() } });
    if (user) await this.#db.$transaction((tx) => setPassword(tx, user.id, passwordHash));
    return user !== null;
  }

  /** A person as they stand now. Null once they have been removed. */
  async me(id: string): Promise<Me | null> {
    const teams = { orderBy: { teamId: "asc" }, include: { team: true } } as const;
    const user = await this.#db.user.findUnique({ where: { id }, include: { teams } });
    if (!user) return null;
    const { name, email } = user;
    if (user.role === "admin") return { id, name, email, role: "admin", teams: await this.everyTeam() };
    const own = user.teams.map(({ team, role }) => ({
      id: team.id,
      name: team.name,
      role: TeamRole.catch("viewer").parse(role),
    }));
    return { id, name, email, role: highestRole(own), teams: own };
  }

  /** As an admin has them. */
  async everyTeam(): Promise<Me["teams"]> {
    const teams = await this.#db.team.findMany({ orderBy: { id: "asc" } });
    return teams.map(({ id, name }) => ({ id, name, role: "admin" }));
  }

  withEmail(email: string): Promise<{ id: string; name: string } | null> {
    return this.#db.user.findUnique({
      where: { email: email.toLowerCase() },
      select: { id: true, name: true },
    });
  }

  async emailOf(id: string): Promise<string | undefined> {
    return (await this.#db.user.findUnique({ where: { id }, select: { email: true } }))?.email;
  }

  async adminEmails(): Promise<string[]> {
    const admins = await this.#db.user.findMany({ where: { role: "admin" }, select: { email: true } });
    return admins.map(({ email }) => email);
  }

  async endSession(id: string): Promise<void> {
    await this.#db.session.deleteMany({ where: { id } });
    await noticeAccess(this.#db);
  }

  /** Follows a change of password, after which a reset link is not wanted either. */
  async endOtherSessions(userId: string, keptId: string): Promise<void> {
    await this.#db.session.deleteMany({ where: { userId, id: { not: keptId } } });
    await this.#db.passwordReset.deleteMany({ where: { userId } });
    await noticeAccess(this.#db);
  }

  /** Those of `ids` that have neither ended nor expired. */
  async openSessions(ids: string[]): Promise<Set<string>> {
    const where = { id: { in: ids }, expiresAt: { gt: new Date() } };
    return new Set((await this.#db.session.findMany({ where, select: { id: true } })).map(({ id }) => id));
  }
}
