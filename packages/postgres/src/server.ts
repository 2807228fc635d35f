import { rmdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { admitOnlyThisUser, type Cluster, openCluster } from "./cluster.ts";
import { PostgresError } from "./errors.ts";
import { type Launched, launch } from "./launch.ts";
import { claimSocketDir, clearStaleLocks, socketDirFor, urlFor } from "./socket.ts";

/** Recovery after a crash can take a while. */
const START_TIMEOUT_MS = 120_000;
const CLEAN_STOP_TIMEOUT_MS = 8000;
const READY_POLL_MS = 50;
const WATCH_POLL_MS = 2000;

/** Another process's server is starting or stopping, or a killed one's backends have yet to end. */
const CLUSTER_IS_BUSY =
  /lock file .* already exists|shared memory block .* is still in use|create lock file .*\.s\.PGSQL/;

const SERVER_SETTINGS = {
  listen_addresses: "",
  max_connections: "200",
  jit: "off",
  log_checkpoints: "off",
  // Statements and their details hold people's text.
  log_min_error_statement: "panic",
  log_error_verbosity: "terse",
};

export interface PostgresOptions {
  /** Made if missing. */
  folder: string;
  settings?: Record<string, string>;
  onLog?: (line: string) => void;
  /** Gives up the start. */
  signal?: AbortSignal;
}

export interface Postgres {
  /** Stays the same across restarts. */
  readonly url: string;
  /** The server's pid, or null while it is another process's. */
  readonly pid: number | null;
  /** Stops the server, unless it is another process's. */
  stop(): Promise<void>;
}

async function answers(url: string): Promise<boolean> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 5000 });
  client.on("error", () => {});
  try {
    await client.connect();
    return true;
  } catch {
    return false;
  } finally {
    await client.end();
  }
}

class Supervisor implements Postgres {
  readonly url: string;
  readonly #cluster: Cluster;
  readonly #socketDir: string;
  readonly #options: PostgresOptions;
  readonly #stopping = new AbortController();
  #server: Launched | null = null;
  #watching: Promise<void> | null = null;

  constructor(cluster: Cluster, socketDir: string, options: PostgresOptions) {
    this.url = urlFor(socketDir);
    this.#cluster = cluster;
    this.#socketDir = socketDir;
    this.#options = options;
  }

  get pid(): number | null {
    const child = this.#server?.child;
    return child?.exitCode === null && child.signalCode === null ? (child.pid ?? null) : null;
  }

  async start(): Promise<void> {
    await this.#ensureRunning(this.#options.signal);
    this.#watching = this.#watch(this.#stopping.signal);
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#watching;
    if (!this.#server) return;
    const { child, exited } = this.#server;
    child.kill("SIGINT");
    // An immediate shutdown loses nothing that was committed: the next start replays the log.
    const impatience = setTimeout(() => child.kill("SIGQUIT"), CLEAN_STOP_TIMEOUT_MS);
    await exited;
    clearTimeout(impatience);
    // Not empty when another process's server listens there.
    await rmdir(this.#socketDir).catch(() => {});
  }

  /** Postgres's own lock file decides between processes that start it at the same time. */
  async #ensureRunning(signal?: AbortSignal): Promise<void> {
    const deadline = performance.now() + START_TIMEOUT_MS;
    let attempt: Launched | null = null;
    for (;;) {
      await claimSocketDir(this.#socketDir);
      if (await answers(this.url)) return;
      signal?.throwIfAborted();
      const hasEnded = this.pid === null;
      if (hasEnded) await attempt?.exited;
      const hasFailed = hasEnded && attempt !== null && !CLUSTER_IS_BUSY.test(attempt.lastLines());
      if (hasFailed || performance.now() > deadline) {
        const log = this.#server?.lastLines();
        throw new PostgresError(`Postgres did not start in ${this.#options.folder}:\n${log}`);
      }
      if (hasEnded) attempt = this.#server = await this.#launch();
      await sleep(READY_POLL_MS);
    }
  }

  async #launch(): Promise<Launched> {
    const { binDir, clusterDir } = this.#cluster;
    clearStaleLocks(clusterDir, this.#socketDir);
    await admitOnlyThisUser(clusterDir);
    const settings = {
      ...SERVER_SETTINGS,
      ...this.#options.settings,
      unix_socket_directories: this.#socketDir,
    };
    const args = Object.entries(settings).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
    return launch(join(binDir, "postgres"), args, { clusterDir, onLog: this.#options.onLog });
  }

  /** Starts the server again when it was killed, or when the process that ran it has left. */
  async #watch(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        await sleep(WATCH_POLL_MS, undefined, { signal });
        if (this.pid === null) await this.#ensureRunning(signal);
      } catch (error) {
        if (!signal.aborted) this.#options.onLog?.(`FATAL: ${(error as Error).message}`);
      }
    }
  }
}

/** Starts the folder's server, or attaches to the one that runs, and keeps it running until `stop`. */
export async function startPostgres(options: PostgresOptions): Promise<Postgres> {
  const cluster = await openCluster(options.folder);
  const supervisor = new Supervisor(cluster, await socketDirFor(cluster.clusterDir), options);
  try {
    await supervisor.start();
  } catch (error) {
    await supervisor.stop();
    throw error;
  }
  return supervisor;
}
