import { unescape as percentDecode } from "node:querystring";
import { INPUT_LIMITS, type Secret, type SecretAttachment } from "@nightjar/protocol";
import { Prisma, type Secret as SecretRow } from "../generated/client.ts";
import type { Database } from "./database.ts";
import { ConflictError, NotFoundError } from "./errors.ts";
import { lockRepo } from "./lock-repo.ts";
import { Masker } from "./masking/masker.ts";
import type { Secrets } from "./secrets.ts";

export interface OpenSecret extends Omit<Secret, "updatedAt"> {
  value: string;
}

function toSecret({ name, kind, attachment, updatedAt }: SecretRow): Secret {
  return { name, kind, attachment, updatedAt: updatedAt.toISOString() } as Secret;
}

/** The proxy takes a repo's path with `.git` and without for the same. */
function placeOf({ path = "" }: SecretAttachment): string {
  return percentDecode(path).replace(/(?<=[^/])\.git(?=\/|$)/g, "");
}

function sameHeader({ attachment: one }: Pick<Secret, "attachment">, { attachment: other }: Secret): boolean {
  if (!one || !other) return false;
  return (
    one.host === other.host &&
    one.port === other.port &&
    placeOf(one) === placeOf(other) &&
    one.header.toLowerCase() === other.header.toLowerCase()
  );
}

export class RepoSecrets {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  async list(repoId: string): Promise<Secret[]> {
    return (await this.#rows(repoId)).map(toSecret);
  }

  /** With their values in the clear. */
  async open(repoId: string): Promise<OpenSecret[]> {
    return (await this.#rows(repoId)).map((row) => ({
      ...toSecret(row),
      value: this.#secrets.open(row.sealedValue, `${repoId}/${row.name}`),
    }));
  }

  async masker(repoId: string): Promise<Masker> {
    return new Masker(await this.open(repoId));
  }

  /** Replaces a secret of the same name. */
  save(repoId: string, secret: OpenSecret): Promise<Secret> {
    const { name, kind, value } = secret;
    const fields = {
      kind,
      attachment: secret.attachment ?? Prisma.DbNull,
      sealedValue: this.#secrets.seal(value, `${repoId}/${name}`),
    };
    return this.#db.$transaction(async (tx) => {
      await lockRepo(tx, repoId);
      const others = (await tx.secret.findMany({ where: { repoId, name: { not: name } } })).map(toSecret);
      if (others.length >= INPUT_LIMITS.secretsPerRepo) {
        throw new ConflictError(`A repo holds at most ${INPUT_LIMITS.secretsPerRepo} secrets.`);
      }
      const rival = others.find((other) => sameHeader(secret, other));
      if (rival)
        throw new ConflictError(`${rival.name} is already sent to that host and path in that header.`);
      const where = { repoId_name: { repoId, name } };
      return toSecret(await tx.secret.upsert({ where, create: { repoId, name, ...fields }, update: fields }));
    });
  }

  async remove(repoId: string, name: string): Promise<void> {
    const { count } = await this.#db.secret.deleteMany({ where: { repoId, name } });
    if (count === 0) throw new NotFoundError("secret", name);
  }

  #rows(repoId: string): Promise<SecretRow[]> {
    return this.#db.secret.findMany({ where: { repoId }, orderBy: { name: "asc" } });
  }
}
