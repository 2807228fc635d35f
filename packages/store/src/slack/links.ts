import {
  type Actor,
  oneLine,
  type Page,
  type PageQuery,
  type SlackLink,
  type SlackUser,
} from "@nightjar/protocol";
import type { SlackLink as LinkRow } from "../../generated/client.ts";
import type { Database, Transaction } from "../database.ts";
import { recordAudit } from "../insights/record.ts";
import { newSecret, openLink } from "../people/bearer-secrets.ts";

export const SLACK_OFFER_MINUTES = 15;
const NAME_CHARS = 100;

type Named = Pick<LinkRow, "slackUserId" | "name" | "handle">;

function toSlackUser({ slackUserId: id, name, handle }: Named): SlackUser {
  return { id, name, handle };
}

async function record(tx: Transaction, action: string, link: LinkRow, actor: Actor): Promise<void> {
  const person = await tx.user.findUnique({ where: { id: link.userId }, select: { name: true } });
  const slackUser = `@${link.handle} (${link.slackUserId})`;
  const [from, to] = action === "linkSlack" ? [null, slackUser] : [slackUser, null];
  await recordAudit(tx, {
    ...{ actor, action, target: { kind: "person", id: link.userId, name: person?.name } },
    changes: [{ field: "slackUser", from, to }],
  });
}

async function unlinkIn(tx: Transaction, where: Partial<LinkRow>, by: Actor): Promise<boolean> {
  const link = await tx.slackLink.findFirst({ where });
  if (!link || (await tx.slackLink.deleteMany({ where })).count === 0) return false;
  await record(tx, "unlinkSlack", link, by);
  return true;
}

/** Which Slack user acts as which person. Each has at most one of the other. */
export class SlackLinks {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Resolves with the secret, which is for that Slack user's eyes alone. */
  async offer(workspaceId: string, { id: slackUserId, name, handle }: SlackUser): Promise<string> {
    const { secret, secretHash } = newSecret();
    await this.#db.slackLinkOffer.deleteMany({ where: { expiresAt: { lt: new Date() } } });
    await this.#db.slackLinkOffer.create({
      data: {
        ...{ secretHash, workspaceId, slackUserId },
        ...{ name: oneLine(name, NAME_CHARS), handle: oneLine(handle, NAME_CHARS) },
        expiresAt: new Date(Date.now() + SLACK_OFFER_MINUTES * 60_000),
      },
    });
    return secret;
  }

  async offeredTo(secret: string): Promise<SlackUser | null> {
    const row = await this.#db.slackLinkOffer.findUnique({ where: openLink(secret) });
    return row && toSlackUser(row);
  }

  /** Replaces the person's earlier link. Null if the offer is not open. */
  accept(secret: string, person: Actor & { id: string }): Promise<SlackUser | null> {
    return this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE slack_links IN SHARE ROW EXCLUSIVE MODE`;
      const offer = await tx.slackLinkOffer.findUnique({ where: openLink(secret) });
      if (!offer) return null;
      const { workspaceId, slackUserId, name, handle } = offer;
      await tx.slackLinkOffer.deleteMany({ where: { slackUserId } });
      for (const where of [{ userId: person.id }, { slackUserId }]) await unlinkIn(tx, where, person);
      const link = await tx.slackLink.create({
        data: { workspaceId, slackUserId, name, handle, userId: person.id },
      });
      await record(tx, "linkSlack", link, person);
      return toSlackUser(link);
    });
  }

  /** False if the person had no link. */
  remove(userId: string, by: Actor): Promise<boolean> {
    return this.#db.$transaction((tx) => unlinkIn(tx, { userId }, by));
  }

  async ofPerson(userId: string): Promise<SlackUser | null> {
    const row = await this.#db.slackLink.findUnique({ where: { userId } });
    return row && toSlackUser(row);
  }

  async personIdOf(slackUserId: string): Promise<string | undefined> {
    return (await this.#db.slackLink.findUnique({ where: { slackUserId } }))?.userId;
  }

  async list({ after, limit }: PageQuery): Promise<Page<SlackLink>> {
    const rows = await this.#db.slackLink.findMany({
      where: { userId: { gt: after } },
      orderBy: { userId: "asc" },
      take: limit + 1,
      include: { user: { select: { id: true, name: true, email: true } } },
    });
    const items = rows.slice(0, limit).map((row) => ({
      slackUser: toSlackUser(row),
      person: row.user,
      createdAt: row.createdAt.toISOString(),
    }));
    return { items, next: rows.length > limit ? (items.at(-1)?.person.id ?? null) : null };
  }
}
