import { access, constants, mkdir } from "node:fs/promises";
import { join } from "node:path";
import { hasCluster, type Postgres, type PostgresOptions, startPostgres } from "@nightjar/postgres";
import type { Settings } from "./settings.ts";

export async function makeDataFolder(dataDir: string): Promise<void> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await access(dataDir, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw new Error(
      `Cannot use ${dataDir} as the data folder (NIGHTJAR_DATA_DIR): ${(error as Error).message}`,
    );
  }
}

export function hasEmbeddedDatabase(dataDir: string): boolean {
  return hasCluster(join(dataDir, "postgres"));
}

/** The external database, or else the data folder's own. */
export async function openDatabase(
  { databaseUrl, dataDir }: Settings,
  options: Omit<PostgresOptions, "folder">,
): Promise<Pick<Postgres, "url"> & AsyncDisposable> {
  if (databaseUrl) return { url: databaseUrl, [Symbol.asyncDispose]: async () => {} };
  const postgres = await startPostgres({ ...options, folder: join(dataDir, "postgres") });
  return { url: postgres.url, [Symbol.asyncDispose]: () => postgres.stop() };
}

/** For a command that works on an installation, and must not make one by mistake. */
export async function openExistingDatabase(
  settings: Settings,
  signal: AbortSignal,
): ReturnType<typeof openDatabase> {
  if (!settings.databaseUrl && !hasEmbeddedDatabase(settings.dataDir)) {
    throw new Error(
      `There is no database in ${settings.dataDir}. Set NIGHTJAR_DATA_DIR or NIGHTJAR_DATABASE_URL as the service has it.`,
    );
  }
  return openDatabase(settings, { signal });
}
