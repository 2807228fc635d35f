import type { Lease, LogNotice, Store } from "@nightjar/store";
import { repeat } from "../repeat.ts";

const RENEWALS_PER_TTL = 5;

interface KeeperOptions {
  store: Store;
  lease: Lease;
  ttlMs: number;
  /** People may have sent something. */
  onInput(): void;
  /** Called after each renewal, as the time to read again what can change without an event. */
  onRenewal(): Promise<void>;
  onLost(): void;
}

/** Renews a lease and listens for its task's input, until it is disposed of. */
export function keepLease({ store, lease, ttlMs, onInput, onRenewal, onLost }: KeeperOptions): Disposable {
  const done = new AbortController();
  let renewedAt = performance.now();
  let lastInputSeq = 0;

  function onNotice(notice: LogNotice): void {
    if (notice.taskId !== lease.taskId) return;
    if (notice.leaseGeneration > lease.generation) onLost();
    else if (notice.lastInputSeq > lastInputSeq) onInput();
    lastInputSeq = notice.lastInputSeq;
  }

  async function renew(): Promise<void> {
    if (!(await lease.renew())) return onLost();
    renewedAt = performance.now();
    // A notice is lost when the connection is down as it is sent.
    onInput();
    await onRenewal();
  }

  store.feed.on("log", onNotice);
  void repeat(renew, {
    pauseMs: ttlMs / RENEWALS_PER_TTL,
    signal: done.signal,
    // Cut off from the database for this long, the task has surely gone to another worker.
    onError: () => performance.now() - renewedAt > 2 * ttlMs && onLost(),
  });
  return {
    [Symbol.dispose](): void {
      done.abort();
      store.feed.off("log", onNotice);
    },
  };
}
