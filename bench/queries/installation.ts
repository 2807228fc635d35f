import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { hasCluster, startPostgres } from "@nightjar/postgres";
import { openStore } from "@nightjar/store";
import { startStack } from "@nightjar/testing/stack";
import { pino } from "pino";
import { progress, UsageError } from "../benchmark.ts";
import { seed } from "./seed.ts";

const SECRET_KEY = "the-benchmark-holds-no-secret-worth-keeping-0123456789";
/** Only while seeding. As a replica, Postgres does not check foreign keys. */
const BULK_SETTINGS = {
  fsync: "off",
  autovacuum: "off",
  session_replication_role: "replica",
};

export interface Installation extends AsyncDisposable {
  url: string;
  databaseUrl: string;
}

async function fill(folder: string, tasks: number): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const postgres = stack.adopt(await startPostgres({ folder, settings: BULK_SETTINGS }), (server) =>
    server.stop(),
  );
  const options = {
    databaseUrl: postgres.url,
    redisUrl: null,
    secretKey: SECRET_KEY,
    logger: pino({ level: "warn" }),
  };
  const store = stack.adopt(await openStore(options), (opened) => opened.close());
  await seed(store, tasks);
  await store.db.$executeRaw`CHECKPOINT`;
}

/** The real `nightjar api`, on a Postgres with the embedded one's settings. A folder that was filled before is reused. */
export async function openInstallation(keptIn: string, tasks: number): Promise<Installation> {
  await using stack = new AsyncDisposableStack();
  const root = keptIn
    ? resolve(process.env.INIT_CWD ?? "", keptIn)
    : stack.adopt(await mkdtemp(join(tmpdir(), "nightjar-bench-")), (made) => rm(made, { recursive: true }));
  const [folder, mark] = [join(root, "postgres"), join(root, "seeded")];
  if (existsSync(mark)) progress(`Reusing ${root}`);
  else if (await hasCluster(folder))
    throw new UsageError(`${root} holds a database that the benchmark did not finish. Name an empty folder.`);
  else {
    await fill(folder, tasks);
    await writeFile(mark, "");
  }
  const { url: databaseUrl } = stack.adopt(await startPostgres({ folder }), (server) => server.stop());
  const env = { NIGHTJAR_DATABASE_URL: databaseUrl, NIGHTJAR_SECRET_KEY: SECRET_KEY };
  const { url } = stack.adopt(await startStack({ env, parts: ["api"], database: "embedded" }), (api) =>
    api.stop(),
  );
  const kept = stack.move();
  return { url, databaseUrl, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}
