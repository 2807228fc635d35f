import { type Me, Role } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Database } from "./database.ts";
import { ConflictError } from "./errors.ts";

export interface NewAccount {
  name: string;
  email: string;
  passwordHash: string;
}

/** What the sign-in library, which shares these tables, cannot do atomically or without hiding a failure. */
export class Accounts {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async needsFirstAdmin(): Promise<boolean> {
    return (await this.#db.user.findFirst({ select: { id: true } })) === null;
  }

  /** Of any number of calls, at once or in turn, one succeeds. */
  async createFirstAdmin({ name, email, passwordHash }: NewAccount): Promise<void> {
    const id = newId();
    const credential = { id: newId(), providerId: "credential", accountId: id, password: passwordHash };
    await this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE users IN EXCLUSIVE MODE`;
      if ((await tx.user.count()) > 0)
        throw new ConflictError("The first admin exists already. Sign in instead.");
      await tx.user.create({
        data: { id, name, email: email.toLowerCase(), role: "admin", accounts: { create: credential } },
      });
    });
  }

  /** Ends the account's sessions too. False if nobody has that email. */
  async replacePassword(email: string, passwordHash: string): Promise<boolean> {
    const user = { email: email.toLowerCase() };
    const [{ count }] = await this.#db.$transaction([
      this.#db.account.updateMany({
        where: { user, providerId: "credential" },
        data: { password: passwordHash },
      }),
      this.#db.session.deleteMany({ where: { user } }),
    ]);
    return count > 0;
  }

  /** An admin is one in every team. */
  async teamsOf(userId: string, isAdmin: boolean): Promise<Me["teams"]> {
    const mine = { userId };
    const teams = await this.#db.team.findMany({
      where: isAdmin ? {} : { members: { some: mine } },
      orderBy: { id: "asc" },
      select: { id: true, name: true, members: { where: mine, select: { role: true } } },
    });
    return teams.map(({ id, name, members }) => ({
      id,
      name,
      role: isAdmin ? "admin" : Role.catch("viewer").parse(members[0]?.role),
    }));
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
  }

  /** Those of `ids` that have neither ended nor expired. */
  async openSessions(ids: string[]): Promise<Set<string>> {
    const where = { id: { in: ids }, expiresAt: { gt: new Date() } };
    return new Set((await this.#db.session.findMany({ where, select: { id: true } })).map(({ id }) => id));
  }
}
