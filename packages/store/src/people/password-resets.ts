import type { Actor, LinkPurpose, OneTimeLink } from "@nightjar/protocol";
import { setPassword } from "../accounts.ts";
import type { Database } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import { queueLetter } from "../reports/letters.ts";
import { momentInWords } from "../reports/wording.ts";
import type { Secrets } from "../secrets.ts";
import { inDays, newSecret, openLink } from "./bearer-secrets.ts";
import type { Joined } from "./invitations.ts";
import { holdAdminship } from "./people.ts";

const RESET_DAYS = 1;

export class PasswordResets {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** Replaces the person's earlier link. Their password works until the link is used. */
  create(userId: string, createdBy: Actor, origin: string): Promise<OneTimeLink> {
    const { secret, secretHash } = newSecret();
    const link = `${origin}/join#token=${secret}`;
    const data = { userId, secretHash, createdBy, expiresAt: inDays(RESET_DAYS) };
    return this.#db.$transaction(async (tx) => {
      await holdAdminship(tx, createdBy);
      const user = await tx.user.findUnique({ where: { id: userId } });
      if (!user) throw new NotFoundError("person", userId);
      await tx.passwordReset.upsert({ where: { userId }, create: data, update: data });
      const emailed = await queueLetter(tx, this.#secrets, {
        to: user.email,
        subject: "Choose a new password for Nightjar",
        text: `${createdBy.name} has made you a link for choosing a new password:\n${link}\n\nIt works once, until ${momentInWords(data.expiresAt)}. Your present password works until you use it.`,
      });
      return { link, emailed, expiresAt: data.expiresAt.toISOString() };
    });
  }

  async purposeOf(secret: string): Promise<LinkPurpose | null> {
    const row = await this.#db.passwordReset.findUnique({ where: openLink(secret), include: { user: true } });
    return row && { kind: "reset", email: row.user.email };
  }

  /** Ends the person's sessions. Null if the link is not open. */
  use(secret: string, passwordHash: string): Promise<Joined | null> {
    return this.#db.$transaction(async (tx) => {
      const row = await tx.passwordReset.findUnique({ where: openLink(secret), include: { user: true } });
      if (!row || (await tx.passwordReset.deleteMany({ where: openLink(secret) })).count === 0) return null;
      await setPassword(tx, row.userId, passwordHash);
      return row.user;
    });
  }
}
