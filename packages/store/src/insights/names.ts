import type { Named } from "@nightjar/protocol";
import { Prisma } from "../../generated/client.ts";
import type { Database } from "../database.ts";

/** The name in an actor's latest entry, or null. Ordered by both columns, so that the index of actors is used. */
export function latestNameOf(actorId: Prisma.Sql): Prisma.Sql {
  return Prisma.sql`(
    SELECT CASE WHEN "actorId" = ${actorId} THEN "actorName" END FROM audit_entries
    WHERE "actorId" <= ${actorId} ORDER BY "actorId" DESC, id DESC LIMIT 1)`;
}

/** Sorted by name. Those who share one get the end of their id after it. */
export function toldApart(all: Named[]): Named[] {
  const namesakes = Map.groupBy(all, ({ name }) => name);
  return all
    .map(({ id, name }) => ({
      id,
      name: namesakes.get(name)?.length === 1 ? name : `${name} ${id.slice(-4)}`,
    }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

/** A service token asks for tasks under its own id. Those that are gone have the name that the audit log kept. */
export async function requestersNamed(db: Database, ids: string[]): Promise<Named[]> {
  const named = await db.$queryRaw<Named[]>`
    SELECT wanted AS id, coalesce(
      (SELECT name FROM users WHERE id = wanted),
      (SELECT name FROM tokens WHERE id = wanted),
      ${latestNameOf(Prisma.sql`wanted`)} || ' (removed)',
      'Removed person'
    ) AS name FROM unnest(${ids}::text[]) wanted`;
  return toldApart(named);
}
