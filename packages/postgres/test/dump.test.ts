import { createReadStream } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTestDatabase } from "@nightjar/testing/database";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { dumpDatabase, isDatabaseEmpty, queryOnce, restoreDatabase } from "../src/index.ts";

const { signal } = new AbortController();
const DIGEST = "SELECT count(*)::int, md5(string_agg(body, '' ORDER BY id)) FROM notes";
const made = new AsyncDisposableStack();
let file: string;
let digest: unknown;

async function emptyDatabase(): Promise<string> {
  const { url, drop } = await createTestDatabase();
  onTestFinished(drop);
  return url;
}

beforeAll(async () => {
  const folder = made.adopt(await mkdtemp(join(tmpdir(), "nightjar-dump-")), (path) =>
    rm(path, { recursive: true }),
  );
  const { url } = made.adopt(await createTestDatabase(), ({ drop }) => drop());
  // More than the pipes hold, and text that would mean something to psql or to the filter before it.
  await queryOnce(
    url,
    String.raw`CREATE TYPE mood AS ENUM ('calm');
     CREATE TABLE notes AS SELECT id, repeat(md5(id::text), 100) AS body FROM generate_series(1, 2000) id;
     INSERT INTO notes VALUES (0, E'é\r\n\\.\n\\q\nSET transaction_timeout = 0;\nCOMMIT;\n')`,
  );
  digest = await queryOnce(url, DIGEST);
  file = join(folder, "dump");
  await dumpDatabase(url, file, signal);
});
afterAll(() => made.disposeAsync());

test("every byte comes back", async () => {
  const url = await emptyDatabase();
  await restoreDatabase(url, createReadStream(file), signal);
  expect(await queryOnce(url, DIGEST)).toEqual(digest);
});

test("a password with a bare percent sign, which the service takes, does for a backup too", async () => {
  const url = Object.assign(new URL(await emptyDatabase()), { password: "50%off" });
  await dumpDatabase(url.href, `${file}-2`, signal);
  expect((await stat(`${file}-2`)).size).toBeGreaterThan(0);
});

test("a dump that ends among its rows restores none of them", async () => {
  const url = await emptyDatabase();
  const half = createReadStream(file, { end: Math.floor((await stat(file)).size / 2) });
  await expect(restoreDatabase(url, half, signal)).rejects.toThrow("end of file");
  expect(await isDatabaseEmpty(url)).toBe(true);
});

test("a statement that the server refuses ends the restore, in the server's words", async () => {
  const url = await emptyDatabase();
  await queryOnce(url, "CREATE TYPE mood AS ENUM ('other')");
  await expect(restoreDatabase(url, createReadStream(file), signal)).rejects.toThrow('"mood" already exists');
  expect(await isDatabaseEmpty(url)).toBe(true);
});
