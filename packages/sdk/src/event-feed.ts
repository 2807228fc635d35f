import type { LiveChunk, TaskEvent } from "@nightjar/protocol";
import type { NightjarClient } from "./client.ts";
import { pause } from "./patience.ts";
import type { ConnectionListener } from "./socket.ts";
import { StreamFilter } from "./streams.ts";

const POLL_MS = 2000;
/** A live socket says nothing when its task is deleted. */
const POLLS_SKIPPED_WHILE_LIVE = 15;

export interface FeedOptions extends ConnectionListener {
  after: number;
  ended: AbortSignal;
  patiently<Reply>(call: () => Promise<Reply>): Promise<Reply>;
  onEvent(event: TaskEvent): void;
  onLive(chunk: LiveChunk): void;
}

/**
 * Passes on a task's events until `ended`, and rejects when they can no longer be read. Whenever the socket is
 * down it reads the log by REST, which gets past a proxy that blocks websockets, and tells a revoked token
 * from a restart.
 */
export async function feedEvents(
  client: NightjarClient,
  taskId: string,
  options: FeedOptions,
): Promise<void> {
  const { ended, patiently } = options;
  const streams = new StreamFilter();
  let cursor = options.after;
  let isLive = false;

  function take(events: TaskEvent[]): void {
    for (const event of events) {
      if (event.seq !== cursor + 1) continue;
      cursor = event.seq;
      streams.see(event);
      options.onEvent(event);
    }
  }

  async function poll(): Promise<void> {
    const { items, next } = await patiently(() => client.listEvents(taskId, { after: cursor }));
    take(items);
    if (next !== null) await poll();
  }

  ended.throwIfAborted();
  const following = client.followTask(taskId, {
    after: cursor,
    onEvents: take,
    onLive(chunk) {
      const unseen = streams.unseen(chunk);
      if (unseen) options.onLive(unseen);
    },
    onState(state, reason) {
      isLive = state === "live";
      options.onState?.(state, reason);
    },
  });
  ended.addEventListener("abort", () => following.close());
  for (let turn = 1; !ended.aborted; turn++) {
    await pause(POLL_MS, ended);
    if (!isLive || turn % POLLS_SKIPPED_WHILE_LIVE === 0) await poll();
  }
}
