import { couldHold, type Reason, type WantedSize, type WorkerInfo } from "@nightjar/protocol";
import type { Database } from "./database.ts";
import { NotFoundError } from "./errors.ts";
import type { LogWriter } from "./log/log-writer.ts";
import { Workers } from "./workers.ts";

/** A queued task with one of these reasons needs no job: workers look for it themselves. */
const ROOM_CODES = ["noRoom", "tooLarge"];
const SIZE = { select: { cpus: true, memoryMb: true } };

export interface WaitingTask extends WantedSize {
  id: string;
  reason: Reason | null;
}

export function waitsForRoom(reason: Reason | null): boolean {
  return ROOM_CODES.includes(reason?.code ?? "");
}

function inWords({ cpus, memoryMb }: Partial<WantedSize>): string {
  const parts = [cpus && `${cpus} CPU${cpus === 1 ? "" : "s"}`, memoryMb && `${memoryMb} MB of memory`];
  return parts.filter(Boolean).join(" and ");
}

function reasonFor(size: WantedSize, workers: WorkerInfo[]): Reason {
  if (workers.length === 0 || workers.some((worker) => couldHold(worker, size)))
    return { code: "noRoom", message: `It starts when a worker has ${inWords(size) || "a slot"} free.` };
  const capacities = [...new Set(workers.map(inWords))].sort().join(", or ");
  const message =
    `The repo asks for ${inWords(size)}, and no worker is that large: they have ${capacities}. ` +
    "The task starts when the repo's size is lowered, or a larger worker runs.";
  return { code: "tooLarge", message };
}

/** The queued tasks that a worker had no room for. */
export class Room {
  readonly #db: Database;
  readonly #writer: LogWriter;
  readonly #workers: Workers;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
    this.#workers = new Workers(db);
  }

  /** Null unless the task is queued. */
  async sizeOf(taskId: string): Promise<WantedSize | null> {
    return this.#db.repo.findFirst({ where: { tasks: { some: { id: taskId, status: "queued" } } }, ...SIZE });
  }

  /** The oldest first. */
  async waiting(): Promise<WaitingTask[]> {
    return this.#db.$queryRaw<WaitingTask[]>`
      SELECT tasks.id, progress->'reason' AS reason, cpus, "memoryMb"
      FROM tasks JOIN repos ON repos.id = "repoId"
      WHERE status = 'queued' AND progress->'reason'->>'code' = ANY(${ROOM_CODES})
      ORDER BY tasks.id`;
  }

  /** Puts a task among those that wait. */
  async passOver(taskId: string, size: WantedSize): Promise<void> {
    await this.#say(taskId, reasonFor(size, await this.#workers.alive()));
  }

  /** Keeps the reasons true as sizes and workers change. A task that is too large says so before its turn comes. */
  async explain(): Promise<void> {
    const queued = await this.#db.$queryRaw<WaitingTask[]>`
      SELECT tasks.id, progress->'reason' AS reason, cpus, "memoryMb"
      FROM tasks JOIN repos ON repos.id = "repoId"
      WHERE status = 'queued'
        AND (cpus IS NOT NULL OR "memoryMb" IS NOT NULL OR progress->'reason'->>'code' = ANY(${ROOM_CODES}))`;
    const workers = queued.length > 0 ? await this.#workers.alive() : [];
    for (const task of queued) {
      const reason = reasonFor(task, workers);
      const isDue = waitsForRoom(task.reason) || reason.code === "tooLarge";
      if (isDue && reason.message !== task.reason?.message) await this.#say(task.id, reason);
    }
  }

  async #say(taskId: string, reason: Reason): Promise<void> {
    try {
      await this.#writer.change(taskId, (log) => {
        if (log.progress.status === "queued" && log.progress.reason?.message !== reason.message)
          log.append({ type: "status.changed", data: { status: "queued", reason } });
      });
    } catch (error) {
      if (!(error instanceof NotFoundError)) throw error;
    }
  }
}
