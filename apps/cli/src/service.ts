import { join } from "node:path";
import type { LocalModel } from "@nightjar/local-model";
import type { ServiceSettings } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import type { RunningWorker } from "@nightjar/worker";
import pTimeout from "p-timeout";
import type { Logger } from "pino";
import type { Started } from "./banner.ts";
import { hasEmbeddedDatabase, openDatabase } from "./data-folder.ts";
import { findSecretKey } from "./secret-key.ts";
import { type Settings, USER_FOLDERS } from "./settings.ts";

/** Stopped in this order, each within its time, so that one that hangs does not keep the rest running. */
const STOP_TIMEOUTS_MS = { parts: 12_000, store: 3000, servers: 10_000 };
const POSTGRES_TROUBLE = /PANIC|^FATAL|terminated by signal|No space left/;

type Stage = keyof typeof STOP_TIMEOUTS_MS;

export interface ServiceOptions {
  command: "up" | "api" | "worker";
  /** True takes the default model. */
  localModel?: string | true;
  settings: Settings;
  signal: AbortSignal;
  onProgress?: (message: string) => void;
  /** Kept from sandboxes, as the data folder is. */
  hiddenFolders?: string[];
  /** Runs once the store is open, before a worker can take a task. */
  beforeWork?: (store: Store) => Promise<void>;
}

/** What one process runs. Each part is loaded only when it is wanted. */
export class Service {
  readonly #options: ServiceOptions;
  readonly #logger: Logger;
  readonly #stops: Record<Stage, (() => PromiseLike<void>)[]> = { parts: [], store: [], servers: [] };
  #worker: RunningWorker | undefined;

  constructor(options: ServiceOptions, logger: Logger) {
    this.#options = options;
    this.#logger = logger;
  }

  async start(): Promise<Pick<Started, "api" | "worker" | "localModel">> {
    const { command, hiddenFolders } = this.#options;
    const logger = this.#logger;
    const settings = await this.#openDatabase();
    const { openStore } = await import("@nightjar/store");
    const store = await openStore({ ...settings, logger });
    this.#keep("store", () => store.close());
    await this.#options.beforeWork?.(store);

    const localModel = await this.#serveLocalModel();
    const model = localModel?.connection ?? settings.model;
    // A part on its own may simply not have been given the variables that the others have.
    if (model || command === "up") await store.models.saveFromEnvironment(model);

    const parts = { settings: { ...settings, model }, store, logger, onProgress: this.#onProgress };
    const worker =
      command === "api"
        ? undefined
        : await (await import("@nightjar/worker")).startWorker({ ...parts, hiddenFolders });
    this.#worker = worker;
    this.#keep("parts", async () => worker?.stop());
    // An API tries models and repos when they are saved. Beside a worker, it has the worker's way out.
    if (!worker && (settings.upstreamProxy ?? settings.caFile)) {
      await (await import("@nightjar/worker/outbound")).configureOutbound(settings);
    }
    const api = command === "worker" ? undefined : await (await import("@nightjar/api")).startApi(parts);
    this.#keep("parts", async () => api?.stop());
    return { api, worker, localModel };
  }

  /** Comes before `stop`, which interrupts what is left. The API and the database stay up meanwhile. */
  async drain(): Promise<void> {
    const { drainSeconds } = this.#options.settings;
    if (!this.#worker || drainSeconds === 0) return;
    this.#options.onProgress?.(`Letting calls in progress end, for up to ${drainSeconds} s.`);
    await pTimeout(this.#worker.drain(), {
      milliseconds: drainSeconds * 1000,
      fallback: () =>
        this.#logger.warn("NIGHTJAR_DRAIN_SECONDS ran out, so calls in progress are interrupted"),
    });
  }

  async stop(): Promise<void> {
    for (const stage of ["parts", "store", "servers"] as const) {
      const stopping = this.#stops[stage].map((stop) =>
        pTimeout(stop(), { milliseconds: STOP_TIMEOUTS_MS[stage] }).catch((err: unknown) =>
          this.#logger.warn({ err }, `the ${stage} did not stop cleanly`),
        ),
      );
      await Promise.all(stopping);
    }
  }

  #keep(stage: Stage, stop: () => PromiseLike<void>): void {
    this.#stops[stage].push(stop);
    this.#options.signal.throwIfAborted();
  }

  readonly #onProgress = (message: string): void => {
    this.#logger.info(message);
    this.#options.onProgress?.(message);
  };

  async #openDatabase(): Promise<ServiceSettings> {
    const { settings, signal } = this.#options;
    if (!settings.databaseUrl && !hasEmbeddedDatabase(settings.dataDir))
      this.#onProgress("Creating the database");
    const onLog = (line: string): void =>
      this.#logger[POSTGRES_TROUBLE.test(line) ? "warn" : "debug"](`Postgres: ${line}`);
    const opening = openDatabase(settings, { onLog, signal });
    // Kept before it is up, so that a stop in mid-start waits for Postgres to go.
    this.#stops.servers.push(async () => (await opening.catch(() => null))?.[Symbol.asyncDispose]());
    const { url } = await opening;
    signal.throwIfAborted();
    return { ...settings, databaseUrl: url, secretKey: await findSecretKey(settings, url) };
  }

  async #serveLocalModel(): Promise<LocalModel | undefined> {
    const { localModel, signal } = this.#options;
    if (localModel === undefined) return undefined;
    const { serveLocalModel } = await import("@nightjar/local-model");
    const served = await serveLocalModel({
      choice: localModel === true ? undefined : localModel,
      cacheDir: join(USER_FOLDERS.cache, "models"),
      onProgress: this.#onProgress,
      signal,
    });
    this.#keep("servers", () => served.stop());
    return served;
  }
}
