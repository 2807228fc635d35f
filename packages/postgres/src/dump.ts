import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import type { Readable } from "node:stream";
import { execa, type Result } from "execa";
import { PostgresError } from "./errors.ts";
import { findInstallations, type Installation } from "./installations.js";
import { queryOnce } from "./query.ts";

/** Another installation has other roles. */
const PORTABLE = ["--no-owner", "--no-privileges", "--no-comments"];

/** Clients from 17 on open with a setting that older servers refuse. */
const DROP_NEWER_SETTING = "1,40s/^SET transaction_timeout = 0;$//";

function programOf(installation: Installation | undefined, name: string): string {
  return installation ? join(installation.binDir, name) : name;
}

/** The password goes in the environment, since other users can read a command line. */
function connectionTo(url: string): { args: string[]; env: Record<string, string> } {
  const address = new URL(url);
  const password = address.searchParams.get("password") ?? percentDecode(address.password);
  address.password = "";
  address.search = address.search.replace(/(?<=[?&])password=[^&]*&?/, "");
  return {
    args: ["--no-password", `--dbname=${address.href}`],
    env: password ? { PGPASSWORD: password } : {},
  };
}

function check(name: string, result: Pick<Result, "code" | "failed" | "stderr" | "originalMessage">): void {
  if (result.code === "ENOENT") throw new PostgresError(`${name} is not installed. It comes with Postgres.`);
  if (result.failed) {
    throw new PostgresError(String(result.stderr || result.originalMessage || `${name} was stopped.`));
  }
}

/** Appends a consistent snapshot to a file, in pg_dump's custom format. */
export async function dumpDatabase(url: string, file: string, cancelSignal: AbortSignal): Promise<void> {
  const [server] = await queryOnce<{ major: number }>(
    url,
    "SELECT current_setting('server_version_num')::int / 10000 AS major",
  );
  // An older client refuses the server, and a newer one writes an archive that fewer can read.
  const closest = findInstallations().findLast(({ major }) => major >= (server?.major ?? 0));
  const { args, env } = connectionTo(url);
  const dumped = await execa(programOf(closest, "pg_dump"), ["--format=custom", ...PORTABLE, ...args], {
    env,
    cancelSignal,
    reject: false,
    stdout: { file, append: true },
    buffer: { stdout: false },
  });
  check("pg_dump", dumped);
}

/** Restores all of a dump or none of it: the script holds its own COMMIT, which a cut one lacks. */
export async function restoreDatabase(url: string, dump: Readable, cancelSignal: AbortSignal): Promise<void> {
  const [newest] = findInstallations();
  const { args, env } = connectionTo(url);
  const run = execa({ cancelSignal, reject: false, env: { ...env, LC_ALL: "C" }, buffer: { stdout: false } });
  const script = run(programOf(newest, "pg_restore"), ["--single-transaction", "--file=-", ...PORTABLE], {
    input: dump,
  });
  const filter = run("sed", [DROP_NEWER_SETTING]);
  const load = run(programOf(newest, "psql"), ["--no-psqlrc", "--set=ON_ERROR_STOP=1", ...args]);
  await Promise.all([script.pipe(filter), filter.pipe(load)]);

  const read = await script;
  if (/unsupported version/.test(read.stderr)) {
    throw new PostgresError(
      `A newer Postgres than this machine's ${newest?.major} made it. Install that one.`,
    );
  }
  // The failure of either end makes the other fail too.
  if (read.signal !== "SIGPIPE" && !/could not write/.test(read.stderr)) check("pg_restore", read);
  check("psql", await load);
  check("sed", await filter);
  check("pg_restore", read);
}

export async function isDatabaseEmpty(url: string): Promise<boolean> {
  return (await queryOnce(url, "SELECT 1 FROM pg_stat_user_tables LIMIT 1")).length === 0;
}
