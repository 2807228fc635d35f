import type { SsoRefusal } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Database } from "../database.ts";
import { acceptInvitation, type Joined } from "./invitations.ts";

/** Someone whom the identity provider has signed in. */
export interface Identity {
  providerId: string;
  subject: string;
  /** Null unless the provider vouches for it. */
  email: string | null;
  name: string;
}

export type Admission = { person: Joined; how: "known" | "linked" | "joined" } | { refusal: SsoRefusal };

/** The rule for who may come in by single sign-on. */
export class Identities {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** An email only ever makes the first link. After that the subject counts, since emails change hands. */
  admit({ providerId, subject, email, name }: Identity): Promise<Admission> {
    return this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE users IN SHARE ROW EXCLUSIVE MODE`;
      const key = { providerId, accountId: subject };
      const known = await tx.user.findFirst({ where: { accounts: { some: key } } });
      if (known) return { person: known, how: "known" };
      if (email === null) return { refusal: "unverified" };
      const existing = await tx.user.findUnique({
        where: { email },
        include: { accounts: { where: { providerId } } },
      });
      if (existing?.accounts.length) return { refusal: "otherIdentity" };
      const person = existing ?? (await acceptInvitation(tx, { email }, name));
      if (!person) return { refusal: "uninvited" };
      await tx.account.create({ data: { id: newId(), userId: person.id, ...key } });
      return { person, how: existing ? "linked" : "joined" };
    });
  }
}
