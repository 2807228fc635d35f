import pTimeout from "p-timeout";

const MAX_RUNNING = 16;
const LAST_WAIT_MS = 10_000;

/** The `async` hooks that are running. Nothing that they answer is applied. */
export class BackgroundHooks {
  readonly #running = new Set<Promise<unknown>>();
  #ending = new AbortController();

  get count(): number {
    return this.#running.size;
  }

  /** Waits only while too many run. */
  async start(work: (signal: AbortSignal) => Promise<unknown>): Promise<void> {
    while (this.count >= MAX_RUNNING) await Promise.race(this.#running);
    // A lost sandbox or lease shows at the loop's own next step.
    const running = work(this.#ending.signal)
      .catch(() => {})
      .finally(() => this.#running.delete(running));
    this.#running.add(running);
  }

  /** Before the sandbox is put away. */
  async finish(): Promise<void> {
    await pTimeout(Promise.all(this.#running), { milliseconds: LAST_WAIT_MS, message: false });
    this.#ending.abort();
    this.#ending = new AbortController();
    await Promise.all(this.#running);
  }
}
