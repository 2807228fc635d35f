import { rm } from "node:fs/promises";
import { isDatabaseEmpty, restoreDatabase } from "@nightjar/postgres";
import { readBackup } from "./backup-file.ts";
import { makeDataFolder, openDatabase } from "./data-folder.ts";
import { createKeyFile, keyFileIn, readKeyFile } from "./secret-key.ts";
import type { Settings } from "./settings.ts";
import { messageOf, tell } from "./terminal.ts";

export async function restore(file: string, settings: Settings, signal: AbortSignal): Promise<void> {
  const { dataDir, databaseUrl } = settings;
  const { secretKey, openDump } = await readBackup(file);
  await makeDataFolder(dataDir);
  await using database = await openDatabase(settings, { signal });
  if (!(await isDatabaseEmpty(database.url))) {
    const [used, variable] = databaseUrl
      ? ["The database", "NIGHTJAR_DATABASE_URL"]
      : [dataDir, "NIGHTJAR_DATA_DIR"];
    throw new Error(
      `${used} already holds data, which a restore never replaces. Set ${variable} to an empty one.`,
    );
  }
  const presentKey = settings.secretKey ?? (await readKeyFile(dataDir));
  if (presentKey !== null && presentKey !== secretKey) {
    const advice = settings.secretKey
      ? "Unset NIGHTJAR_SECRET_KEY"
      : "Set NIGHTJAR_DATA_DIR to an empty folder";
    throw new Error(
      `The backup has another secret key than this installation. ${advice} to restore it with its own.`,
    );
  }

  // The key comes first, so that no crash leaves the data without it.
  if (presentKey === null) await createKeyFile(dataDir, secretKey);
  try {
    await restoreDatabase(database.url, openDump(), signal);
  } catch (error) {
    if (presentKey === null) await rm(keyFileIn(dataDir));
    throw new Error(`Nothing was restored from ${file}. ${messageOf(error)}`);
  }
  tell(`Restored into ${databaseUrl ? "the database" : dataDir}.`);
  if (databaseUrl && !settings.secretKey) {
    tell(`Set NIGHTJAR_SECRET_KEY to the key in ${keyFileIn(dataDir)}, for every process.`);
  }
}
