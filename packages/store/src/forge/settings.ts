import { randomBytes } from "node:crypto";
import { type ForgeAuth, ForgeError } from "@nightjar/forges";
import type { ForgeAuthRequest, ForgeType, RepoForge, UpdateForgeRequest } from "@nightjar/protocol";
import type { Forge as ForgeRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { InvalidFieldError, NotFoundError } from "../errors.ts";
import { lockRepo } from "../lock-repo.ts";
import type { Secrets } from "../secrets.ts";
import {
  type BoundAuth,
  type ForgeConnection,
  hostsOf,
  NO_FORGE,
  type Place,
  placeOf,
  type RepoWithForge,
  readWithForge,
  resolveForge,
  TRIGGER_DEFAULTS,
} from "./connection.ts";

const RECENT_OUTCOMES = 10;
const TROUBLE_CHARS = 500;
const NO_TROUBLE = { trouble: null, troubleAt: null };

function withoutSecret(auth: ForgeAuth | null): RepoForge["auth"] {
  if (auth?.type !== "githubApp") return { type: auth?.type ?? "gitToken" };
  return { type: auth.type, appId: auth.appId, installationId: auth.installationId };
}

/** Fit for a text column, whatever a forge put into it. */
export function asNote(text: string): string {
  return text
    .replace(/\p{Cc}+/gu, " ")
    .slice(0, TROUBLE_CHARS)
    .toWellFormed();
}

/** Repos' forge settings. */
export class Forges {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** Null for a repo without a forge. Rejects with a `ForgeError` when its settings cannot be used. */
  async connection(repoId: string): Promise<ForgeConnection | null> {
    const { connection, problem } = resolveForge(await readWithForge(this.#db, repoId), this.#secrets);
    if (problem) throw new ForgeError("auth", problem.message);
    return connection;
  }

  /** Null unless the repo exists and takes webhooks. */
  async webhook(repoId: string): Promise<(Place & { type: ForgeType; secret: string }) | null> {
    const repo = await this.#db.repo.findUnique({ where: { id: repoId }, include: { forge: true } });
    if (repo?.forge?.triggers !== "webhook") return null;
    const { type, location } = resolveForge(repo, this.#secrets);
    return (
      type && location && { repoId, place: placeOf(location), type, secret: this.#webhookSecret(repo.forge) }
    );
  }

  async describe(repoId: string, webhookUrl: string): Promise<RepoForge> {
    const repo = await readWithForge(this.#db, repoId);
    const { forge } = repo;
    const { connection: _, ownAuth, problem, ...settings } = resolveForge(repo, this.#secrets);
    const recent = await this.#db.forgeJob.findMany({
      where: { repoId, outcome: { not: null } },
      orderBy: { id: "desc" },
      take: RECENT_OUTCOMES,
    });
    const takesWebhooks = settings.type && forge?.triggers === "webhook";
    return {
      ...settings,
      apiUrl: forge?.apiUrl ?? null,
      auth: withoutSecret(ownAuth),
      problem: problem?.message ?? null,
      webhook: takesWebhooks ? { url: webhookUrl, secret: this.#webhookSecret(forge) } : null,
      heardAt: forge?.heardAt?.toISOString() ?? null,
      trouble:
        forge?.trouble && forge.troubleAt
          ? { at: forge.troubleAt.toISOString(), message: forge.trouble }
          : null,
      recent: recent.map(({ createdAt, outcome }) => ({
        at: createdAt.toISOString(),
        outcome: outcome ?? "",
      })),
    };
  }

  /** Refuses settings that could not be used. */
  async update(repoId: string, { type, auth, mention, ...plain }: UpdateForgeRequest): Promise<void> {
    await this.#db.$transaction(async (tx) => {
      await lockRepo(tx, repoId);
      const repo = await readWithForge(tx, repoId);
      const first = { repoId, ...TRIGGER_DEFAULTS, sealedWebhookSecret: this.#newWebhookSecret(repoId) };
      const before = repo.forge ?? (await tx.forge.create({ data: first }));
      const data = {
        ...plain,
        ...NO_TROUBLE,
        pollAt: new Date(0),
        ...(mention !== undefined && { mention: mention.replace(/^@/, "") }),
        ...(type !== undefined && { type: type ?? NO_FORGE }),
      };
      const changed = { ...repo, forge: { ...before, ...data } };
      const sealedAuth = auth ? this.#sealAuth(changed, auth) : before.sealedAuth;
      const after = resolveForge({ ...repo, forge: { ...changed.forge, sealedAuth } }, this.#secrets);
      if (after.problem) throw new InvalidFieldError(after.problem.field, after.problem.message);
      if (type === undefined && after.type === null) throw new InvalidFieldError("type", "is required");
      const startsAnew = after.type === null || after.triggers !== before.triggers;
      await tx.forge.update({
        where: { repoId },
        data: {
          ...data,
          sealedAuth,
          ...(startsAnew && { pollCursor: null, pollHeldUntil: null, heardAt: null }),
        },
      });
    });
  }

  async replaceWebhookSecret(repoId: string): Promise<void> {
    const data = { sealedWebhookSecret: this.#newWebhookSecret(repoId) };
    const { count } = await this.#db.forge.updateMany({ where: { repoId, triggers: "webhook" }, data });
    if (count === 0) throw new NotFoundError("repo that takes webhooks", repoId);
  }

  async noteHeard(repoId: string): Promise<void> {
    await this.#db.forge.updateMany({ where: { repoId }, data: { heardAt: new Date(), ...NO_TROUBLE } });
  }

  async clearTrouble(repoId: string, startsWith = ""): Promise<void> {
    await this.#db.forge.updateMany({ where: { repoId, trouble: { startsWith } }, data: NO_TROUBLE });
  }

  /** Keeps the time at which the trouble began, so that a stranger's bad requests cost no writes. */
  async noteTrouble(repoId: string, message: string): Promise<void> {
    const trouble = asNote(message);
    await this.#db.forge.updateMany({
      where: { repoId, OR: [{ trouble: null }, { trouble: { not: trouble } }] },
      data: { trouble, troubleAt: new Date() },
    });
  }

  #sealAuth(repo: RepoWithForge, auth: ForgeAuthRequest): string | null {
    if (auth.type === "gitToken") return null;
    const { location, problem } = resolveForge(repo, this.#secrets);
    if (!location)
      throw new InvalidFieldError("type", problem?.message ?? "is required with a token or an App");
    const bound: BoundAuth = { auth, hosts: hostsOf(repo.url, location) };
    return this.#secrets.seal(JSON.stringify(bound), `${repo.id}/forge/auth`);
  }

  #newWebhookSecret(repoId: string): string {
    return this.#secrets.seal(randomBytes(32).toString("hex"), `${repoId}/forge/webhook`);
  }

  #webhookSecret({ repoId, sealedWebhookSecret }: ForgeRow): string {
    return this.#secrets.open(sealedWebhookSecret, `${repoId}/forge/webhook`);
  }
}
