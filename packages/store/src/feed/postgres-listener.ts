import pg from "pg";
import type { Logger } from "pino";

const RECONNECT_MS = 500;

export interface ListenerOptions {
  databaseUrl: string;
  channels: string[];
  logger: Logger;
  onMessage(channel: string, payload: string): void;
  /** Messages sent while the connection was down are gone. */
  onReconnect(): void;
}

/** One connection for LISTEN and NOTIFY, which reconnects by itself. */
export class PostgresListener {
  readonly #options: ListenerOptions;
  #client: pg.Client | null = null;
  #reconnect: NodeJS.Timeout | undefined;
  #sent: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(options: ListenerOptions) {
    this.#options = options;
  }

  async connect(): Promise<void> {
    const { databaseUrl, channels, logger, onMessage } = this.#options;
    const client = new pg.Client({
      connectionString: databaseUrl,
      keepAlive: true,
      connectionTimeoutMillis: 10_000,
    });
    client.on("error", (error) => logger.debug({ err: error }, "the listening connection broke"));
    client.on("notification", ({ channel, payload }) => onMessage(channel, payload ?? ""));
    try {
      await client.connect();
      await client.query(channels.map((channel) => `LISTEN ${channel}`).join(";"));
    } catch (error) {
      await client.end().catch(() => {});
      throw error;
    }
    client.once("end", () => this.#reconnectSoon());
    this.#client = client;
    if (this.#closed) await this.close();
  }

  /** In order, and dropped while the connection is down. */
  notify(channel: string, payload: string): void {
    this.#sent = this.#sent
      .then(() => this.#client?.query("SELECT pg_notify($1, $2)", [channel, payload]))
      .catch(() => {});
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#reconnect);
    await this.#client?.end();
  }

  #reconnectSoon(): void {
    this.#client = null;
    if (this.#closed) return;
    this.#reconnect = setTimeout(() => {
      this.connect().then(this.#options.onReconnect, () => this.#reconnectSoon());
    }, RECONNECT_MS);
  }
}
