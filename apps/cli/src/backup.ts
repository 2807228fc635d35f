import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { appendFile, rename, rm, writeFile } from "node:fs/promises";
import { dumpDatabase, isDatabaseEmpty, queryOnce } from "@nightjar/postgres";
import { Secrets } from "@nightjar/store/secrets";
import { headerFor } from "./backup-file.ts";
import { openExistingDatabase } from "./data-folder.ts";
import { findSecretKey } from "./secret-key.ts";
import type { Settings } from "./settings.ts";
import { messageOf, tell } from "./terminal.ts";

/** Opening the store would check this too, but would migrate a database that is being saved before an upgrade. */
async function checkKey(url: string, secretKey: string): Promise<void> {
  const rows = await queryOnce<{ id: string; keyCheck: string }>(
    url,
    'SELECT id, "keyCheck" FROM installation',
  );
  try {
    for (const { id, keyCheck } of rows) new Secrets(secretKey).open(keyCheck, id);
  } catch {
    throw new Error(
      "This database was set up with another secret key, so the backup would be of no use. Set NIGHTJAR_SECRET_KEY to that key.",
    );
  }
}

export async function backup(file: string, settings: Settings, signal: AbortSignal): Promise<void> {
  if (existsSync(file)) throw new Error(`${file} already exists. Choose a new name.`);
  await using database = await openExistingDatabase(settings, signal);
  if (await isDatabaseEmpty(database.url))
    throw new Error("The database is empty: there is nothing to back up.");
  const secretKey = await findSecretKey(settings, database.url);
  await checkKey(database.url, secretKey);

  const draft = `${file}.${randomUUID()}.partial`;
  await writeFile(draft, headerFor(secretKey), { mode: 0o600, flag: "wx" }).catch((error: unknown) => {
    throw new Error(`Cannot write ${file}: ${messageOf(error)}`);
  });
  try {
    await dumpDatabase(database.url, draft, signal);
    await appendFile(draft, "", { flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
  tell(`Backed up to ${file}. It holds the secret key: keep it private.`);
}
