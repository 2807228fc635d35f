import { loadavg } from "node:os";
import { queryOnce } from "@nightjar/postgres";
import { type Benchmark, percentile, UsageError, wholeNumber } from "../benchmark.ts";
import { type Case, listCases } from "./cases.ts";
import { ADMIN, emailOf, MEMBER, PASSWORD } from "./company.ts";
import { EVENTS_PER_TASK } from "./history.ts";
import { openInstallation } from "./installation.ts";

const TARGET_MS = 200;
const FULL_TASKS = 100_000;
const WARM_UPS = 2;
const COUNTED_TABLES = ["tasks", "events", "spend", "approvals", "audit_entries"];

async function signIn(url: string, person: { name: string }): Promise<string> {
  const response = await fetch(`${url}/api/v1/auth/sign-in`, {
    method: "POST",
    headers: { "content-type": "application/json", origin: url },
    body: JSON.stringify({ email: emailOf(person), password: PASSWORD }),
  });
  if (!response.ok) throw new Error(`${person.name} could not sign in: ${await response.text()}`);
  return response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}

interface Timing {
  medianMs: number;
  p95Ms: number;
  bytes: number;
}

/** From the request until the last byte of its reply, one request at a time. */
async function time(url: string, cookie: string, samples: number): Promise<Timing> {
  const times: number[] = [];
  let bytes = 0;
  for (let count = 0; count < WARM_UPS + samples; count++) {
    const startMs = performance.now();
    const response = await fetch(url, { headers: { cookie } });
    const body = await response.bytes();
    if (count >= WARM_UPS) times.push(performance.now() - startMs);
    if (!response.ok) throw new Error(`${url} gave ${response.status}: ${Buffer.from(body)}`);
    bytes = body.length;
  }
  return { medianMs: percentile(times, 50), p95Ms: percentile(times, 95), bytes };
}

async function describeData(databaseUrl: string): Promise<string> {
  const counts = COUNTED_TABLES.map((table) => `(SELECT count(*) FROM ${table})::int AS ${table}`);
  const [row = {}] = await queryOnce(
    databaseUrl,
    `SELECT ${counts}, current_setting('server_version') AS version`,
  );
  const stored = COUNTED_TABLES.map((table) => `${table} ${row[table].toLocaleString("en")}`);
  return `Postgres ${row.version}. Rows: ${stored.join(", ")}`;
}

async function measure(url: string, cases: Case[], samples: number): Promise<boolean> {
  const cookies = { admin: await signIn(url, ADMIN), member: await signIn(url, MEMBER) };
  const all: { name: string; p95Ms: number }[] = [];
  console.log(`\n${"Query".padEnd(46)}As       Median     p95     kB`);
  for (const { name, path, adminOnly } of cases) {
    for (const role of adminOnly ? (["admin"] as const) : (["admin", "member"] as const)) {
      const { medianMs, p95Ms, bytes } = await time(`${url}/api/v1${path}`, cookies[role], samples);
      const figures = [medianMs, p95Ms, bytes / 1000]
        .map((figure) => figure.toFixed(0).padStart(7))
        .join(" ");
      console.log(`${name.padEnd(46)}${role.padEnd(8)}${figures}${p95Ms < TARGET_MS ? "" : "  MISSED"}`);
      all.push({ name: `${name} (${role})`, p95Ms });
    }
  }
  const [slowest] = all.toSorted((a, b) => b.p95Ms - a.p95Ms);
  const met = all.filter(({ p95Ms }) => p95Ms < TARGET_MS).length;
  console.log(
    `\n${met} of ${all.length} are under ${TARGET_MS} ms at the 95th percentile of ${samples} requests.`,
  );
  console.log(
    `Slowest: ${slowest?.name}, ${slowest?.p95Ms.toFixed(0)} ms. Load: ${loadavg()[0]?.toFixed(1)}`,
  );
  return met === all.length;
}

export const queries: Benchmark<"tasks" | "samples" | "keep" | "only"> = {
  about: "times the dashboard's and lists' queries on a year of stored tasks",
  flags: {
    tasks: {
      initial: String(FULL_TASKS),
      about: `tasks to store, with ${EVENTS_PER_TASK} events each on average`,
    },
    samples: { initial: "40", about: "requests for each query and role" },
    keep: {
      initial: "",
      about: "a folder in which the database is kept, and reused at the size that it has",
    },
    only: { initial: "", about: "runs the queries whose names hold this text" },
  },
  async run(flags): Promise<boolean> {
    const [tasks, samples] = [
      wholeNumber("tasks", flags.tasks, 2000),
      wholeNumber("samples", flags.samples, 1),
    ];
    await using installation = await openInstallation(flags.keep, tasks);
    const { url, databaseUrl } = installation;
    console.log(await describeData(databaseUrl));
    const wanted = flags.only.toLowerCase();
    const cases = (await listCases(databaseUrl)).filter(({ name }) => name.toLowerCase().includes(wanted));
    if (cases.length === 0) throw new UsageError(`No query's name holds "${flags.only}".`);
    return await measure(url, cases, samples);
  },
};
