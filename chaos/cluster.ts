import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Postgres, queryOnce, startPostgres } from "@nightjar/postgres";
import { type Deployment, type DeploymentOptions, startDeployment } from "@nightjar/testing/deployment";
import { descendantsOf, type LiveProcess } from "@nightjar/testing/process-tree";
import { startRedis, type TestRedis } from "@nightjar/testing/redis";
import type { StackProcess } from "@nightjar/testing/stack";
import pRetry from "p-retry";

/** Null while it takes no connections. */
function upSince({ url }: Postgres): Promise<string | null> {
  return queryOnce<{ since: string }>(url, "SELECT pg_postmaster_start_time()::text AS since").then(
    ([row]) => row?.since ?? null,
    () => null,
  );
}

/** A place for one process, which is filled again when the process ends. */
export class Member {
  process: StackProcess;
  /** A fault has it now. */
  isStruck = false;
  /** All that ran under it when it was ended. */
  readonly orphans: LiveProcess[] = [];
  readonly #postgres: Postgres;
  readonly #ran: StackProcess[] = [];
  readonly #badExits: string[] = [];
  #sent: "SIGKILL" | "SIGTERM" | null = null;

  constructor(process: StackProcess, postgres: Postgres) {
    this.#postgres = postgres;
    this.process = this.#watch(process);
  }

  /** Exits that nobody asked for, stops that ended badly, and fatal errors in the logs. */
  get crashes(): string[] {
    return [
      ...this.#badExits,
      ...this.#ran.flatMap(({ output }) => output().match(/^\{"level":60,.*/gm) ?? []),
    ];
  }

  end(signal: "SIGKILL" | "SIGTERM"): void {
    this.orphans.push(...descendantsOf(this.process.pid));
    this.#sent = signal;
    this.process.kill(signal);
  }

  /** Like a service manager, it tries again: a start fails while Postgres is down. */
  async restart(): Promise<void> {
    await this.process.exited;
    this.process = this.#watch(await pRetry(() => this.#start(), { retries: 20, factor: 1 }));
  }

  /** A start that fails though Postgres was up throughout is a crash. */
  async #start(): Promise<StackProcess> {
    const since = await upSince(this.#postgres);
    try {
      return await this.process.restart();
    } catch (error) {
      if (since !== null && since === (await upSince(this.#postgres))) this.#badExits.push(String(error));
      throw error;
    }
  }

  #watch(process: StackProcess): StackProcess {
    this.#sent = null;
    this.#ran.push(process);
    void process.exited.then(({ code, signal }) => {
      const isAsAsked = this.#sent === "SIGKILL" || (this.#sent === "SIGTERM" && code === 0);
      if (!isAsAsked) this.#badExits.push(`${process.part} ${process.pid} ended with ${signal ?? code}`);
    });
    return process;
  }
}

export interface Cluster extends Deployment {
  postgres: Postgres;
  redis: TestRedis;
  apis: Member[];
  workers: Member[];
}

/** Real `nightjar` processes, each with its own data folder, on a Postgres and a Redis of their own. */
export async function startCluster(
  size: { apis: number; workers: number },
  options: DeploymentOptions,
): Promise<Cluster> {
  await using parts = new AsyncDisposableStack();
  const folder = parts.adopt(await mkdtemp(join(tmpdir(), "nightjar-chaos-")), (path) =>
    rm(path, { recursive: true }),
  );
  const postgres = parts.adopt(await startPostgres({ folder }), (server) => server.stop());
  const redis = parts.adopt(await startRedis(), (server) => server.stop());
  const env = { NIGHTJAR_DATABASE_URL: postgres.url, NIGHTJAR_REDIS_URL: redis.url, ...options.env };
  const deployment = parts.use(await startDeployment({ ...options, env }));
  const start = (part: "api" | "worker", length: number): Promise<Member[]> =>
    Promise.all(Array.from({ length }, async () => new Member(await deployment.start(part), postgres)));
  const [apis, workers] = await Promise.all([start("api", size.apis - 1), start("worker", size.workers)]);
  const kept = parts.move();
  return {
    ...{ ...deployment, postgres, redis, workers },
    apis: [new Member(deployment.api, postgres), ...apis],
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
