import { EXTENSION_LIMITS, type McpCredential, type SaveMcpCredentialRequest } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { McpCredential as CredentialRow } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import { lockRepo } from "../lock-repo.ts";
import type { Secrets } from "../secrets.ts";

const MIN_VALUE_CHARS = 8;

export interface OpenMcpCredential extends McpCredential {
  value: string;
}

type Place = Pick<CredentialRow, "repoId" | "origin" | "header">;

/** The origin is part of the seal, so that no change to the row can send the value elsewhere. */
function ownerOf({ repoId, origin, header }: Place): string {
  return `mcp/${repoId}/${origin}/${header}`;
}

function toCredential({ id, origin, header, scheme, updatedAt }: CredentialRow): McpCredential {
  return { id, origin, header, scheme, updatedAt: updatedAt.toISOString() };
}

export class McpCredentials {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  async list(repoId: string): Promise<McpCredential[]> {
    return (await this.#rows(repoId)).map(toCredential);
  }

  /** With their values in the clear. */
  async open(repoId: string): Promise<OpenMcpCredential[]> {
    return (await this.#rows(repoId)).map((row) => ({
      ...toCredential(row),
      value: this.#secrets.open(row.sealedValue, ownerOf(row)),
    }));
  }

  /** Replaces the one for the same origin and header. */
  async save(repoId: string, request: SaveMcpCredentialRequest): Promise<McpCredential> {
    const header = (request.header ?? "Authorization").toLowerCase();
    const place = { repoId, origin: new URL(request.url).origin, header };
    const scheme = request.scheme ?? (header === "authorization" ? "Bearer" : "");
    // People paste the whole header's value, scheme and all.
    const value = request.value.replace(new RegExp(`^${scheme} +`, "i"), "");
    if (value.length < MIN_VALUE_CHARS)
      throw new InvalidFieldError("value", `must be ${MIN_VALUE_CHARS} characters or more after its scheme`);
    const fields = { scheme, sealedValue: this.#secrets.seal(value, ownerOf(place)) };
    return this.#db.$transaction(async (tx) => {
      await lockRepo(tx, repoId);
      if (
        (await tx.mcpCredential.count({ where: { repoId, NOT: place } })) >= EXTENSION_LIMITS.mcpCredentials
      )
        throw new ConflictError(`A repo holds at most ${EXTENSION_LIMITS.mcpCredentials} MCP credentials.`);
      const create = { id: newId(), ...place, ...fields };
      return toCredential(
        await tx.mcpCredential.upsert({ where: { repoId_origin_header: place }, create, update: fields }),
      );
    });
  }

  async remove(repoId: string, id: string): Promise<void> {
    const { count } = await this.#db.mcpCredential.deleteMany({ where: { repoId, id } });
    if (count === 0) throw new NotFoundError("credential", id);
  }

  #rows(repoId: string): Promise<CredentialRow[]> {
    return this.#db.mcpCredential.findMany({
      where: { repoId },
      orderBy: [{ origin: "asc" }, { header: "asc" }],
    });
  }
}
