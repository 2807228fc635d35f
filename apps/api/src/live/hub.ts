import type { LiveChunk, Task } from "@nightjar/protocol";
import type { LogNotice, Store } from "@nightjar/store";
import type { Logger } from "pino";
import { Chore } from "./chore.ts";
import { LIVE_LIMITS } from "./limits.ts";
import type { Stream } from "./stream.ts";
import { type Addresser, TaskChannel } from "./task-channel.ts";

/** Covers a slow commit, and a clock that differs from the database's. */
const GAP_MARGIN_MS = 60_000;

/** Follows the feed for this API's sockets. A task has a channel while it has a viewer or a stream. */
export class Hub {
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #to: Addresser;
  readonly #channels = new Map<string, TaskChannel>();
  /** The one that has been silent longest comes first. */
  readonly #streams = new Map<Stream, TaskChannel>();
  readonly #changedTaskIds = new Set<string>();
  readonly #announce: Chore;
  #heardAtMs = Date.now();
  #gapSinceMs: number | null = null;

  constructor(store: Store, logger: Logger, to: Addresser, onTask: (task: Task) => void) {
    this.#to = to;
    this.#store = store;
    this.#logger = logger;
    this.#announce = new Chore(() => this.#announceChanges(onTask), logger);
    store.feed.on("log", this.#onLog).on("live", this.#onLive).on("gap", this.#onGap);
  }

  get streamCount(): number {
    return this.#streams.size;
  }

  channel(taskId: string): TaskChannel {
    const channel = this.#channels.get(taskId) ?? this.#open(taskId);
    this.#channels.set(taskId, channel);
    return channel;
  }

  close(): void {
    this.#store.feed.off("log", this.#onLog).off("live", this.#onLive).off("gap", this.#onGap);
    this.#announce.stop();
    for (const channel of this.#channels.values()) channel.close();
  }

  #open(taskId: string): TaskChannel {
    const channel = new TaskChannel(taskId, {
      tasks: this.#store.tasks,
      to: this.#to,
      chore: (work) => new Chore(work, this.#logger),
      onStreamEnded: (stream) => this.#streams.delete(stream),
      onIdle: () => {
        channel.close();
        if (this.#channels.get(taskId) === channel) this.#channels.delete(taskId);
      },
    });
    return channel;
  }

  readonly #onLog = ({ taskId, lastSeq, statusChanged }: LogNotice): void => {
    this.#heardAtMs = Date.now();
    this.#channels.get(taskId)?.logGrew(lastSeq);
    if (!statusChanged) return;
    this.#changedTaskIds.add(taskId);
    this.#announce.request();
  };

  readonly #onLive = (chunk: LiveChunk): void => {
    const channel = this.channel(chunk.taskId);
    const stream = channel.addChunk(chunk);
    this.#streams.delete(stream);
    this.#streams.set(stream, channel);
    for (const [oldest, owner] of this.#streams) {
      if (this.#streams.size <= LIVE_LIMITS.streams) break;
      owner.dropStream(oldest);
    }
  };

  readonly #onGap = (): void => {
    for (const channel of this.#channels.values()) channel.recheck();
    this.#gapSinceMs ??= this.#heardAtMs - GAP_MARGIN_MS;
    this.#announce.request();
  };

  async #announceChanges(onTask: (task: Task) => void): Promise<void> {
    const { db, tasks } = this.#store;
    const gapSinceMs = this.#gapSinceMs;
    const ids = new Set(this.#changedTaskIds);
    this.#gapSinceMs = null;
    this.#changedTaskIds.clear();
    try {
      if (gapSinceMs !== null) {
        const where = { updatedAt: { gte: new Date(gapSinceMs) } };
        for (const { id } of await db.task.findMany({ where, select: { id: true } })) ids.add(id);
      }
      for (const task of await tasks.getMany([...ids])) if (task.kind === "task") onTask(task);
    } catch (error) {
      this.#gapSinceMs = gapSinceMs ?? this.#gapSinceMs;
      for (const id of ids) this.#changedTaskIds.add(id);
      throw error;
    }
  }
}
