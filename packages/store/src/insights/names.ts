import type { Named } from "@nightjar/protocol";
import type { Database } from "../database.ts";

/** A service token asks for tasks under its own id. Those that are gone are left out. */
export async function requestersNamed(db: Database, ids: string[]): Promise<Named[]> {
  const wanted = { where: { id: { in: ids } }, select: { id: true, name: true } };
  const found = await Promise.all([db.user.findMany(wanted), db.token.findMany(wanted)]);
  return found.flat().sort((a, b) => a.name.localeCompare(b.name));
}
