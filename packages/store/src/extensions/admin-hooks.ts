import {
  AdminHook,
  type CreateHookRequest,
  canBlock,
  EXTENSION_LIMITS,
  type UpdateHookRequest,
  webAddressProblem,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { AdminHook as HookRow } from "../../generated/client.ts";
import type { Database, Transaction } from "../database.ts";
import { ConflictError, InvalidFieldError, NotFoundError } from "../errors.ts";
import type { Secrets } from "../secrets.ts";

/** It holds the headers' values, so it never leaves the server. */
export interface OpenHook extends Omit<AdminHook, "headerNames"> {
  headers: Record<string, string>;
}

function shown({ headers, ...hook }: OpenHook): AdminHook {
  return { ...hook, headerNames: Object.keys(headers) };
}

function originOf({ kind, target }: Pick<AdminHook, "kind" | "target">): string | undefined {
  return kind === "http" ? URL.parse(target)?.origin : undefined;
}

async function check(tx: Transaction, hook: CreateHookRequest, id: string): Promise<void> {
  const { name, event, kind, target, headers = {}, failureBlocks, repoId } = hook;
  const problem = kind === "http" && webAddressProblem(target);
  if (problem) throw new InvalidFieldError("target", problem);
  if (kind !== "http" && Object.keys(headers).length > 0)
    throw new InvalidFieldError("headers", "are only for an http hook");
  if (failureBlocks && !canBlock(event))
    throw new InvalidFieldError("failureBlocks", `cannot be set, since ${event} has nothing to block`);
  if (repoId && (await tx.repo.count({ where: { id: repoId } })) === 0)
    throw new InvalidFieldError("repoId", "names no repo");
  const others = await tx.adminHook.findMany({ where: { id: { not: id } }, select: { name: true } });
  if (others.some((other) => other.name === name))
    throw new InvalidFieldError("name", "is already the name of a hook");
  if (others.length >= EXTENSION_LIMITS.adminHooks)
    throw new ConflictError(`There can be at most ${EXTENSION_LIMITS.adminHooks} hooks.`);
}

export class AdminHooks {
  readonly #db: Database;
  readonly #secrets: Secrets;

  constructor(db: Database, secrets: Secrets) {
    this.#db = db;
    this.#secrets = secrets;
  }

  async list(): Promise<AdminHook[]> {
    return (await this.#db.adminHook.findMany({ orderBy: { id: "asc" } })).map((row) =>
      shown(this.#open(row)),
    );
  }

  /** Those that run in a repo's tasks, oldest first. */
  async openFor(repoId: string): Promise<OpenHook[]> {
    const where = { enabled: true, OR: [{ repoId: null }, { repoId }] };
    return (await this.#db.adminHook.findMany({ where, orderBy: { id: "asc" } })).map((row) =>
      this.#open(row),
    );
  }

  create(request: CreateHookRequest): Promise<AdminHook> {
    return this.#change((tx) => this.#save(tx, newId(), request));
  }

  update(id: string, changes: UpdateHookRequest): Promise<AdminHook> {
    return this.#change(async (tx) => {
      const row = await tx.adminHook.findUnique({ where: { id } });
      if (!row) throw new NotFoundError("hook", id);
      const { id: _id, updatedAt: _updatedAt, ...saved } = this.#open(row);
      const hook = { ...saved, ...changes };
      if (!changes.headers && row.sealedHeaders && originOf(hook) !== originOf(saved))
        throw new InvalidFieldError(
          "headers",
          "must be given again, or removed, when the hook's host changes",
        );
      return this.#save(tx, id, hook);
    });
  }

  async remove(id: string): Promise<void> {
    const { count } = await this.#db.adminHook.deleteMany({ where: { id } });
    if (count === 0) throw new NotFoundError("hook", id);
  }

  /** One at a time, so that the checks still hold when a change commits. */
  #change(work: (tx: Transaction) => Promise<AdminHook>): Promise<AdminHook> {
    return this.#db.$transaction(async (tx) => {
      await tx.$executeRaw`LOCK TABLE admin_hooks IN SHARE ROW EXCLUSIVE MODE`;
      return work(tx);
    });
  }

  async #save(tx: Transaction, id: string, hook: CreateHookRequest): Promise<AdminHook> {
    await check(tx, hook, id);
    const { headers = {}, ...plain } = hook;
    const hasHeaders = Object.keys(headers).length > 0;
    const sealedHeaders = hasHeaders ? this.#secrets.seal(JSON.stringify(headers), `hook/${id}`) : null;
    const data = { ...plain, sealedHeaders };
    return shown(
      this.#open(await tx.adminHook.upsert({ where: { id }, create: { id, ...data }, update: data })),
    );
  }

  #open({ sealedHeaders, updatedAt, ...row }: HookRow): OpenHook {
    return {
      ...row,
      event: AdminHook.shape.event.parse(row.event),
      kind: AdminHook.shape.kind.parse(row.kind),
      headers: sealedHeaders ? JSON.parse(this.#secrets.open(sealedHeaders, `hook/${row.id}`)) : {},
      updatedAt: updatedAt.toISOString(),
    };
  }
}
