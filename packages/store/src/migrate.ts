import { createHash, randomUUID } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import pg from "pg";
import { StartupError } from "./errors.ts";

export const MIGRATIONS_DIR = join(import.meta.dirname, "../../../prisma/migrations");

// The lock and the table are Prisma's own, so that its tools agree with what is applied here.
const PRISMA_LOCK = 72707369;
const CREATE_HISTORY = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id VARCHAR(36) PRIMARY KEY,
    checksum VARCHAR(64) NOT NULL,
    finished_at TIMESTAMPTZ,
    migration_name VARCHAR(255) NOT NULL,
    logs TEXT,
    rolled_back_at TIMESTAMPTZ,
    started_at TIMESTAMPTZ NOT NULL DEFAULT now(),
    applied_steps_count INTEGER NOT NULL DEFAULT 0
  )`;

interface Migration {
  name: string;
  sql: string;
  checksum: string;
}

async function readMigrations(folder: string): Promise<Migration[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map((entry) => entry.name);
  return Promise.all(
    names.sort().map(async (name) => {
      const sql = await readFile(join(folder, name, "migration.sql"), "utf8");
      return { name, sql, checksum: createHash("sha256").update(sql).digest("hex") };
    }),
  );
}

async function stillToApply(client: pg.Client, migrations: Migration[]): Promise<Migration[]> {
  const { rows } = await client.query<Omit<Migration, "sql">>(
    "SELECT migration_name AS name, checksum FROM _prisma_migrations WHERE finished_at IS NOT NULL",
  );
  for (const applied of rows) {
    const known = migrations.find(({ name }) => name === applied.name);
    if (!known) {
      throw new StartupError(
        `A newer Nightjar wrote this database (migration ${applied.name}). Upgrade this one.`,
      );
    }
    if (known.checksum !== applied.checksum) {
      throw new StartupError(
        `Migration ${known.name} was edited after it was applied. Put the original file back.`,
      );
    }
  }
  return migrations.filter(({ name }) => !rows.some((applied) => applied.name === name));
}

async function requireUnicode(client: pg.Client): Promise<void> {
  const { rows } = await client.query<{ server_encoding: string }>("SHOW server_encoding");
  const encoding = rows[0]?.server_encoding;
  // SQL_ASCII keeps bytes as they come.
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  throw new StartupError(
    `The database's encoding is ${encoding}, which cannot hold all text. Create one with ENCODING 'UTF8'.`,
  );
}

export async function migrate(databaseUrl: string, folder: string = MIGRATIONS_DIR): Promise<void> {
  const client = new pg.Client({ connectionString: databaseUrl, connectionTimeoutMillis: 10_000 });
  await client.connect().catch((error: NodeJS.ErrnoException) => {
    throw new StartupError(`Cannot connect to Postgres: ${error.message || error.code}`);
  });
  try {
    await requireUnicode(client);
    await client.query("SELECT pg_advisory_lock($1)", [PRISMA_LOCK]);
    await client.query(CREATE_HISTORY);
    for (const { name, sql, checksum } of await stillToApply(client, await readMigrations(folder))) {
      await client.query("BEGIN");
      await client.query(sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, clock_timestamp(), 1)`,
        [randomUUID(), checksum, name],
      );
      await client.query("COMMIT");
    }
  } finally {
    await client.end();
  }
}
