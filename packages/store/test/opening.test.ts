import { appendFile, cp, mkdir, mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTestDatabase } from "@nightjar/testing/database";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { schemaDrift } from "../scripts/schema-drift.ts";
import { databaseTime } from "../src/database.ts";
import { openStore } from "../src/index.ts";
import { MIGRATIONS_DIR, migrate } from "../src/migrate.ts";
import { OPTIONS, openTestStore } from "./harness.ts";

async function emptyDatabase() {
  const database = await createTestDatabase();
  onTestFinished(() => database.drop());
  return database.url;
}

async function copyOfMigrations() {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-migrations-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await cp(MIGRATIONS_DIR, folder, { recursive: true });
  return folder;
}

test("the migrations build exactly the Prisma schema", async () => {
  const url = await emptyDatabase();
  expect(await schemaDrift(url)).toContain("CREATE TABLE");
  await migrate(url);
  expect(await schemaDrift(url)).toBe("");
});

test("processes that start together set an empty database up once", async () => {
  const databaseUrl = await emptyDatabase();
  const stores = await Promise.all([1, 2, 3].map(() => openStore({ ...OPTIONS, databaseUrl })));
  expect(new Set(stores.map(({ installationId }) => installationId)).size).toBe(1);
  expect(await stores[0]?.db.team.count()).toBe(1);
  await Promise.all(stores.map((store) => store.close()));
});

test("a database whose encoding could not hold every message is refused", async () => {
  const url = new URL(await emptyDatabase());
  const server = new pg.Pool({ connectionString: url.href });
  url.pathname += "_latin1";
  const name = url.pathname.slice(1);
  await server.query(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'`);
  onTestFinished(() => server.query(`DROP DATABASE ${name} WITH (FORCE)`).then(() => server.end()));
  await expect(migrate(url.href)).rejects.toThrow(/encoding is LATIN1.*UTF8/);
});

test("a URL's own options are kept, and cannot move the clock", async () => {
  const url = new URL(await emptyDatabase());
  url.searchParams.set("options", "-c statement_timeout=77s -c TimeZone=Asia/Tokyo");
  const store = await openStore({ ...OPTIONS, databaseUrl: url.href });
  onTestFinished(() => store.close());
  expect(await store.db.$queryRaw`SHOW statement_timeout`).toEqual([{ statement_timeout: "77s" }]);
  expect(Math.abs((await databaseTime(store.db)).getTime() - Date.now())).toBeLessThan(600_000);
});

test("a database from a newer release is refused", async () => {
  const [url, newer] = [await emptyDatabase(), await copyOfMigrations()];
  await mkdir(join(newer, "99990101000000_later"));
  await writeFile(join(newer, "99990101000000_later/migration.sql"), "SELECT 1");
  await migrate(url, newer);
  await expect(migrate(url)).rejects.toThrow(/newer Nightjar.*99990101000000_later/);
});

test("a migration that was edited after it ran is refused", async () => {
  const [url, edited] = [await emptyDatabase(), await copyOfMigrations()];
  await migrate(url);
  await appendFile(join(edited, (await readdir(edited)).sort()[0] ?? "", "migration.sql"), "-- changed");
  await expect(migrate(url, edited)).rejects.toThrow(/was edited/);
});

test("keys are stored sealed, and another secret key is refused at start", async () => {
  const { store, repo, databaseUrl, close } = await openTestStore();
  onTestFinished(close);
  const model = await store.models.create({ name: "openai/m", key: "plain-model-key" });
  await store.repos.update(repo.id, { credential: { type: "token", token: "plain-git-token" } });

  const rows = JSON.stringify([
    await store.db.model.findMany(),
    await store.db.repo.findMany(),
    await store.repos.get(repo.id),
  ]);
  expect(rows).not.toContain("plain-");
  expect((await store.models.get(model.id)).key).toBe("plain-model-key");
  expect((await store.repos.remote(repo.id)).credential).toEqual({ type: "token", token: "plain-git-token" });
  await expect(openStore({ ...OPTIONS, databaseUrl, secretKey: "another key" })).rejects.toThrow(
    /NIGHTJAR_SECRET_KEY/,
  );
});
