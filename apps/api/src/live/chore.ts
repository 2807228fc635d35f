import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { LIVE_LIMITS } from "./limits.ts";

/** Work that runs one at a time, once more if it was requested meanwhile, and again until it succeeds. */
export class Chore {
  readonly #work: () => Promise<void>;
  readonly #logger: Logger;
  #requested = false;
  #running = false;
  #stopped = false;

  constructor(work: () => Promise<void>, logger: Logger) {
    this.#work = work;
    this.#logger = logger;
  }

  request(): void {
    this.#requested = true;
    if (!this.#running) void this.#run();
  }

  stop(): void {
    this.#stopped = true;
  }

  async #run(): Promise<void> {
    this.#running = true;
    // A request can come from inside a send, which must finish first.
    await Promise.resolve();
    while (this.#requested && !this.#stopped) {
      this.#requested = false;
      try {
        await this.#work();
      } catch (err) {
        this.#logger.debug({ err }, "could not read for the sockets; trying again");
        this.#requested = true;
        await sleep(LIVE_LIMITS.readRetryMs, undefined, { ref: false });
      }
    }
    this.#running = false;
  }
}
