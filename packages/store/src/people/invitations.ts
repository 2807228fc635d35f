import {
  type Actor,
  DEFAULT_INVITATION_DAYS,
  type Invitation,
  type InviteRequest,
  type LinkPurpose,
  type Membership,
  type NewInvitation,
  type Page,
  type PageQuery,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Invitation as InvitationRow, Prisma } from "../../generated/client.ts";
import { passwordAccount } from "../accounts.ts";
import { type Database, readPage, type Transaction } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import { queueLetter } from "../reports/letters.ts";
import { momentInWords } from "../reports/wording.ts";
import type { Secrets } from "../secrets.ts";
import { hashOf, inDays, newSecret, openLink } from "./bearer-secrets.ts";
import { holdAdminship } from "./people.ts";
import { requireTeams } from "./teams.ts";

function toInvitation(row: InvitationRow): Invitation {
  return {
    id: row.id,
    email: row.email,
    isAdmin: row.isAdmin,
    teams: row.teams as Membership[],
    invitedBy: row.invitedBy as Actor,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt.toISOString(),
  };
}

async function standingInWords(db: Transaction, row: InvitationRow): Promise<string> {
  const { isAdmin, teams } = toInvitation(row);
  if (isAdmin) return "an admin";
  const roles = new Map(teams.map(({ teamId, role }) => [teamId, role]));
  const standing = await db.team.findMany({
    where: { id: { in: [...roles.keys()] } },
    orderBy: { name: "asc" },
  });
  const places = standing.map(({ id, name }) => `a ${roles.get(id)} of ${name}`);
  return new Intl.ListFormat("en").format(places) || "in no team yet";
}

/** Uses up an open invitation, and makes its account with no way to sign in yet. Of two at once, one gets null. */
export async function acceptInvitation(
  tx: Transaction,
  which: Pick<Prisma.InvitationWhereInput, "email" | "secretHash">,
  name: string,
): Promise<Joined | null> {
  const row = await tx.invitation.findFirst({ where: { ...which, expiresAt: { gt: new Date() } } });
  if (!row || (await tx.invitation.deleteMany({ where: { id: row.id } })).count === 0) return null;
  const { email, isAdmin, teams } = toInvitation(row);
  if (await tx.user.findUnique({ where: { email } }))
    throw new ConflictError("An account with this email exists already. Sign in instead.");
  const standing = new Set((await tx.team.findMany({ select: { id: true } })).map(({ id }) => id));
  const memberships = teams.filter(({ teamId }) => standing.has(teamId));
  return tx.user.create({
    data: { id: newId(), name, email, role: isAdmin ? "admin" : "member", teams: { create: memberships } },
    select: { id: true, name: true, email: true },
  });
}

export interface Joined {
  id: string;
  name: string;
  email: string;
}

export class Invitations {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** Expired ones too, so that an admin sees who never came. */
  list(query: PageQuery): Promise<Page<Invitation>> {
    return readPage(query, (page) => this.#db.invitation.findMany(page), toInvitation);
  }

  /** Replaces an earlier invitation to the same email, whose link then stops working. */
  create(request: InviteRequest, invitedBy: Actor, origin: string): Promise<NewInvitation> {
    const { isAdmin = false, teams = [], expiresInDays = DEFAULT_INVITATION_DAYS } = request;
    const email = request.email.toLowerCase();
    const { secret, secretHash } = newSecret();
    const link = `${origin}/join#token=${secret}`;
    return this.#db.$transaction(async (tx) => {
      await holdAdminship(tx, invitedBy);
      if (!isAdmin && teams.length === 0)
        throw new InvalidFieldError("teams", "Choose at least one team, or make the person an admin");
      await requireTeams(
        tx,
        teams.map(({ teamId }) => teamId),
        "teams",
      );
      if (await tx.user.findUnique({ where: { email } }))
        throw new InvalidFieldError("email", "belongs to someone who already has an account");
      const times = { createdAt: new Date(), expiresAt: inDays(expiresInDays) };
      const data = { id: newId(), email, isAdmin, teams, secretHash, invitedBy, ...times };
      const row = await tx.invitation.upsert({ where: { email }, create: data, update: data });
      const emailed = await queueLetter(tx, this.#secrets, {
        to: email,
        subject: "You are invited to Nightjar",
        text: `${invitedBy.name} has invited you to Nightjar, which runs coding agents in the background. You will be ${await standingInWords(tx, row)}.\n\nJoin here:\n${link}\n\nThe link works once, until ${momentInWords(row.expiresAt)}.`,
      });
      return { ...toInvitation(row), link, emailed };
    });
  }

  async revoke(id: string): Promise<void> {
    const { count } = await this.#db.invitation.deleteMany({ where: { id } });
    if (count === 0) throw new NotFoundError("invitation", id);
  }

  async purposeOf(secret: string): Promise<LinkPurpose | null> {
    const row = await this.#db.invitation.findUnique({ where: openLink(secret) });
    if (!row) return null;
    const standing = await standingInWords(this.#db, row);
    return { kind: "invitation", email: row.email, invitedBy: (row.invitedBy as Actor).name, standing };
  }

  /** Null if the link is not open. */
  join(secret: string, name: string, passwordHash: string): Promise<Joined | null> {
    return this.#db.$transaction(async (tx) => {
      const joined = await acceptInvitation(tx, { secretHash: hashOf(secret) }, name);
      if (joined) await tx.account.create({ data: passwordAccount(joined.id, passwordHash) });
      return joined;
    });
  }
}
