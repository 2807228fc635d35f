import { randomBytes } from "node:crypto";
import {
  NotificationKind,
  type SentNotification,
  type TeamWebhook,
  type TeamWebhookRequest,
} from "@nightjar/protocol";
import type { Database } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import type { Secrets } from "../secrets.ts";

const LISTED_DELIVERIES = 20;

export interface OpenWebhook {
  url: string;
  secret: string;
  kinds: NotificationKind[];
}

export class TeamWebhooks {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  async open(teamId: string): Promise<OpenWebhook | null> {
    const row = await this.#db.teamWebhook.findUnique({ where: { teamId } });
    if (!row) return null;
    return {
      url: this.#secrets.open(row.sealedUrl, `webhook url ${teamId}`),
      secret: this.#secrets.open(row.sealedSecret, `webhook secret ${teamId}`),
      kinds: row.kinds as NotificationKind[],
    };
  }

  async get(teamId: string): Promise<TeamWebhook> {
    await this.requireTeam(teamId);
    const { url = null, kinds = NotificationKind.options } = (await this.open(teamId)) ?? {};
    const rows = await this.#db.notification.findMany({
      where: { channel: "webhook", recipient: teamId },
      include: { announcement: true },
      orderBy: { id: "desc" },
      take: LISTED_DELIVERIES,
    });
    const deliveries = rows.map(
      ({ id, status, attempts, outcome, announcement: { kind, title, createdAt } }) => ({
        ...{ id, kind, title, attempts, outcome, createdAt: createdAt.toISOString() },
        status: status as SentNotification["status"],
      }),
    );
    return { url, kinds, deliveries };
  }

  async save(teamId: string, { url, kinds, newSecret }: TeamWebhookRequest): Promise<TeamWebhook> {
    await this.requireTeam(teamId);
    const saved = await this.open(teamId);
    const secret = saved && !newSecret ? saved.secret : `whsec_${randomBytes(32).toString("base64")}`;
    const data = {
      kinds: kinds ?? saved?.kinds ?? NotificationKind.options,
      sealedUrl: this.#secrets.seal(url, `webhook url ${teamId}`),
      sealedSecret: this.#secrets.seal(secret, `webhook secret ${teamId}`),
    };
    await this.#db.teamWebhook.upsert({ where: { teamId }, create: { teamId, ...data }, update: data });
    return { ...(await this.get(teamId)), ...(secret !== saved?.secret && { secret }) };
  }

  async remove(teamId: string): Promise<void> {
    await this.requireTeam(teamId);
    await this.#db.teamWebhook.deleteMany({ where: { teamId } });
    await this.#db.notification.deleteMany({ where: { channel: "webhook", recipient: teamId } });
  }

  async requireTeam(id: string): Promise<void> {
    if (!(await this.#db.team.count({ where: { id } }))) throw new NotFoundError("team", id);
  }
}
