import {
  type Actor,
  type CreateTokenRequest,
  DEFAULT_TOKEN_DAYS,
  type NewToken,
  type Page,
  type PageQuery,
  Scope,
  type Token,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Prisma, Token as TokenRow } from "../../generated/client.ts";
import { type Database, readPage } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import { noticeAccess } from "../feed/notices.ts";
import { hashOf, inDays, newSecret } from "./bearer-secrets.ts";
import { requireTeams } from "./teams.ts";

/** By which a secret scanner can tell one. */
const PREFIX = "njt_";
const HINT_CHARS = 4;
const TOKENS_PER_HOLDER = 200;
const USE_RECORDED_EVERY_MS = 60_000;

/** A person's id, or null for the service. */
type Holder = string | null;

export interface OpenToken extends Token {
  userId: Holder;
}

function toToken(row: TokenRow): Token {
  return {
    id: row.id,
    name: row.name,
    hint: row.hint,
    scopes: Scope.options.filter((scope) => row.scopes.includes(scope)),
    teamIds: row.teamIds as Token["teamIds"],
    createdBy: row.createdBy as Actor,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString() ?? null,
    lastUsedAt: row.lastUsedAt?.toISOString() ?? null,
  };
}

function unexpired(): Pick<Prisma.TokenWhereInput, "OR"> {
  return { OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
}

export class Tokens {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  list(userId: Holder, query: PageQuery): Promise<Page<Token>> {
    return readPage(
      query,
      (page) => this.#db.token.findMany({ ...page, where: { ...page.where, userId } }),
      toToken,
    );
  }

  async create(userId: Holder, request: CreateTokenRequest, createdBy: Actor): Promise<NewToken> {
    const { name, teamIds, expiresInDays = DEFAULT_TOKEN_DAYS } = request;
    const isAdmin = request.scopes.includes("admin");
    if (isAdmin && teamIds)
      throw new InvalidFieldError("teamIds", "cannot limit the scope admin, which reaches every team");
    await requireTeams(this.#db, teamIds ?? [], "teamIds");
    if ((await this.#db.token.count({ where: { userId } })) >= TOKENS_PER_HOLDER)
      throw new ConflictError(`There are ${TOKENS_PER_HOLDER} tokens already. Revoke one first.`);
    const { secret, secretHash } = newSecret(PREFIX);
    const row = await this.#db.token.create({
      data: {
        ...{ id: newId(), userId, name, secretHash, createdBy },
        hint: secret.slice(-HINT_CHARS),
        scopes: isAdmin ? Scope.options : request.scopes,
        teamIds: teamIds ?? undefined,
        expiresAt: expiresInDays === null ? null : inDays(expiresInDays),
      },
    });
    return { ...toToken(row), secret };
  }

  async revoke(userId: Holder, id: string): Promise<void> {
    await this.#db.$transaction(async (tx) => {
      if ((await tx.token.deleteMany({ where: { id, userId } })).count === 0)
        throw new NotFoundError("token", id);
      await noticeAccess(tx);
    });
  }

  /** Finds the token that a request presents, and records its use. */
  async use(secret: string): Promise<OpenToken | null> {
    const token = secret.startsWith(PREFIX) ? await this.find({ secretHash: hashOf(secret) }) : null;
    if (token && Date.now() - Date.parse(token.lastUsedAt ?? "0") > USE_RECORDED_EVERY_MS)
      await this.#db.token.updateMany({ where: { id: token.id }, data: { lastUsedAt: new Date() } });
    return token;
  }

  async find(which: { id: string } | { secretHash: string }): Promise<OpenToken | null> {
    const row = await this.#db.token.findFirst({ where: { ...which, ...unexpired() } });
    return row && { ...toToken(row), userId: row.userId };
  }

  /** Those of `ids` that have neither been revoked nor expired. */
  async open(ids: string[]): Promise<Set<string>> {
    const rows = await this.#db.token.findMany({
      where: { id: { in: ids }, ...unexpired() },
      select: { id: true },
    });
    return new Set(rows.map(({ id }) => id));
  }
}
