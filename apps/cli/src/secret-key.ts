import { randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDatabaseEmpty } from "@nightjar/postgres";
import type { Settings } from "./settings.ts";

export function keyFileIn(dataDir: string): string {
  return join(dataDir, "secret.key");
}

export async function readKeyFile(dataDir: string): Promise<string | null> {
  const file = keyFileIn(dataDir);
  if (!existsSync(file)) return null;
  const key = (await readFile(file, "utf8")).trim();
  if (!key) throw new Error(`${file} is empty. Put the secret key back in it.`);
  return key;
}

/** A link appears whole and replaces nothing, so of two first starts one key wins. */
export async function createKeyFile(dataDir: string, key: string): Promise<void> {
  const draft = `${keyFileIn(dataDir)}.${randomUUID()}`;
  try {
    await writeFile(draft, `${key}\n`, { mode: 0o600, flush: true });
    await link(draft, keyFileIn(dataDir));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

/** The key that is set, else the data folder's, which is made along with a new database. */
export async function findSecretKey(settings: Settings, databaseUrl: string): Promise<string> {
  const { secretKey, dataDir } = settings;
  if (secretKey) return secretKey;
  if (settings.databaseUrl) {
    throw new Error(
      "NIGHTJAR_SECRET_KEY is needed with NIGHTJAR_DATABASE_URL, the same for every process. " +
        "For a new database, `openssl rand -hex 32` makes one.",
    );
  }
  if (await isDatabaseEmpty(databaseUrl)) await createKeyFile(dataDir, randomBytes(32).toString("hex"));
  const key = await readKeyFile(dataDir);
  if (key) return key;
  throw new Error(
    `The database is in use, but ${keyFileIn(dataDir)} is missing. Put it back, or set NIGHTJAR_SECRET_KEY to the key.`,
  );
}
