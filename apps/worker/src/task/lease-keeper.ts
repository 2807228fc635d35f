import { EventEmitter, once } from "node:events";
import { type Lease, LeaseLostError, type LogNotice, type Store } from "@nightjar/store";
import pTimeout from "p-timeout";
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

export interface LeaseKeeper extends Disposable {
  /**
   * Comes before whatever the outside world could see. Resolves at once while the last renewal still
   * covers this moment, else after the next one. Rejects once the lease is gone.
   */
  confirmHeld(): Promise<void>;
}

/** By both clocks: the steady one stops while a machine is suspended, and the other can be set back. */
function startStopwatch(): () => number {
  const [steady, wall] = [performance.now(), Date.now()];
  return () => Math.max(performance.now() - steady, Date.now() - wall);
}

/** Renews a lease and listens for its task's input, until it is disposed of. */
export function keepLease({ store, lease, ttlMs, onInput, onRenewal, onLost }: KeeperOptions): LeaseKeeper {
  const done = new AbortController();
  const renewals = new EventEmitter().setMaxListeners(0);
  const sinceTakenMs = startStopwatch();
  let sinceRenewalMs: (() => number) | null = null;
  let lastInputSeq = 0;

  function stop(): void {
    done.abort(new LeaseLostError());
    store.feed.off("log", onNotice);
    renewals.emit("settled");
  }

  function lose(): void {
    if (done.signal.aborted) return;
    stop();
    onLost();
  }

  function onNotice(notice: LogNotice): void {
    if (notice.taskId !== lease.taskId) return;
    if (notice.leaseGeneration > lease.generation) lose();
    else if (notice.lastInputSeq > lastInputSeq) onInput();
    lastInputSeq = notice.lastInputSeq;
  }

  async function renew(): Promise<void> {
    const sinceAskedMs = startStopwatch();
    if (!(await lease.renew())) return lose();
    sinceRenewalMs = sinceAskedMs;
    renewals.emit("settled");
    // A notice is lost when the connection is down as it is sent.
    onInput();
    // Not waited for, since it must never hold up a renewal.
    onRenewal().catch(() => {});
  }

  store.feed.on("log", onNotice);
  // A connection that the network has dropped in silence never answers.
  void repeat(() => pTimeout(renew(), { milliseconds: ttlMs }), {
    pauseMs: ttlMs / RENEWALS_PER_TTL,
    signal: done.signal,
    // Cut off from the database for this long, the task has surely gone to another worker.
    onError: () => (sinceRenewalMs ?? sinceTakenMs)() > 2 * ttlMs && lose(),
  });
  return {
    async confirmHeld(): Promise<void> {
      while (!done.signal.aborted && (sinceRenewalMs?.() ?? ttlMs) >= ttlMs) await once(renewals, "settled");
      done.signal.throwIfAborted();
    },
    [Symbol.dispose]: stop,
  };
}
