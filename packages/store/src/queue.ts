import { randomUUID } from "node:crypto";
import { createPostgresBackend, Queue, Worker, withBackend } from "bullmq";
import type { Redis } from "ioredis";
import pTimeout from "p-timeout";
import type { Logger } from "pino";
import { connectRedis } from "./redis.ts";

/** With Redis away, BullMQ's calls wait for ever. */
const CALL_DEADLINE_MS = 2000;

interface Wakeup {
  taskId: string;
}
type Processor = (job: { data: Wakeup }) => Promise<void>;

export interface Consumer {
  /** Does not wait for the job in hand. */
  close(): Promise<void>;
}

interface Backend {
  queue: Pick<Queue<Wakeup>, "getWaitingCount" | "close" | "waitUntilReady"> & {
    add(name: string, data: Wakeup, options: object): Promise<unknown>;
    getWaiting(): Promise<({ data: Wakeup } | undefined)[]>;
  };
  consume(processor: Processor): { close(force: boolean): Promise<void> };
  disconnect(): void;
}

export interface QueueOptions {
  databaseUrl: string;
  redisUrl: string | null;
  installationId: string;
  logger: Logger;
}

// A stalled job is dropped and not run again: leases, not jobs, decide who runs a task.
const CONSUMER_OPTIONS = { concurrency: 1, maxStalledCount: 0 };

function postgresBackend(name: string, connectionString: string, onError: (error: Error) => void): Backend {
  const classes = withBackend(createPostgresBackend);
  const connection = { connectionString, migrate: true, max: 2 };
  return {
    queue: new classes.Queue<Wakeup>(name, { connection }).on("error", onError),
    consume: (processor) =>
      new classes.Worker(name, processor, { connection, ...CONSUMER_OPTIONS }).on("error", onError),
    disconnect: () => {},
  };
}

function redisBackend(name: string, connection: Redis, onError: (error: Error) => void): Backend {
  return {
    queue: new Queue<Wakeup>(name, { connection }).on("error", onError),
    consume: (processor) =>
      new Worker(name, processor, { connection, ...CONSUMER_OPTIONS }).on("error", onError),
    disconnect: () => connection.disconnect(),
  };
}

function withDeadline<Result>(call: Promise<Result>): Promise<Result> {
  return pTimeout(call, { milliseconds: CALL_DEADLINE_MS, message: "The queue did not answer." });
}

/** Wakes workers, which then choose from Postgres: a lost job costs time, and a doubled one nothing. */
export class TaskQueue {
  readonly #backend: Backend;
  readonly #logger: Logger;

  private constructor({ databaseUrl, redisUrl, installationId, logger }: QueueOptions) {
    const onError = (error: Error): void => logger.debug({ err: error }, "the queue reported an error");
    const name = `nightjar-${installationId}`;
    this.#logger = logger;
    this.#backend = redisUrl
      ? redisBackend(name, connectRedis(redisUrl, logger), onError)
      : postgresBackend(name, databaseUrl, onError);
  }

  static async open(options: QueueOptions): Promise<TaskQueue> {
    const queue = new TaskQueue(options);
    // Redis may come up later. Postgres is up, and BullMQ has its tables to make.
    if (!options.redisUrl) await queue.#backend.queue.waitUntilReady();
    return queue;
  }

  /** Never rejects: the task is saved already, and the reconciler will offer it again. */
  async offer(taskId: string): Promise<void> {
    const options = {
      jobId: randomUUID(),
      removeOnComplete: true,
      removeOnFail: true,
    };
    await withDeadline(this.#backend.queue.add("run", { taskId }, options)).catch((error: unknown) =>
      this.#logger.warn({ err: error, taskId }, "could not enqueue a task; it stays queued"),
    );
  }

  async waitingTaskIds(): Promise<Set<string>> {
    const jobs = await withDeadline(this.#backend.queue.getWaiting());
    return new Set(jobs.flatMap((job) => job?.data.taskId ?? []));
  }

  isReachable(): Promise<boolean> {
    return withDeadline(this.#backend.queue.getWaitingCount()).then(
      () => true,
      () => false,
    );
  }

  /** Hands over one job at a time. The next is taken when `onTask` resolves. */
  consume(onTask: (taskId: string) => Promise<void>): Consumer {
    const worker = this.#backend.consume((job) => onTask(job.data.taskId));
    return { close: () => withDeadline(worker.close(true)).catch(() => {}) };
  }

  async close(): Promise<void> {
    await withDeadline(this.#backend.queue.close()).catch(() => {});
    this.#backend.disconnect();
  }
}
