import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { queryOnce } from "@nightjar/postgres";
import { tookTask } from "@nightjar/testing/deployment";
import { descendantsOf } from "@nightjar/testing/process-tree";
import { Redis } from "ioredis";
import pRetry from "p-retry";
import type { Cluster, Member } from "./cluster.ts";
import type { Fault, FaultKind } from "./schedule.ts";
import type { User } from "./user.ts";

/** In leases. The last is too short to lose one. */
const FREEZES = [2.5, 1.2, 4, 0.4];
const REDIS_OUTAGE_MS = 2000;

interface RunningTask {
  id: string;
  title: string;
  lease: number;
  diskId: string | null;
}

export interface Strike {
  /** How many tasks were in flight on what was struck. */
  tasksHit: number;
  /** Puts back what the fault took away, as an operator would. */
  mend?(): Promise<unknown>;
}

interface Scene {
  cluster: Cluster;
  users: User[];
  leaseSeconds: number;
}

interface Aim extends Scene {
  variant: number;
  taskNumber: number;
  task: RunningTask;
  running: RunningTask[];
}

function holds(worker: Member, { id, lease }: RunningTask): boolean {
  return tookTask(worker.process, id, lease);
}

function strikeMember(member: Member, tasksHit: number, mend: () => Promise<void>): Strike {
  member.isStruck = true;
  return {
    tasksHit,
    async mend(): Promise<void> {
      await mend();
      member.isStruck = false;
    },
  };
}

function holderOf({ cluster, task }: Aim): Member | undefined {
  return cluster.workers.find((worker) => !worker.isStruck && holds(worker, task));
}

function endWorker(aim: Aim, signal: "SIGKILL" | "SIGTERM"): Strike | null {
  const worker = holderOf(aim);
  if (!worker) return null;
  worker.end(signal);
  return strikeMember(worker, aim.running.filter((task) => holds(worker, task)).length, () =>
    worker.restart(),
  );
}

/** Only the worker is frozen. Its sandboxes go on, which is the harder case. */
function freezeWorker(aim: Aim): Strike | null {
  const worker = holderOf(aim);
  if (!worker) return null;
  worker.process.kill("SIGSTOP");
  return strikeMember(worker, aim.running.filter((task) => holds(worker, task)).length, async () => {
    await sleep((FREEZES[aim.variant % FREEZES.length] ?? 0) * aim.leaseSeconds * 1000);
    worker.process.kill("SIGCONT");
  });
}

function killApi({ cluster, users, taskNumber }: Aim): Strike | null {
  const following = users.filter(({ isConnected }) => isConnected);
  const index = following.find(({ plan }) => plan.number === taskNumber)?.apiIndex ?? -1;
  const api = cluster.apis[index];
  if (!api || api.isStruck) return null;
  api.end("SIGKILL");
  return strikeMember(api, following.filter(({ apiIndex }) => apiIndex === index).length, () =>
    api.restart(),
  );
}

async function killSandbox(aim: Aim): Promise<Strike | null> {
  const worker = holderOf(aim)?.process;
  if (!worker || !aim.task.diskId) return null;
  const record = join(worker.dataDir, "sandboxes", "disks", aim.task.diskId, "init");
  const initPid = Number.parseInt(await readFile(record, "utf8"), 10);
  if (!descendantsOf(worker.pid).some(({ pid }) => pid === initPid)) return null;
  process.kill(initPid, "SIGKILL");
  return { tasksHit: 1 };
}

/** The work that Redis holds is the jobs of queued tasks, so with none of those it is a miss. */
async function wipeRedis({ cluster, variant }: Aim): Promise<Strike | null> {
  const client = new Redis(cluster.redis.url, { retryStrategy: null }).on("error", () => {});
  try {
    const [list] = await client.keys("bull:*:wait");
    const tasksHit = list ? await client.llen(list) : 0;
    if (tasksHit === 0) return null;
    if (variant % 2 === 1) return await client.flushall().then(() => ({ tasksHit }));
    await cluster.redis.stop();
    return { tasksHit, mend: () => sleep(REDIS_OUTAGE_MS).then(cluster.redis.start) };
  } finally {
    client.disconnect();
  }
}

/** SIGQUIT is a crash, after which Postgres replays its log. Its supervisor starts it again. */
function restartPostgres({ cluster: { postgres }, running, variant }: Aim): Strike | null {
  const { pid } = postgres;
  if (pid === null) return null;
  process.kill(pid, variant % 2 === 0 ? "SIGQUIT" : "SIGINT");
  const isBack = async (): Promise<void> => {
    if (postgres.pid === pid) throw new Error("Postgres has not stopped.");
    await queryOnce(postgres.url, "SELECT 1");
  };
  return {
    tasksHit: running.length,
    mend: () => pRetry(isBack, { retries: 600, minTimeout: 200, factor: 1 }),
  };
}

const STRIKES: Record<FaultKind, (aim: Aim) => Strike | null | Promise<Strike | null>> = {
  killWorker: (aim) => endWorker(aim, "SIGKILL"),
  stopWorker: (aim) => endWorker(aim, "SIGTERM"),
  freezeWorker,
  killApi,
  killSandbox,
  wipeRedis,
  restartPostgres,
  // The model server does the cutting. It counts when the worker was there to see it.
  cutStream: (aim) => (holderOf(aim) ? { tasksHit: 1 } : null),
};

/** Null for a miss: the task is not running, or another fault has the target. */
export async function strike(
  { kind, variant }: Fault,
  taskNumber: number,
  scene: Scene,
): Promise<Strike | null> {
  const running = await queryOnce<RunningTask>(
    scene.cluster.postgres.url,
    `SELECT id, title, "leaseGeneration" AS lease,
       (SELECT data::json ->> 'diskId' FROM events
        WHERE "taskId" = tasks.id AND type = 'sandbox.started' ORDER BY seq DESC LIMIT 1) AS "diskId"
     FROM tasks WHERE status = 'running'`,
  );
  const task = running.find(({ title }) => title.endsWith(` ${taskNumber}`));
  return task ? STRIKES[kind]({ ...scene, variant, taskNumber, task, running }) : null;
}
