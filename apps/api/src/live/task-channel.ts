import type { LiveChunk, ServerMessages, TaskEvent } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import type { BroadcastOperator } from "socket.io";
import type { Chore } from "./chore.ts";
import { LIVE_LIMITS } from "./limits.ts";
import { Stream, streamName } from "./stream.ts";

/** One socket's view of one task. */
export interface Viewer {
  socketId: string;
  /** The last `seq` that it was sent. */
  cursor: number;
  /** How much of each stream it was sent. */
  sentOffsets: WeakMap<Stream, number>;
  /** False while its socket has too much unsent. It then only falls behind, which costs no memory. */
  isReady(): boolean;
}

/** Encodes a message once for all of these viewers. There must be some: to socket.io, no one means everyone. */
export type Addresser = (viewers: Viewer[]) => Pick<BroadcastOperator<ServerMessages, unknown>, "emit">;

export interface ChannelOwner {
  tasks: Store["tasks"];
  to: Addresser;
  chore(work: () => Promise<void>): Chore;
  onStreamEnded(stream: Stream): void;
  onIdle(): void;
}

function withinBatchSize(events: TaskEvent[]): TaskEvent[] {
  let units = 0;
  return events.filter((event, index) => {
    if (units <= LIVE_LIMITS.batchUnits) units += JSON.stringify(event).length;
    return index === 0 || units <= LIVE_LIMITS.batchUnits;
  });
}

/** Moves a task's viewers and streams along its log. Replay and following are the same loop. */
export class TaskChannel {
  readonly #taskId: string;
  readonly #owner: ChannelOwner;
  readonly #catchUp: Chore;
  readonly #viewers = new Set<Viewer>();
  readonly #streams = new Map<string, Stream>();
  #lastSeq = 0;
  /** Shrinks among large events, since what is read and does not fit a batch has to be read again. */
  #readLimit: number = LIVE_LIMITS.batchEvents;
  /** Notices that came before this channel existed, or in a gap, were not heard. */
  #mayHaveMissedNotices = true;

  constructor(taskId: string, owner: ChannelOwner) {
    this.#taskId = taskId;
    this.#owner = owner;
    this.#catchUp = owner.chore(() => this.#advance());
  }

  join(viewer: Viewer): void {
    this.#viewers.add(viewer);
    this.wake();
  }

  leave(viewer: Viewer): void {
    this.#viewers.delete(viewer);
    this.#closeIfIdle();
  }

  wake(): void {
    this.#catchUp.request();
  }

  logGrew(lastSeq: number): void {
    this.#lastSeq = Math.max(this.#lastSeq, lastSeq);
    this.wake();
  }

  recheck(): void {
    this.#mayHaveMissedNotices = true;
    this.wake();
  }

  addChunk(chunk: LiveChunk): Stream {
    const stream = this.#streams.get(streamName(chunk)) ?? new Stream(chunk);
    this.#streams.set(streamName(chunk), stream);
    stream.add(chunk);
    this.#sendText();
    this.logGrew(chunk.afterSeq);
    return stream;
  }

  dropStream(dropped: Stream): void {
    for (const [name, stream] of this.#streams) if (stream === dropped) this.#streams.delete(name);
    this.#owner.onStreamEnded(dropped);
    this.#closeIfIdle();
  }

  close(): void {
    this.#catchUp.stop();
  }

  #closeIfIdle(): void {
    if (this.#viewers.size === 0 && this.#streams.size === 0) this.#owner.onIdle();
  }

  #readyViewers(): Viewer[] {
    return [...this.#viewers].filter((viewer) => viewer.isReady());
  }

  /** One batch for each group of readers that are near each other, so that a long replay holds up nobody. */
  async #advance(): Promise<void> {
    if (this.#mayHaveMissedNotices) await this.#readLastSeq();
    const cursors = [...this.#readyViewers(), ...this.#streams.values()].map(({ cursor }) => cursor);
    let readThrough = 0;
    for (const after of cursors.sort((a, b) => a - b)) {
      if (after < readThrough || after >= this.#lastSeq) continue;
      const knownLastSeq = this.#lastSeq;
      const { items } = await this.#owner.tasks.events(this.#taskId, {
        after,
        limit: this.#readLimit,
      });
      const batch = withinBatchSize(items);
      this.#readLimit =
        batch.length < items.length ? batch.length : Math.min(2 * this.#readLimit, LIVE_LIMITS.batchEvents);
      this.#deliver(after, batch);
      readThrough = after + batch.length;
      if (batch.length > 0) this.wake();
      // The task was deleted.
      else if (this.#lastSeq === knownLastSeq) this.#lastSeq = after;
    }
    this.#sendText();
  }

  async #readLastSeq(): Promise<void> {
    this.#mayHaveMissedNotices = false;
    const [task] = await this.#owner.tasks.getMany([this.#taskId]).catch((error: unknown) => {
      this.#mayHaveMissedNotices = true;
      throw error;
    });
    this.#lastSeq = Math.max(this.#lastSeq, task?.lastSeq ?? 0);
  }

  #deliver(after: number, batch: TaskEvent[]): void {
    const unseenAt = (cursor: number): TaskEvent[] => (cursor < after ? [] : batch.slice(cursor - after));
    for (const stream of this.#streams.values()) {
      const unseen = unseenAt(stream.cursor);
      stream.cursor += unseen.length;
      if (unseen.some((event) => stream.isEndedBy(event))) this.dropStream(stream);
    }
    for (const [cursor, viewers] of Map.groupBy(this.#readyViewers(), (viewer) => viewer.cursor)) {
      const unseen = unseenAt(cursor);
      for (const viewer of viewers) viewer.cursor += unseen.length;
      if (unseen.length > 0) this.#owner.to(viewers).emit("events", this.#taskId, unseen);
    }
  }

  /** A viewer gets a stream after the events before it, and only while none that it has seen could have ended it. */
  #sendText(): void {
    for (const stream of this.#streams.values()) {
      const due = this.#readyViewers().filter(
        ({ cursor }) => cursor >= stream.afterSeq && cursor <= stream.cursor,
      );
      for (const [offset, viewers] of Map.groupBy(due, ({ sentOffsets }) => sentOffsets.get(stream) ?? 0)) {
        const unsent = stream.from(offset);
        for (const { sentOffsets } of viewers) sentOffsets.set(stream, stream.endOffset);
        if (unsent) this.#owner.to(viewers).emit("live", unsent);
      }
    }
  }
}
