import type { AuditChange } from "@nightjar/protocol";
import { changesBetween, type NewAuditEntry, readTarget, type Store, type TargetRow } from "@nightjar/store";
import type { FastifyRequest } from "fastify";
import { actorOf } from "../../../auth/caller.ts";
import { withCommand } from "./audit-commands.ts";

/** By the first part of the path, where dropping its `s` does not give the word. */
const KINDS: Record<string, string> = {
  people: "person",
  auth: "person",
  notifications: "person",
  batches: "batch",
  "service-tokens": "token",
  "mail-server": "mail server",
};
/** Paths that are about the caller. */
const OWN = ["auth", "notifications"];
const NAMING_FIELD = /(?:^|\.)(team|repo|user)Ids?$/;

type Fields = Record<string, unknown>;

function textOf(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

function nameOf(row: Fields | null): string | undefined {
  return textOf(row?.name ?? row?.title ?? row?.email);
}

/** What `/api/v1/repos/:id/forge` is about: a repo, and a part of it and not its own row. */
function placeOf({ routeOptions, params, caller }: FastifyRequest): {
  kind: string;
  id?: string;
  isPart: boolean;
} {
  const [first = "", ...rest] = (routeOptions.url ?? "").split("/").slice(3);
  const id = OWN.includes(first) ? caller?.me.id : (params as Fields).id;
  return {
    kind: KINDS[first] ?? first.replace(/s$/, ""),
    id: textOf(id),
    isPart: rest.some((part) => part !== ":id"),
  };
}

export function readNamed(store: Store, request: FastifyRequest): Promise<TargetRow | null> {
  const { kind, id } = placeOf(request);
  return readTarget(store.db, kind, id);
}

/** A field that the row has is compared before and after. Of any other, only what was sent is known. */
function changesOf(sent: Fields, before: TargetRow | null, after: TargetRow | null): AuditChange[] {
  return Object.entries(sent).flatMap(([name, value]) =>
    before && after && name in after
      ? changesBetween({ [name]: before[name] }, { [name]: after[name] })
      : changesBetween({}, { [name]: value }),
  );
}

/** What the request does not say, and what is lost with the row. */
function lastingFacts(kind: string, before: TargetRow | null, after: TargetRow | null): AuditChange[] {
  if (kind === "person" && before && !after) return changesBetween({}, { email: before.email });
  if (kind !== "token" || before || !after) return [];
  return [{ field: "expiresAt", from: null, to: (after.expiresAt as Date | null)?.toISOString() ?? "never" }];
}

/** An id alone says nothing once its team, repo or person is gone. */
async function withNames(store: Store, change: AuditChange): Promise<AuditChange> {
  const kind = NAMING_FIELD.exec(change.field)?.[1]?.replace("user", "person");
  if (!kind) return change;
  const named = async (id: string): Promise<string> => {
    const name = nameOf(await readTarget(store.db, kind, id));
    return name ? `${name} (${id})` : id;
  };
  const all = async (ids: string | null): Promise<string | null> =>
    ids && (await Promise.all(ids.split("\n").map(named))).join("\n");
  return { ...change, from: await all(change.from), to: await all(change.to) };
}

/** A reply can hold a token or a one-time link, so nothing but an id and a name is taken from it. */
export async function entryFor(
  store: Store,
  request: FastifyRequest,
  before: TargetRow | null,
  reply: Fields | undefined,
): Promise<NewAuditEntry> {
  const { caller, method, routeOptions, params, body } = request;
  const { kind, isPart, ...place } = placeOf(request);
  const id = place.id ?? textOf(reply?.id ?? (reply?.[kind] as Fields | undefined)?.id);
  const after = await readTarget(store.db, kind, id);
  const row = after ?? before;
  const { id: _, ...named } = params as Fields;
  const sent = { ...named, ...(Buffer.isBuffer(body) ? {} : (body as Fields)) };
  const changes = changesOf(sent, isPart ? null : before, after).filter(
    ({ to }) => method !== "POST" || place.id !== undefined || to !== null,
  );
  // A repo's stored URL holds no login, and its path is what tells one repo from another.
  const url = kind === "repo" && !isPart && changes.find(({ field }) => field === "url");
  if (url) Object.assign(url, { from: before?.url ?? null, to: after?.url ?? null });
  const repoId = kind === "repo" ? id : textOf(row?.repoId);
  const told = [...changes, ...lastingFacts(kind, before, after)].map(async (change) =>
    withCommand(store, { kind, row: after, repoId }, await withNames(store, change)),
  );
  return {
    actor: actorOf(caller),
    action: routeOptions.schema?.operationId ?? method,
    target: { kind, id, name: nameOf(row) ?? (id && id === reply?.id ? nameOf(reply) : undefined) },
    teamId: kind === "team" ? id : textOf(row?.teamId),
    repoId,
    changes: await Promise.all(told),
  };
}
