import { v7 as newId } from "uuid";
import type { Database } from "./database.ts";
import { StartupError } from "./errors.ts";
import type { Secrets } from "./secrets.ts";

/** Sets an empty database up, checks the secret key against it, and returns the installation's id. */
export async function claimInstallation(db: Database, secrets: Secrets): Promise<string> {
  await db.$transaction(async (tx) => {
    const id = newId();
    const made = await tx.installation.createMany({
      data: { id, keyCheck: secrets.seal("nightjar", id) },
      skipDuplicates: true,
    });
    if (made.count === 1) await tx.team.create({ data: { id: newId(), name: "Default" } });
  });
  const { id, keyCheck } = await db.installation.findFirstOrThrow();
  try {
    secrets.open(keyCheck, id);
  } catch {
    throw new StartupError(
      "This database was set up with another secret key. Set NIGHTJAR_SECRET_KEY to that key, the same for every process.",
    );
  }
  return id;
}
