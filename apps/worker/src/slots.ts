import { EventEmitter, once } from "node:events";
import type { Size, WantedSize } from "@nightjar/protocol";
import type { Consumer } from "@nightjar/store";
import { fitTogether, keepersOf, reservationFor } from "./capacity.ts";
import type { Services } from "./services.ts";
import { TaskRun } from "./task/task-run.ts";

/** A consumer that gets no job for this long, with a slot free and tasks queued, is replaced. */
const STARVED_AFTER_MS = 10_000;

/** Takes jobs while a slot is free, and runs those of their tasks that fit. */
export class Slots {
  readonly #services: Services;
  readonly #workerId: string;
  readonly #busy = new Map<Promise<void>, Size & { taskId: string }>();
  readonly #changes = new EventEmitter();
  readonly #runs = new Map<string, { run: TaskRun; ended: Promise<void> }>();
  #consumer: Consumer;
  #hungrySince = Date.now();
  #looking: Promise<void> = Promise.resolve();
  #closing = false;
  /** For a task that waits until enough of the running ones have ended. */
  #isKeepingRoom = false;

  constructor(services: Services, workerId: string) {
    this.#services = services;
    this.#workerId = workerId;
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

  /** Starts those that now fit of the tasks that had no room, here or on another worker. */
  takeWaiting(): Promise<void> {
    // One at a time, or an older list could undo what a newer one decided.
    this.#looking = this.#looking.catch(() => {}).then(() => this.#lookForWaiting());
    return this.#looking;
  }

  async #lookForWaiting(): Promise<void> {
    if (this.#closing) return;
    const { store } = this.#services;
    const waiting = await store.reconciler.room.waiting();
    const keepers = keepersOf(waiting, waiting.length > 0 ? await store.workers.alive() : []);
    const taken = new Set(this.#busy.values().map(({ taskId }) => taskId));
    this.#isKeepingRoom = false;
    for (const [at, task] of waiting.entries()) {
      if (taken.has(task.id) || this.#start(task.id, task)) continue;
      this.#isKeepingRoom ||= keepers[at] === this.#workerId;
    }
    this.#changes.emit("change");
  }

  /** Hands every task back to the queue. */
  async close(): Promise<void> {
    this.#closing = true;
    this.#changes.emit("change");
    const consumerClosed = this.#consumer.close();
    for (const { run } of this.#runs.values()) run.handOver();
    await Promise.all([consumerClosed, ...this.#busy.keys()]);
  }

  get #isFull(): boolean {
    return this.#isKeepingRoom || this.#busy.size >= this.#services.settings.concurrency;
  }

  /** The job is held until a slot is free again, which leaves the next job to another worker. */
  #consume(): Consumer {
    return this.#services.store.queue.consume(async (taskId) => {
      this.#hungrySince = Date.now();
      await this.#untilFree();
      await this.#take(taskId).catch((error: unknown) => this.#logFailure(error, taskId));
      await this.#untilFree();
    });
  }

  async #untilFree(): Promise<void> {
    while (this.#isFull && !this.#closing) await once(this.#changes, "change");
  }

  async #take(taskId: string): Promise<void> {
    const { queue, reconciler } = this.#services.store;
    const wanted = await reconciler.room.sizeOf(taskId);
    if (!wanted || this.#start(taskId, wanted)) return;
    if (this.#closing) return queue.offer(taskId, "front");
    await reconciler.room.passOver(taskId, wanted);
    await this.takeWaiting();
  }

  /** False when there is no room for it. */
  #start(taskId: string, wanted: WantedSize): boolean {
    const { settings } = this.#services;
    const size = reservationFor(wanted, settings);
    if (this.#closing || this.#isFull || !fitTogether([...this.#busy.values(), size], settings)) return false;
    const slot: Promise<void> = this.#runTask(taskId)
      .catch((error: unknown) => this.#logFailure(error, taskId))
      .then(async (hasRun) => {
        this.#busy.delete(slot);
        // Those that wait come before the next job. After a failure it would be the same task again, and no pause.
        if (hasRun) await this.takeWaiting().catch(() => {});
        this.#changes.emit("change");
      });
    this.#busy.set(slot, { ...size, taskId });
    return true;
  }

  #logFailure(error: unknown, taskId: string): void {
    this.#services.logger.error({ err: error, taskId }, "could not run a task");
  }

  /** False when another worker has it. */
  async #runTask(taskId: string): Promise<boolean> {
    const { store, settings } = this.#services;
    const lease = await store.acquireLease(taskId, settings.leaseSeconds * 1000);
    if (!lease) return false;
    const run = new TaskRun(this.#services, lease);
    if (this.#closing) run.handOver();
    // The run before may still be parking its sandbox, which this one wants.
    const ended = run.run(this.#runs.get(taskId)?.ended);
    this.#runs.set(taskId, { run, ended });
    await ended;
    if (this.#runs.get(taskId)?.run === run) this.#runs.delete(taskId);
    return true;
  }
}
