import { hash } from "node:crypto";
import {
  type AddBrowserRequest,
  DEFAULT_CHOICES,
  MAX_BROWSERS,
  type NotificationChoices,
  type PushBrowser,
  type PushTarget,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Browser as BrowserRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { ConflictError, NotFoundError } from "../errors.ts";
import type { Secrets } from "../secrets.ts";

function toBrowser({ id, name, endpointHash, createdAt }: BrowserRow): PushBrowser {
  return { id, name, endpointHash, createdAt: createdAt.toISOString() };
}

/** Each person's choices and browsers. */
export class Subscribers {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** The private half of the key that browsers subscribe to. Every process derives the same. */
  get pushSecret(): Buffer {
    return this.#secrets.deriveKey("web push");
  }

  async choices(userId: string): Promise<NotificationChoices> {
    const row = await this.#db.notificationChoices.findUnique({ where: { userId } });
    return (row?.choices as NotificationChoices | undefined) ?? DEFAULT_CHOICES;
  }

  /** What the old quiet hours held back is judged again. */
  async choose(userId: string, choices: NotificationChoices): Promise<NotificationChoices> {
    await this.#db.notificationChoices.upsert({
      where: { userId },
      create: { userId, choices },
      update: { choices },
    });
    const recipients = [userId, ...(await this.browsers(userId)).map(({ id }) => id)];
    await this.#db.notification.updateMany({
      where: { recipient: { in: recipients }, status: "pending", attempts: 0 },
      data: { dueAt: new Date(0) },
    });
    return choices;
  }

  async browsers(userId: string): Promise<PushBrowser[]> {
    return (await this.#db.browser.findMany({ where: { userId }, orderBy: { id: "asc" } })).map(toBrowser);
  }

  /** A browser belongs to whoever subscribed in it last. */
  addBrowser(userId: string, { name, ...target }: AddBrowserRequest): Promise<PushBrowser> {
    const id = newId();
    const endpointHash = hash("sha256", target.endpoint);
    const sealedSubscription = this.#secrets.seal(JSON.stringify(target), `browser ${id}`);
    const data = { id, userId, name, endpointHash, sealedSubscription };
    return this.#db.$transaction(async (tx) => {
      if ((await tx.browser.count({ where: { userId, NOT: { endpointHash } } })) >= MAX_BROWSERS)
        throw new ConflictError(`You have ${MAX_BROWSERS} browsers, which is the most. Remove one first.`);
      return toBrowser(await tx.browser.upsert({ where: { endpointHash }, create: data, update: data }));
    });
  }

  async openBrowser(id: string): Promise<{ userId: string; target: PushTarget } | null> {
    const row = await this.#db.browser.findUnique({ where: { id } });
    return (
      row && {
        userId: row.userId,
        target: JSON.parse(this.#secrets.open(row.sealedSubscription, `browser ${id}`)),
      }
    );
  }

  async ownBrowser(id: string, userId: string | null): Promise<PushTarget> {
    const browser = await this.openBrowser(id);
    if (!browser || browser.userId !== userId) throw new NotFoundError("browser", id);
    return browser.target;
  }

  async removeBrowser(id: string): Promise<void> {
    await this.#db.browser.deleteMany({ where: { id } });
  }
}
