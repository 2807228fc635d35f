import { hasEnded, type LiveChunk, type Task, type TaskEvent } from "@nightjar/protocol";
import { ApprovalDesk, type ApprovalHandler } from "./approval-desk.ts";
import type { NightjarClient } from "./client.ts";
import { feedEvents } from "./event-feed.ts";
import { allItems } from "./pages.ts";
import { patiently as retrying, unlessAborted } from "./patience.ts";
import type { ConnectionListener } from "./socket.ts";

export interface EventsOptions extends ConnectionListener {
  /** The last `seq` already seen. By default the log is replayed from its start. */
  after?: number;
  /** Ends the loop, which throws the signal's reason. The task goes on. */
  signal?: AbortSignal;
  /** Runs beside the loop, after the loop has had the request's event. What it throws ends the loop. */
  onApproval?: ApprovalHandler;
  /** How long the service may stay away before the loop throws. 15 minutes by default. */
  offlineLimitMs?: number;
}

/** Streamed text or output. It has no `seq`, and the event that ends the stream holds the whole. */
export interface LiveEvent {
  type: "live";
  data: LiveChunk;
}

/** Hands over what is pushed, in order. */
class Inbox<Item> {
  readonly #items: Item[] = [];
  #wake = (): void => {};

  push(item: Item): void {
    this.#items.push(item);
    this.#wake();
  }

  async *read(signal: AbortSignal): AsyncGenerator<Item, never> {
    signal.addEventListener("abort", () => this.#wake());
    for (;;) {
      signal.throwIfAborted();
      const woken = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      if (this.#items.length === 0) await woken;
      for (const item of this.#items.splice(0)) {
        signal.throwIfAborted();
        yield item;
      }
    }
  }
}

export async function* taskEvents(
  client: NightjarClient,
  taskId: string,
  options: EventsOptions & { live?: boolean },
): AsyncGenerator<TaskEvent | LiveEvent, void> {
  const { after = 0, onApproval: handler, offlineLimitMs } = options;
  const ending = new AbortController();
  const ended = options.signal ? AbortSignal.any([options.signal, ending.signal]) : ending.signal;
  const fail = (error: unknown): void => ending.abort(error);
  const patiently = <Reply>(call: () => Promise<Reply>): Promise<Reply> =>
    retrying(call, { signal: ended, offlineLimitMs });
  const read = <Reply>(call: () => Promise<Reply>): Promise<Reply> => unlessAborted(patiently(call), ended);
  const desk = handler && new ApprovalDesk({ client, handler, ended, patiently, fail });

  try {
    // Before the task is read, so that each of these was requested by `start.lastSeq`.
    const earlier = desk && after > 0 ? await read(() => pendingIds(client, taskId)) : [];
    const start = await read(() => client.getTask(taskId));
    if (!Number.isInteger(after) || after < 0 || after > start.lastSeq)
      throw new RangeError(`after must be a seq from 0 to the task's last, ${start.lastSeq}, not ${after}.`);
    // Up to there the log is history: its ends were followed by more turns, and most of its approvals are closed.
    const isHistory = (seq: number): boolean => seq <= start.lastSeq;
    const joined = (): boolean => {
      for (const id of earlier) desk?.offer(id);
      return !hasEnded(start.status);
    };
    if (after === start.lastSeq && !joined()) return;

    const inbox = new Inbox<TaskEvent | LiveEvent>();
    feedEvents(client, taskId, {
      ...{ after, ended, patiently, onState: options.onState },
      onEvent(event) {
        desk?.see(event);
        inbox.push(event);
      },
      onLive: (data) => options.live && inbox.push({ type: "live", data }),
    }).catch(fail);

    for await (const event of inbox.read(ended)) {
      yield event;
      if (event.type === "live") continue;
      const { type, data, seq } = event;
      if (isHistory(seq)) {
        if (type === "approval.requested") earlier.push(data.approvalId);
        if (seq === start.lastSeq && !joined()) return;
      } else if (type === "approval.requested") desk?.offer(data.approvalId);
      else if (type === "status.changed" && hasEnded(data.status)) return;
    }
  } finally {
    ending.abort();
  }
}

export async function waitForTask(
  client: NightjarClient,
  taskId: string,
  options: EventsOptions,
): Promise<Task> {
  const { signal = new AbortController().signal, offlineLimitMs } = options;
  for (;;) {
    const reading = retrying(() => client.getTask(taskId), { signal, offlineLimitMs });
    const task = await unlessAborted(reading, signal);
    if (hasEnded(task.status)) return task;
    for await (const _ of taskEvents(client, taskId, { ...options, after: task.lastSeq }));
  }
}

async function pendingIds(client: NightjarClient, taskId: string): Promise<string[]> {
  const newestFirst = await allItems((after) => client.listApprovals({ taskId, status: "pending", after }));
  return newestFirst.map(({ id }) => id).reverse();
}
