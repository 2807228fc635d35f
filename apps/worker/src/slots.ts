import type { Consumer } from "@nightjar/store";
import type { Services } from "./services.ts";
import { TaskRun } from "./task/task-run.ts";

/** A consumer that gets no job for this long, with a slot free and tasks queued, is replaced. */
const STARVED_AFTER_MS = 10_000;

/** Takes jobs while a slot is free, and runs their tasks. */
export class Slots {
  readonly #services: Services;
  readonly #busy = new Set<Promise<void>>();
  readonly #runs = new Map<string, { run: TaskRun; ended: Promise<void> }>();
  #consumer: Consumer;
  #hungrySince = Date.now();
  #closing = false;

  constructor(services: Services) {
    this.#services = services;
    this.#consumer = this.#consume();
  }

  get running(): number {
    return this.#busy.size;
  }

  /** After an outage of Redis, a consumer can look healthy and take nothing. */
  async replaceIfStarved(queuedTasks: number): Promise<void> {
    if (queuedTasks === 0 || this.#isFull) this.#hungrySince = Date.now();
    if (this.#closing || Date.now() - this.#hungrySince < STARVED_AFTER_MS) return;
    this.#services.logger.warn("tasks are queued but no job arrives; reconnecting to the queue");
    const starved = this.#consumer;
    this.#consumer = this.#consume();
    this.#hungrySince = Date.now();
    await starved.close();
  }

  /** Hands every task back to the queue. */
  async close(): Promise<void> {
    this.#closing = true;
    const consumerClosed = this.#consumer.close();
    for (const { run } of this.#runs.values()) run.handOver();
    await Promise.all([consumerClosed, ...this.#busy]);
  }

  get #isFull(): boolean {
    return this.#busy.size >= this.#services.settings.concurrency;
  }

  /** The job is held until a slot is free again, which leaves the next job to another worker. */
  #consume(): Consumer {
    return this.#services.store.queue.consume(async (taskId) => {
      this.#hungrySince = Date.now();
      while (this.#isFull) await Promise.race(this.#busy);
      if (this.#closing) return this.#services.store.queue.offer(taskId, "front");
      const slot: Promise<void> = this.#runTask(taskId)
        .catch((error: unknown) =>
          this.#services.logger.error({ err: error, taskId }, "could not run a task"),
        )
        .finally(() => this.#busy.delete(slot));
      this.#busy.add(slot);
      while (this.#isFull) await Promise.race(this.#busy);
    });
  }

  async #runTask(taskId: string): Promise<void> {
    const { store, settings } = this.#services;
    const lease = await store.acquireLease(taskId, settings.leaseSeconds * 1000);
    if (!lease) return;
    const run = new TaskRun(this.#services, lease);
    if (this.#closing) run.handOver();
    // The run before may still be parking its sandbox, which this one wants.
    const ended = run.run(this.#runs.get(taskId)?.ended);
    this.#runs.set(taskId, { run, ended });
    await ended;
    if (this.#runs.get(taskId)?.run === run) this.#runs.delete(taskId);
  }
}
