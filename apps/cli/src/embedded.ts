import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { SERVICE_ACTOR } from "@nightjar/protocol";
import { allItems } from "@nightjar/sdk";
import type { Store } from "@nightjar/store";
import { requireGit } from "@nightjar/workspace";
import { type Server, serverAt } from "./client/server.ts";
import { makeDataFolder } from "./data-folder.ts";
import { logToDataFolder } from "./logging.ts";
import { Service } from "./service.ts";
import type { Settings } from "./settings.ts";

const SQLITE_BUSY = 5;

export interface EmbeddedOptions {
  /** Its data lies under this name in the data folder, apart from that of `nightjar up`. */
  name: string;
  /** The model, the sandbox and the limits are taken from these. */
  settings: Settings;
  /** Folders under which repos may be registered by path. */
  repoFolders: string[];
  /** True takes the default model. */
  localModel?: string | true;
  /** For rehearsals alone. */
  needsNoModel?: boolean;
  /** Kept from the sandboxes, as the whole data folder is. */
  hiddenFolders?: string[];
  onProgress?: (message: string) => void;
  /** Gives up the start. Once it is up, only `stop` stops it. */
  signal: AbortSignal;
}

/** The client is an admin's. */
export interface Embedded extends Server, AsyncDisposable {
  model: string;
  sandbox: string;
  caveats: string[];
  logFile: string | null;
  stop(): Promise<void>;
}

/**
 * The first numbered folder that no other process uses. Folders are used again, for their environments.
 * SQLite is Node's one way to a lock that the kernel frees when its holder is killed.
 */
async function claimFolder(parent: string): Promise<{ path: string } & Disposable> {
  for (let number = 1; ; number++) {
    const path = join(parent, String(number));
    await makeDataFolder(path);
    const lock = new DatabaseSync(join(path, "lock"));
    try {
      lock.exec("BEGIN EXCLUSIVE");
      return { path, [Symbol.dispose]: () => lock.close() };
    } catch (error) {
      lock.close();
      if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    }
  }
}

/** What a killed run left must not go on, and spend, behind a later one. */
async function cancelLeftovers(store: Store): Promise<void> {
  for (const kind of ["task", "rehearsal"] as const) {
    for (const status of ["queued", "running", "waiting"] as const) {
      const tasks = await allItems((after) => store.tasks.list({ kind, status, after, limit: 100 }));
      for (const { id } of tasks) await store.commands.cancel(id, SERVICE_ACTOR);
    }
  }
}

/** Postgres, the API on a free port of loopback and a worker, in this process and for its use alone. */
export async function startEmbedded(options: EmbeddedOptions): Promise<Embedded> {
  const { localModel, onProgress, signal } = options;
  if (!options.settings.model && localModel === undefined && !options.needsNoModel) {
    throw new Error(
      "No model is set. Set NIGHTJAR_MODEL (such as anthropic/ID) and NIGHTJAR_MODEL_KEY or NIGHTJAR_MODEL_URL, " +
        "or pass --local-model for a small one that needs no key. Models saved in the web app are not used here.",
    );
  }
  await requireGit();
  await using starting = new AsyncDisposableStack();
  const folder = starting.use(await claimFolder(join(options.settings.dataDir, options.name)));
  const token = randomBytes(24).toString("hex");
  const { upstreamProxy: proxy, microvmImage, dataDir } = options.settings;
  const settings: Settings = {
    ...options.settings,
    ...{ dataDir: folder.path, databaseUrl: null, redisUrl: null, secretKey: null },
    ...{ host: "127.0.0.1", port: 0, publicUrl: null, oidc: undefined, adminToken: token },
    localRepoFolders: options.repoFolders,
    microvmImage: microvmImage ?? join(dataDir, "microvm", "image"),
    // The worker points this process's fetch at the proxy, and the client uses that fetch.
    upstreamProxy: proxy && { ...proxy, except: [...proxy.except, "127.0.0.1"] },
  };
  // The terminal is the command's, which hears of its own task's trouble from the events.
  const log = await logToDataFolder(settings, { tellsTrouble: false });
  starting.defer(log.close);
  const hiddenFolders = [dataDir, ...(options.hiddenFolders ?? [])];
  const service = new Service(
    { command: "up", settings, localModel, signal, onProgress, hiddenFolders, beforeWork: cancelLeftovers },
    log.logger,
  );
  starting.defer(() => service.stop());
  const { api, worker, localModel: served } = await service.start();
  if (!api || !worker) throw new Error("The embedded service lacks a part.");
  const running = starting.move();
  const stop = (): Promise<void> => running.disposeAsync();
  return {
    ...serverAt(api.url, token),
    model: served?.connection.name ?? settings.model?.name ?? "",
    sandbox: worker.sandbox,
    caveats: [...worker.caveats, ...(served ? [served.caveat] : [])],
    logFile: log.file,
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
