import { AsyncLocalStorage } from "node:async_hooks";
import { type Actor, type AuditChange, actionInWords, clipped } from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Transaction } from "../database.ts";
import { searchable } from "./words.ts";

const VALUE_CHARS = 2000;

export interface NewAuditEntry {
  actor: Actor;
  action: string;
  target: { kind: string; id?: string | null; name?: string | null };
  teamId?: string | null;
  repoId?: string | null;
  /** They are kept for good, so they must hold no secret. */
  changes?: AuditChange[];
  /** An entry whose key is taken is dropped. */
  requestKey?: string;
}

/** The request that is being answered. */
export interface AuditedRequest {
  /** `via` names a way in that is not the API's routes. */
  caller?: { actor: Actor; tokenId: string | null; via?: string };
  /** Set once the route has written an entry of its own. */
  isRecorded: boolean;
}

export const auditedRequest = new AsyncLocalStorage<AuditedRequest>();

function asValue(text: string | null | undefined): string | null {
  return typeof text === "string" ? clipped(text, VALUE_CHARS) : null;
}

function callerAs({ id, name }: Actor): AuditedRequest["caller"] {
  const caller = auditedRequest.getStore()?.caller;
  return caller?.actor.id === id && caller.actor.name === name ? caller : undefined;
}

/** Writing an id again changes nothing. */
export async function insertEntry(
  db: Transaction,
  id: string,
  at: Date,
  entry: NewAuditEntry,
): Promise<void> {
  const { actor, action, target, teamId = null, repoId = null, requestKey = null } = entry;
  const { tokenId = null, via } = callerAs(actor) ?? {};
  const wayIn = via ? [{ field: "via", from: null, to: via }] : [];
  const changes = [...(entry.changes ?? []), ...wayIn].map(({ field, from, to }) => ({
    field: asValue(field),
    from: asValue(from),
    to: asValue(to),
  }));
  const [actorName, targetName] = [asValue(actor.name), asValue(target.name)];
  const words = searchable(actorName, actionInWords(action), targetName, ...changes.flatMap(Object.values));
  await db.$executeRaw`
    INSERT INTO audit_entries (id, at, "actorId", "actorName", "tokenId", action, "targetKind", "targetId",
                               "targetName", "teamId", "repoId", changes, "requestKey", words)
    VALUES (${id}::uuid, ${at}::timestamptz, ${actor.id}, ${actorName}, ${tokenId}, ${action}, ${target.kind},
            ${asValue(target.id)}, ${targetName}, ${teamId}, ${repoId}, ${JSON.stringify(changes)}::jsonb,
            ${requestKey}, ${words})
    ON CONFLICT DO NOTHING`;
}

/** Inside a request, this entry takes the place of the one that the API would write for the route. */
export async function recordAudit(db: Transaction, entry: NewAuditEntry): Promise<void> {
  const [{ at, micros }] = await db.$queryRaw<[{ at: Date; micros: number }]>`
    SELECT date_trunc('milliseconds', now) AS at, extract(microseconds FROM now)::int % 1000 AS micros
    FROM clock_timestamp() now`;
  await insertEntry(db, newId({ msecs: at.getTime(), seq: micros }), at, entry);
  const request = auditedRequest.getStore();
  if (request) request.isRecorded = true;
}
