import { hash } from "node:crypto";
import { hostname } from "node:os";
import type { ServiceSettings } from "@nightjar/protocol";
import { openDriver, type RouteOptions } from "@nightjar/sandbox";
import { type Store, WORKER_REPORT_MS } from "@nightjar/store";
import type { Logger } from "pino";
import { v7 as newId } from "uuid";
import { batchChores } from "./batches/chores.ts";
import { watchBranches } from "./branch-watch.ts";
import { budgetChores } from "./budgets/chores.ts";
import { Disks } from "./disks.ts";
import { Environments } from "./environments.ts";
import { Folders } from "./folders.ts";
import { ForgeChores } from "./forge/chores.ts";
import { configureOutbound } from "./outbound.ts";
import { stopAbandonedSandboxes, watchParked } from "./parked-watch.ts";
import { reap } from "./reaper.ts";
import { findRegistries, type Registries } from "./registries/index.ts";
import { type Machine, thisMachine } from "./registries/machine.ts";
import { type Every, repeat } from "./repeat.ts";
import { reportChores } from "./reports/chores.ts";
import type { Services } from "./services.ts";
import { Slots } from "./slots.ts";
import { logTrouble } from "./trouble-log.ts";

const DEADLINES_EVERY_MS = 1000;
const JOBS_EVERY_MS = 3000;
const FORGE_JOBS_EVERY_MS = 500;
const BRANCHES_EVERY_MS = 30_000;
const FORGET_EVERY_MS = 3_600_000;
const REAP_EVERY_LEASES = 4;

export interface WorkerOptions {
  settings: ServiceSettings;
  store: Store;
  logger: Logger;
  onProgress?: (message: string) => void;
  /** Kept from sandboxes, as the data folder is. */
  hiddenFolders?: string[];
  /** Stand-ins for the resolver and the dialler of the sandboxes' proxy. */
  network?: Pick<RouteOptions, "resolve" | "dial">;
  /** Where the worker's own settings for npm, pip and the like are read. */
  machine?: Machine;
}

export interface RunningWorker {
  sandbox: string;
  caveats: string[];
  /** Takes no more tasks, and resolves once each has gone to other workers with nothing interrupted. */
  drain(): Promise<void>;
  /** Hands the running tasks to other workers at once. */
  stop(): Promise<void>;
}

function nameOf({ workerName }: ServiceSettings): string {
  return workerName ?? hostname();
}

async function openServices(options: WorkerOptions): Promise<[Services, Registries]> {
  const { settings, store, logger, onProgress, hiddenFolders = [], machine = thisMachine() } = options;
  const { dataDir } = settings;
  const driver = await openDriver({
    choice: settings.sandbox,
    dataDir,
    // Disks belong to a data folder, which holds their markers: workers on one engine must not reap each other's.
    installationId: hash("sha256", [store.installationId, nameOf(settings), dataDir].join("\n")).slice(0, 16),
    image: settings.sandboxImage,
    dockerRuntime: settings.dockerRuntime,
    microvmImage: settings.microvmImage,
    microvmAccel: settings.microvmAccel,
    hiddenFolders: [dataDir, ...hiddenFolders],
    onProgress,
  });
  const folders = new Folders(dataDir);
  const route = { ...options.network, upstreamProxy: settings.upstreamProxy };
  const registries = findRegistries({ driver, machine, route, logger });
  const disks = new Disks(registries.driver, settings, folders, logger);
  const environments = new Environments(disks, folders, settings);
  return [{ settings, store, logger, folders, route, disks, environments }, registries];
}

export async function startWorker(options: WorkerOptions): Promise<RunningWorker> {
  using starting = new DisposableStack();
  starting.use(await configureOutbound(options.settings));
  const [services, registries] = await openServices(options);
  const { settings, store, logger, disks } = services;
  const { name: sandbox, caveats } = disks.driver;
  const identity = {
    id: newId(),
    hostname: nameOf(settings),
    sandbox,
    caveats,
    cpus: settings.workerCpus,
    memoryMb: settings.workerMemoryMb,
  };
  const report = (running: number, concurrency: number): Promise<void> =>
    store.workers.report({ ...identity, registries: registries.found, running, concurrency });
  await report(0, settings.concurrency);
  const outbound = starting.move();

  const slots = new Slots(services, identity.id);
  const parkedWatch = watchParked(services);
  const stopping = new AbortController();
  const every: Every = (pauseMs, what, chore) =>
    repeat(chore, {
      pauseMs,
      signal: stopping.signal,
      onError: (err) => logger.warn({ err }, `could not ${what}`),
    });
  const forges = new ForgeChores(services, stopping.signal);
  const chores = [
    every(WORKER_REPORT_MS, "report", () => report(slots.running, slots.count)),
    every(DEADLINES_EVERY_MS, "apply deadlines", async () => {
      for (const [taskId, events] of await store.reconciler.applyDeadlines())
        logTrouble(logger.child({ taskId }), events);
    }),
    every(DEADLINES_EVERY_MS, "check parked sandboxes", () => stopAbandonedSandboxes(services)),
    every(DEADLINES_EVERY_MS, "look for tasks that had no room", () => slots.takeWaiting()),
    every(JOBS_EVERY_MS, "say why tasks have no room", () => store.reconciler.room.explain()),
    every(JOBS_EVERY_MS, "restore jobs", async () =>
      slots.replaceIfStarved(await store.reconciler.restoreJobs()),
    ),
    every(BRANCHES_EVERY_MS, "watch branches", () => watchBranches(services)),
    every(FORGE_JOBS_EVERY_MS, "do the forges' jobs", () => forges.doJobs()),
    every(DEADLINES_EVERY_MS, "poll forges", () => forges.poll()),
    every(JOBS_EVERY_MS, "look for outdated pull requests", () => forges.findOutdated()),
    every(FORGET_EVERY_MS, "forget old webhook deliveries", () => store.forgeJobs.forgetOld()),
    every(REAP_EVERY_LEASES * settings.leaseSeconds * 1000, "reap", () => reap(services)),
    ...budgetChores(services, every),
    ...batchChores(services, every, stopping.signal),
    ...reportChores(services, every, stopping.signal),
  ];

  function drain(): Promise<void> {
    logger.info({ tasks: slots.running }, "draining");
    return slots.drain();
  }

  async function stop(): Promise<void> {
    stopping.abort();
    parkedWatch[Symbol.dispose]();
    await slots.close();
    await Promise.all([disks.close(), services.environments.settled(), registries.settled, ...chores]);
    await forges.settled();
    outbound.dispose();
    await store.workers.leave(identity.id);
  }
  return { sandbox, caveats, drain, stop };
}
