import {
  type ConnectSlackRequest,
  oneLine,
  type SlackConnection,
  type SlackTransport,
} from "@nightjar/protocol";
import { type Database, databaseTime } from "../database.ts";
import { noticeAccess } from "../feed/notices.ts";
import type { Secrets } from "../secrets.ts";

const OWNER = "Slack";
const TROUBLE_CHARS = 500;
/** An API with an open socket says so several times within this. */
const SOCKET_SILENCE_MS = 45_000;

/** With its tokens. */
export interface OpenSlackConnection extends ConnectSlackRequest {
  workspaceId: string;
  workspace: string;
  botUserId: string;
  botName: string;
}

export class SlackConnections {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  async open(): Promise<OpenSlackConnection | null> {
    const row = await this.#db.slackConnection.findFirst();
    if (!row) return null;
    const { workspaceId, workspace, botUserId, botName, apiUrl } = row;
    return {
      ...{ workspaceId, workspace, botUserId, botName, apiUrl, transport: row.transport as SlackTransport },
      ...JSON.parse(this.#secrets.open(row.sealedTokens, OWNER)),
    };
  }

  async describe(): Promise<SlackConnection | null> {
    const row = await this.#db.slackConnection.findFirst();
    if (!row) return null;
    const { workspace, botName, apiUrl, heardAt } = row;
    const transport = row.transport as SlackTransport;
    const silenceMs = heardAt && (await databaseTime(this.#db)).getTime() - heardAt.getTime();
    const isHeard = silenceMs !== null && (transport === "http" || silenceMs < SOCKET_SILENCE_MS);
    const trouble = row.socketTrouble ?? row.postTrouble;
    const state = isHeard ? "connected" : "waiting";
    return { workspace, botName, apiUrl, transport, trouble, state: row.socketTrouble ? "failing" : state };
  }

  /** Links, channels and threads stay only if the workspace is the same. Posts that wait are tried at once. */
  async save({ botToken, appToken, signingSecret, ...plain }: OpenSlackConnection): Promise<void> {
    const { workspaceId } = plain;
    const sealedTokens = this.#secrets.seal(JSON.stringify({ botToken, appToken, signingSecret }), OWNER);
    const data = { ...plain, sealedTokens, heardAt: null, socketTrouble: null, postTrouble: null };
    await this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE slack_connection IN SHARE ROW EXCLUSIVE MODE`;
      await tx.slackConnection.deleteMany({ where: { workspaceId: { not: workspaceId } } });
      await tx.slackConnection.upsert({ where: { workspaceId }, create: data, update: data });
      await tx.$executeRaw`UPDATE slack_threads SET "dueAt" = now() WHERE failures > 0 AND holder IS NULL`;
      await noticeAccess(tx);
    });
  }

  async remove(): Promise<void> {
    await this.#db.slackConnection.deleteMany();
    await noticeAccess(this.#db);
  }

  /** Every message in the app's channels can be a request, so most of them write nothing. */
  async noteHeard(): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE slack_connection SET "heardAt" = now(), "socketTrouble" = NULL
      WHERE "heardAt" IS NULL OR "heardAt" < now() - interval '10 seconds' OR "socketTrouble" IS NOT NULL`;
  }

  async noteSocketTrouble(trouble: string): Promise<void> {
    await this.#db.slackConnection.updateMany({ data: { socketTrouble: oneLine(trouble, TROUBLE_CHARS) } });
  }

  /** Null when a post went well. */
  async notePost(trouble: string | null): Promise<void> {
    const postTrouble = trouble && oneLine(trouble, TROUBLE_CHARS);
    await this.#db.$executeRaw`
      UPDATE slack_connection SET "postTrouble" = ${postTrouble} WHERE "postTrouble" IS DISTINCT FROM ${postTrouble}`;
  }

  async pause(seconds: number): Promise<void> {
    await this.#db.$executeRaw`
      UPDATE slack_connection
      SET "pausedUntil" = greatest("pausedUntil", now() + ${seconds}::float8 * interval '1 second')`;
  }
}
