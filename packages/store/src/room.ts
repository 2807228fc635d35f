import { couldHold, type Reason, type WantedSize, type WorkerInfo } from "@nightjar/protocol";
import type { Database } from "./database.ts";
import type { LogWriter } from "./log/log-writer.ts";
import { FULL_REPOS, type QueuedTask, REPO_BUSY, ROOM_CODES, waitsForRoom } from "./queue-order.ts";
import { Workers } from "./workers.ts";

type Limited = Omit<QueuedTask, "updatedAt"> & { maxRunning: number | null; isRepoFull: boolean };

function inWords({ cpus, memoryMb }: Partial<WantedSize>): string {
  const parts = [cpus && `${cpus} CPU${cpus === 1 ? "" : "s"}`, memoryMb && `${memoryMb} MB of memory`];
  return parts.filter(Boolean).join(" and ");
}

function reasonForSize(size: WantedSize, workers: WorkerInfo[]): Reason {
  if (workers.length === 0 || workers.some((worker) => couldHold(worker, size)))
    return { code: "noRoom", message: `It starts when a worker has ${inWords(size) || "a slot"} free.` };
  const capacities = [...new Set(workers.map(inWords))].sort().join(", or ");
  const message =
    `The repo asks for ${inWords(size)}, and no worker is that large: they have ${capacities}. ` +
    "The task starts when the repo's size is lowered, or a larger worker runs.";
  return { code: "tooLarge", message };
}

function reasonFor(task: Limited, workers: WorkerInfo[]): Reason | null {
  const { maxRunning, isRepoFull, reason } = task;
  const bySize = reasonForSize(task, workers);
  if (bySize.code === "tooLarge") return bySize;
  const wasBusy = reason?.code === REPO_BUSY;
  // It stays while the repo has a limit, or every task that ends would add two events to each one that waits.
  if (maxRunning !== null && (isRepoFull || wasBusy)) {
    const tasks = maxRunning === 1 ? "one task" : `${maxRunning} tasks`;
    return {
      code: REPO_BUSY,
      message: `The repo runs at most ${tasks} at a time. This one starts in its turn.`,
    };
  }
  if (wasBusy) return null;
  return waitsForRoom(reason) ? bySize : reason;
}

/** Says why queued tasks have no room, on a worker or in their repo. */
export class Room {
  readonly #db: Database;
  readonly #writer: LogWriter;
  readonly #workers: Workers;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
    this.#workers = new Workers(db);
  }

  /** For a task that did not fit a worker, so that all of them look for it. */
  async passOver(task: QueuedTask): Promise<void> {
    await this.#say(task.id, reasonForSize(task, await this.#workers.alive()));
  }

  /** Keeps the reasons true as limits and workers change. A task says that it is held before its turn comes. */
  async explain(): Promise<void> {
    const queued = await this.#db.$queryRaw<Limited[]>`
      SELECT tasks.id, progress->'reason' AS reason, cpus, "memoryMb", "maxRunning",
             "repoId" IN (${FULL_REPOS}) AS "isRepoFull"
      FROM tasks JOIN repos ON repos.id = "repoId"
      WHERE status = 'queued'
        AND (num_nonnulls(cpus, "memoryMb", "maxRunning") > 0
          OR progress->'reason'->>'code' = ANY(${[...ROOM_CODES, REPO_BUSY]}))`;
    const workers = queued.length > 0 ? await this.#workers.alive() : [];
    for (const task of queued) {
      const reason = reasonFor(task, workers);
      if (reason?.message !== task.reason?.message) await this.#say(task.id, reason);
    }
  }

  async #say(taskId: string, reason: Reason | null): Promise<void> {
    await this.#writer.changeIfThere(taskId, (log) => {
      if (log.progress.status === "queued" && log.progress.reason?.message !== reason?.message)
        log.append({ type: "status.changed", data: { status: "queued", reason } });
    });
  }
}
