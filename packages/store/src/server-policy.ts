import {
  DEFAULT_SETTINGS,
  type RepoSettings,
  type ServerPolicy,
  type UpdatePolicyRequest,
} from "@nightjar/protocol";
import { Prisma } from "../generated/client.ts";
import type { Database } from "./database.ts";
import { InvalidFieldError } from "./errors.ts";

export class ServerPolicies {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async get(): Promise<ServerPolicy> {
    const row = await this.#db.serverPolicy.findFirst();
    return {
      settings: (row?.settings as RepoSettings | null | undefined) ?? DEFAULT_SETTINGS,
      allowBypass: row?.allowBypass ?? false,
      allowTerminal: row?.allowTerminal ?? true,
      classifierModel: row?.classifierModel ?? null,
    };
  }

  async update({ settings, ...plain }: UpdatePolicyRequest): Promise<ServerPolicy> {
    const { classifierModel: name } = plain;
    if (name && !(await this.#db.model.findUnique({ where: { name } }))) {
      throw new InvalidFieldError("classifierModel", "is not a saved model");
    }
    await this.#db.serverPolicy.createMany({ data: {}, skipDuplicates: true });
    await this.#db.serverPolicy.updateMany({
      data: { ...plain, settings: settings === null ? Prisma.DbNull : settings },
    });
    return this.get();
  }
}
