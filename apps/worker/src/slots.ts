import { EventEmitter, once } from "node:events";
import type { Size, WorkerInfo } from "@nightjar/protocol";
import { type Consumer, type Lease, type QueuedTask, waitsForRoom } from "@nightjar/store";
import pLimit from "p-limit";
import { fitTogether, keepersOf, reservationFor } from "./capacity.ts";
import type { Services } from "./services.ts";
import { TaskRun } from "./task/task-run.ts";

/** A consumer that gets no job for this long, with a slot free and tasks queued, is replaced. */
const STARVED_AFTER_MS = 10_000;

/** Runs the tasks that are next in line while they fit. A job only says that it is time to look. */
export class Slots {
  readonly #services: Services;
  readonly #workerId: string;
  readonly #busy = new Map<Promise<void>, Size>();
  readonly #changes = new EventEmitter();
  readonly #oneAtATime = pLimit(1);
  readonly #runs = new Map<string, { run: TaskRun; ended: Promise<void> }>();
  #consumer: Consumer;
  #consumerClosed: Promise<void> | undefined;
  #hungrySince = Date.now();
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

  /** Once it takes no more tasks, a worker has no free slot. */
  get count(): number {
    return this.#closing ? this.running : this.#services.settings.concurrency;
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

  /** Tasks that had no room, here or on another worker, get no further job. */
  async takeWaiting(): Promise<void> {
    if (!this.#hasSlot) return;
    const line = await this.#services.store.reconciler.nextInLine();
    if (this.#isKeepingRoom || line.some(({ reason }) => waitsForRoom(reason))) await this.#fill();
  }

  /** Takes no more tasks, and hands each back to the queue once its call or reply in progress has ended. */
  async drain(): Promise<void> {
    this.#closing = true;
    this.#changes.emit("freed");
    this.#consumerClosed ??= this.#consumer.close();
    for (const { run } of this.#runs.values()) run.handOverSoon();
    // A lease that is being taken has no slot yet.
    await this.#oneAtATime(() => {});
    await Promise.all([this.#consumerClosed, ...this.#busy.keys()]);
  }

  /** Hands every task back to the queue at once. */
  close(): Promise<void> {
    for (const { run } of this.#runs.values()) run.handOver();
    return this.drain();
  }

  get #hasSlot(): boolean {
    return !this.#closing && this.#busy.size < this.#services.settings.concurrency;
  }

  get #isFull(): boolean {
    return this.#isKeepingRoom || !this.#hasSlot;
  }

  /** A full worker holds the job until a task ends, which leaves the next job to another worker. */
  #consume(): Consumer {
    return this.#services.store.queue.consume(async (taskId) => {
      this.#hungrySince = Date.now();
      await this.#fill().catch((error: unknown) => this.#logFailure(error));
      if (this.#closing) await this.#services.store.queue.offer(taskId);
      else if (this.#isFull) await once(this.#changes, "freed");
    });
  }

  /** One at a time, or an older list could undo what a newer one decided. */
  #fill(): Promise<void> {
    return this.#oneAtATime(async () => {
      while (this.#hasSlot) {
        const task = await this.#choose();
        if (!task) break;
        await this.#start(task);
      }
      if (!this.#isFull) this.#changes.emit("freed");
    });
  }

  /** The first in line that fits, unless this worker is to keep room for one before it. */
  async #choose(): Promise<QueuedTask | null> {
    const { store, settings } = this.#services;
    const unfit: QueuedTask[] = [];
    let workers: WorkerInfo[] | undefined;
    for (const task of await store.reconciler.nextInLine()) {
      if (fitTogether([...this.#busy.values(), reservationFor(task, settings)], settings)) {
        this.#isKeepingRoom = false;
        return task;
      }
      if (!waitsForRoom(task.reason)) await store.reconciler.room.passOver(task);
      unfit.push(task);
      workers ??= await store.workers.alive();
      if (keepersOf(unfit, workers).includes(this.#workerId)) {
        this.#isKeepingRoom = true;
        return null;
      }
    }
    this.#isKeepingRoom = false;
    return null;
  }

  /** Does nothing when another worker has come first. */
  async #start(task: QueuedTask): Promise<void> {
    const { store, settings } = this.#services;
    const lease = await store.acquireLease(task.id, settings.leaseSeconds * 1000);
    if (!lease) return;
    const slot: Promise<void> = this.#run(lease)
      .catch((error: unknown) => this.#logFailure(error, task.id))
      .then(async () => {
        this.#busy.delete(slot);
        await this.#fill().catch((error: unknown) => this.#logFailure(error));
        this.#changes.emit("freed");
      });
    this.#busy.set(slot, reservationFor(task, settings));
  }

  #logFailure(error: unknown, taskId?: string): void {
    this.#services.logger.error({ err: error, taskId }, "could not run a task");
  }

  async #run(lease: Lease): Promise<void> {
    const { taskId } = lease;
    const run = new TaskRun(this.#services, lease);
    if (this.#closing) run.handOver();
    // The run before may still be parking its sandbox, which this one wants.
    const ended = run.run(this.#runs.get(taskId)?.ended);
    this.#runs.set(taskId, { run, ended });
    await ended;
    if (this.#runs.get(taskId)?.run === run) this.#runs.delete(taskId);
  }
}
