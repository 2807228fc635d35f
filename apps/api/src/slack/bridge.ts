import { isDeepStrictEqual } from "node:util";
import { auditedRequest, type Store } from "@nightjar/store";
import type { Logger } from "pino";
import { Chore } from "../live/chore.ts";
import { Runner } from "./runner.ts";
import { loadBolt } from "./session.ts";

/** Keeps a runner for the saved connection. While there is none, it has no timer and Bolt is not loaded. */
export class Bridge {
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #urlOf: (path: string) => string;
  readonly #refreshing: Chore;
  #runner: Runner | null = null;
  #settled: Promise<unknown> = Promise.resolve();
  #isStopped = false;

  constructor(store: Store, logger: Logger, urlOf: (path: string) => string) {
    this.#store = store;
    this.#logger = logger;
    this.#urlOf = urlOf;
    this.#refreshing = new Chore(() => this.refresh(), logger);
  }

  /** Saving or removing the connection sends every API a notice of access. */
  start(): void {
    this.#store.feed.on("access", this.#onNotice).on("gap", this.#onNotice);
    this.#onNotice();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#refreshing.stop();
    this.#store.feed.off("access", this.#onNotice).off("gap", this.#onNotice);
    await (await this.runner())?.stop();
  }

  async runner(): Promise<Runner | null> {
    await this.#settled;
    return this.#runner;
  }

  refresh(): Promise<void> {
    // The runner's timers would otherwise carry the request along, and later entries would name its token.
    const refreshed = this.#settled.then(() => auditedRequest.exit(() => this.#follow()));
    this.#settled = refreshed.catch(() => {});
    return refreshed;
  }

  readonly #onNotice = (): void => this.#refreshing.request();

  async #follow(): Promise<void> {
    if (this.#isStopped) return;
    const store = this.#store;
    const connection = await store.slack.connection.open();
    if (isDeepStrictEqual(connection, this.#runner?.session.connection ?? null)) {
      // Saving the same again has cleared the state.
      if (this.#runner?.listener.hasSocket) await store.slack.connection.noteHeard();
      return;
    }
    await this.#runner?.stop();
    this.#runner = null;
    if (!connection) return;
    const { SlackApi, SlackListener } = await loadBolt();
    const api = new SlackApi(connection.apiUrl, connection.botToken);
    const session = { store, connection, api, logger: this.#logger, urlOf: this.#urlOf };
    this.#runner = new Runner(session, SlackListener);
  }
}
