import { hash } from "node:crypto";
import {
  GitCredential,
  ImageLogin,
  type Page,
  type PageQuery,
  type ProofSettings,
  type Repo,
  type RepoEnvironment,
  type RepoSettings,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Repo as RepoRow } from "../generated/client.ts";
import { type Database, readPage, type Transaction } from "./database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "./errors.ts";
import { gitTokenSource, readWithForge, resolveForge } from "./forge/connection.ts";
import { type TeamScope, within } from "./owners.ts";
import { moveRepo } from "./people/move-repo.ts";
import type { Secrets } from "./secrets.ts";
import { NOT_ENDED } from "./tasks.ts";

export interface RepoChanges
  extends Partial<Pick<Repo, "name" | "url" | "setup" | "checks" | "trusted" | "settings">>,
    Partial<Pick<Repo, "teamId" | "needsOtherApprover" | "maxRunning">>,
    Partial<RepoEnvironment & ProofSettings> {
  credential?: GitCredential | null;
  imageLogin?: ImageLogin | null;
}

interface RepoRemote {
  url: string;
  credential: GitCredential | null;
  renew?(): Promise<GitCredential>;
}

export interface Grants {
  rules: string[];
  hostEntries: string[];
}

function environmentHashOf(row: RepoRow): string {
  const { url, setup, checks, image, devcontainer, sudo, variables, services, cpus, memoryMb } = row;
  const rehearsed = [url, setup, checks, image, devcontainer, sudo, variables, services, cpus, memoryMb];
  return hash("sha256", JSON.stringify(rehearsed)).slice(0, 16);
}

export class Repos {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  list(query: PageQuery, teams?: TeamScope): Promise<Page<Repo>> {
    return readPage(
      query,
      (page) => this.#db.repo.findMany({ ...page, where: { ...page.where, teamId: within(teams) } }),
      (row) => this.#toRepo(row),
    );
  }

  async get(id: string): Promise<Repo> {
    return this.#toRepo(await this.#row(id));
  }

  /** For an id in a request's body, where a wrong one is a bad field and not a missing page. */
  async named(repoId: string): Promise<Repo> {
    const row = await this.#db.repo.findUnique({ where: { id: repoId } });
    if (!row) throw new InvalidFieldError("repoId", "names no repo");
    return this.#toRepo(row);
  }

  /** For git only: the credential is in the clear. A GitHub App serves a repo that has none of its own. */
  async remote(id: string): Promise<RepoRemote> {
    const row = await readWithForge(this.#db, id);
    const credential = this.#credential(row);
    const renew = credential ? undefined : gitTokenSource(resolveForge(row, this.#secrets), row.url);
    return { url: row.url, credential, ...(renew && { renew }) };
  }

  /** For the sandbox driver only: the password is in the clear. */
  async imageLogin(id: string): Promise<ImageLogin | null> {
    return this.#imageLogin(await this.#row(id));
  }

  async create(fields: RepoChanges & { name: string; url: string }): Promise<Repo> {
    const { teamId, credential, imageLogin, ...plain } = fields;
    const team = await this.#db.team.findFirst({ where: { id: teamId }, orderBy: { id: "asc" } });
    if (!team) throw new InvalidFieldError("teamId", "names no team");
    const id = newId();
    const data = {
      ...plain,
      id,
      teamId: team.id,
      settings: plain.settings ?? {},
      checks: plain.checks ?? [],
      sealedCredential: this.#seal(credential, id),
      sealedImageLogin: this.#seal(imageLogin, id),
    };
    return this.#toRepo(await this.#db.repo.create({ data }));
  }

  async update(id: string, { teamId, credential, imageLogin, ...plain }: RepoChanges): Promise<Repo> {
    await this.#row(id);
    const data = {
      ...plain,
      sealedCredential: this.#seal(credential, id),
      sealedImageLogin: this.#seal(imageLogin, id),
    };
    return this.#db.$transaction(async (tx) => {
      if (teamId !== undefined) await moveRepo(tx, id, teamId);
      return this.#toRepo(await tx.repo.update({ where: { id }, data }));
    });
  }

  /** Deletes its tasks too. */
  async remove(id: string): Promise<void> {
    await this.#row(id);
    await this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`SELECT 1 FROM repos WHERE id = ${id} FOR UPDATE`;
      const open = await tx.task.count({ where: { repoId: id, status: NOT_ENDED } });
      if (open > 0)
        throw new ConflictError(`${open} of this repo's tasks have not ended. Cancel them first.`);
      await tx.repo.deleteMany({ where: { id } });
    });
  }

  async ids(): Promise<string[]> {
    return (await this.#db.repo.findMany({ select: { id: true } })).map(({ id }) => id);
  }

  async #row(id: string): Promise<RepoRow> {
    const row = await this.#db.repo.findUnique({ where: { id } });
    if (!row) throw new NotFoundError("repo", id);
    return row;
  }

  #seal(credential: GitCredential | ImageLogin | null | undefined, id: string): string | null | undefined {
    return credential && this.#secrets.seal(JSON.stringify(credential), id);
  }

  #credential({ id, sealedCredential }: RepoRow): GitCredential | null {
    return sealedCredential
      ? GitCredential.parse(JSON.parse(this.#secrets.open(sealedCredential, id)))
      : null;
  }

  #imageLogin({ id, sealedImageLogin }: RepoRow): ImageLogin | null {
    return sealedImageLogin ? ImageLogin.parse(JSON.parse(this.#secrets.open(sealedImageLogin, id))) : null;
  }

  #toRepo(row: RepoRow): Repo {
    const { sealedCredential: _, sealedImageLogin: __, settings, createdAt, ...plain } = row;
    const imageLogin = this.#imageLogin(row);
    const credential = this.#credential(row);
    return {
      ...plain,
      // Not parsed: approvals may have grown a list past what one request is allowed to send.
      settings: settings as RepoSettings,
      credential: credential && {
        type: credential.type,
        publicKey: credential.type === "deployKey" ? credential.publicKey : null,
      },
      checks: row.checks as Repo["checks"],
      variables: row.variables as Repo["variables"],
      services: row.services as Repo["services"],
      environmentHash: environmentHashOf(row),
      imageLogin: imageLogin && { username: imageLogin.username },
      createdAt: createdAt.toISOString(),
    };
  }
}

/** Adds what a person allowed for the whole repo to its settings. */
export async function addGrants(
  tx: Transaction,
  repoId: string,
  { rules, hostEntries }: Grants,
): Promise<void> {
  const [{ settings }] = await tx.$queryRaw<[{ settings: RepoSettings }]>`
    SELECT settings FROM repos WHERE id = ${repoId} FOR NO KEY UPDATE`;
  const { permissions, sandbox } = settings;
  if (rules.length > 0) {
    settings.permissions = { ...permissions, allow: [...new Set([...(permissions?.allow ?? []), ...rules])] };
  }
  if (hostEntries.length > 0) {
    const allowedDomains = [...new Set([...(sandbox?.network?.allowedDomains ?? []), ...hostEntries])];
    settings.sandbox = { ...sandbox, network: { ...sandbox?.network, allowedDomains } };
  }
  await tx.repo.update({ where: { id: repoId }, data: { settings } });
}
