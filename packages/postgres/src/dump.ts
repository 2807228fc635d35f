import { join } from "node:path";
import type { Readable } from "node:stream";
import { execa, type Options } from "execa";
import { PostgresError } from "./errors.ts";
import { findInstallations } from "./installations.js";
import { queryOnce } from "./query.ts";

/** Another installation has other roles. */
const PORTABLE = ["--no-owner", "--no-privileges", "--no-comments", "--no-password"];

/** An older client refuses the server, and a much newer one sends it settings that it does not know. */
async function clientFor(url: string, name: string): Promise<string> {
  const [row] = await queryOnce<{ major: number }>(
    url,
    "SELECT current_setting('server_version_num')::int / 10000 AS major",
  );
  const closest = findInstallations().findLast(({ major }) => major >= (row?.major ?? 0));
  return closest ? join(closest.binDir, name) : name;
}

async function runClient(name: string, url: string, args: string[], options: Options): Promise<void> {
  // Other users can read a command line.
  const address = new URL(url);
  const password = address.searchParams.get("password") ?? decodeURIComponent(address.password);
  address.password = "";
  address.search = address.search.replace(/(?<=[?&])password=[^&]*&?/, "");
  const env = password ? { PGPASSWORD: password } : {};
  const allArgs = [...args, ...PORTABLE, `--dbname=${address.href}`];
  const result = await execa(await clientFor(url, name), allArgs, { ...options, env, reject: false });
  if (result.code === "ENOENT") throw new PostgresError(`${name} is not installed. It comes with Postgres.`);
  if (result.failed)
    throw new PostgresError(String(result.stderr || result.originalMessage || `${name} was stopped.`));
}

/** Appends a consistent snapshot to a file, in pg_dump's custom format. */
export function dumpDatabase(url: string, file: string, cancelSignal: AbortSignal): Promise<void> {
  const output = { stdout: { file, append: true }, buffer: { stdout: false } };
  return runClient("pg_dump", url, ["--format=custom"], { ...output, cancelSignal });
}

/** Restores all of a dump or none of it. */
export function restoreDatabase(url: string, dump: Readable, cancelSignal: AbortSignal): Promise<void> {
  return runClient("pg_restore", url, ["--single-transaction"], { input: dump, cancelSignal });
}

export async function isDatabaseEmpty(url: string): Promise<boolean> {
  return (await queryOnce(url, "SELECT 1 FROM pg_stat_user_tables LIMIT 1")).length === 0;
}
