import {
  CloudFields,
  type CreateModelRequest,
  type ModelConnection,
  Prices,
  splitModelName,
  type UpdateModelRequest,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import { type Model as ModelRow, Prisma } from "../generated/client.ts";
import type { Database, Transaction } from "./database.ts";
import { ConflictError, NotFoundError } from "./errors.ts";
import { DEFAULT_FIRST, isForTeam } from "./people/allowed-model.ts";
import { requireTeams } from "./people/teams.ts";
import type { Secrets } from "./secrets.ts";
import { NOT_ENDED } from "./tasks.ts";

/** It holds the key, so it never leaves the server. */
export interface StoredModel extends ModelConnection {
  id: string;
  isDefault: boolean;
  isFallback: boolean;
  teamIds: string[] | null;
  fromEnvironment: boolean;
  createdAt: string;
}

type Sealed = Pick<ModelConnection, "key"> & CloudFields;

const SEALED_FIELDS = ["key", ...CloudFields.keyof().options] as const;

/** These seal a JSON document of their fields. The others seal the bare key. */
function sealsDocument(name: string): boolean {
  return ["bedrock", "vertex"].includes(splitModelName(name).provider);
}

export class Models {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  /** Oldest first. With a team, only those that it may use, of which one is its default. */
  async list(teamId?: string): Promise<StoredModel[]> {
    const rows = await this.#db.model.findMany({ orderBy: DEFAULT_FIRST });
    return rows
      .filter((row) => teamId === undefined || isForTeam(row, teamId))
      .map((row, index) => this.#toModel({ ...row, isDefault: index === 0 }))
      .sort((one, other) => (one.id < other.id ? -1 : 1));
  }

  async get(id: string): Promise<StoredModel> {
    const row = await this.#db.model.findUnique({ where: { id } });
    if (!row) throw new NotFoundError("model", id);
    return this.#toModel(row);
  }

  async create({ name, ...fields }: CreateModelRequest): Promise<StoredModel> {
    const id = newId();
    await this.#change(async (tx) => {
      if (await tx.model.findUnique({ where: { name } }))
        throw new ConflictError(`${name} is already saved.`);
      await tx.model.create({ data: { id, name } });
      await this.#apply(tx, id, fields);
    });
    return this.get(id);
  }

  async update(id: string, fields: UpdateModelRequest): Promise<StoredModel> {
    await this.get(id);
    await this.#change((tx) => this.#apply(tx, id, fields));
    return this.get(id);
  }

  async remove(id: string): Promise<void> {
    const { name } = await this.get(id);
    await this.#change(async (tx) => {
      const open = await tx.task.count({
        where: { status: NOT_ENDED, progress: { path: ["model"], equals: name } },
      });
      if (open > 0) {
        throw new ConflictError(
          `${open} of this model's tasks have not ended. Cancel them, or give them another model, first.`,
        );
      }
      await tx.model.deleteMany({ where: { id } });
    });
  }

  /** Makes the environment's model the default. Null drops one that the environment no longer names. */
  async saveFromEnvironment(connection: ModelConnection | null): Promise<void> {
    await this.#change(async (tx) => {
      await tx.model.deleteMany({ where: { fromEnvironment: true, name: { not: connection?.name ?? "" } } });
      if (!connection) return;
      const { name, url, contextTokens, prices } = connection;
      const { id } = await tx.model.upsert({
        where: { name },
        create: { id: newId(), name, fromEnvironment: true },
        update: {},
      });
      await this.#apply(tx, id, {
        url,
        ...Object.fromEntries(SEALED_FIELDS.map((field) => [field, connection[field] ?? null])),
        isDefault: true,
        contextTokens: contextTokens ?? undefined,
        prices: prices ?? undefined,
      });
    });
  }

  /** One change at a time, after which exactly one model is the default. */
  async #change(change: (tx: Transaction) => Promise<unknown>): Promise<void> {
    await this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE models IN EXCLUSIVE MODE`;
      await change(tx);
      const chosen = await tx.model.findFirst({ orderBy: DEFAULT_FIRST });
      if (chosen && !chosen.isDefault)
        await tx.model.update({ where: { id: chosen.id }, data: { isDefault: true } });
    });
  }

  async #apply(tx: Transaction, id: string, fields: UpdateModelRequest): Promise<void> {
    const { url, contextTokens, prices, isDefault, isFallback, teamIds } = fields;
    await requireTeams(tx, teamIds ?? [], "teamIds");
    if (isDefault) await tx.model.updateMany({ data: { isDefault: false } });
    if (isFallback) await tx.model.updateMany({ data: { isFallback: false } });
    await tx.model.update({
      where: { id },
      data: {
        url,
        contextTokens,
        isDefault,
        isFallback,
        sealedKey: this.#seal(await tx.model.findUniqueOrThrow({ where: { id } }), fields),
        prices: prices === null ? Prisma.DbNull : prices,
        teamIds: teamIds === null ? Prisma.DbNull : teamIds,
      },
    });
  }

  /** Undefined leaves the column as it is. */
  #seal(row: ModelRow, fields: UpdateModelRequest): string | null | undefined {
    if (!sealsDocument(row.name)) return fields.key && this.#secrets.seal(fields.key, row.id);
    const saved = this.#open(row);
    const merged = SEALED_FIELDS.map((field) => [
      field,
      fields[field] === undefined ? saved[field] : fields[field],
    ]);
    return this.#secrets.seal(JSON.stringify(Object.fromEntries(merged)), row.id);
  }

  #open({ id, name, sealedKey }: ModelRow): Sealed {
    const text = sealedKey && this.#secrets.open(sealedKey, id);
    return text && sealsDocument(name) ? { key: null, ...JSON.parse(text) } : { key: text };
  }

  #toModel(row: ModelRow): StoredModel {
    const { sealedKey: _, prices, createdAt, ...plain } = row;
    return {
      ...plain,
      ...this.#open(row),
      prices: Prices.nullable().parse(prices),
      teamIds: row.teamIds as StoredModel["teamIds"],
      createdAt: createdAt.toISOString(),
    };
  }
}
