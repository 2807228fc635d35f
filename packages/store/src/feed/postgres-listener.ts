import pg from "pg";
import type { Logger } from "pino";

const RECONNECT_MS = 500;
const ANSWER_MS = 10_000;
const PING_MS = 5000;
/** About 8 MB at most. */
const MAX_UNSENT = 1000;

export interface ListenerOptions {
  databaseUrl: string;
  channels: string[];
  logger: Logger;
  onMessage(channel: string, payload: string): void;
  /** Messages sent while the connection was down are gone. */
  onReconnect(): void;
  /** A connection that answers nothing from one ping to the next is replaced. */
  pingMs?: number;
}

/** One connection for LISTEN and NOTIFY, which reconnects by itself. */
export class PostgresListener {
  readonly #options: ListenerOptions;
  #client: pg.Client | null = null;
  #reconnect: NodeJS.Timeout | undefined;
  #sent: Promise<unknown> = Promise.resolve();
  #unsent = 0;
  #hasAnswered = true;
  #closed = false;

  constructor(options: ListenerOptions) {
    this.#options = options;
  }

  async connect(): Promise<void> {
    const { databaseUrl, channels, logger, onMessage } = this.#options;
    const client = new pg.Client({
      connectionString: databaseUrl,
      keepAlive: true,
      connectionTimeoutMillis: ANSWER_MS,
      query_timeout: ANSWER_MS,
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
    this.#watch(client);
    if (this.#closed) await this.close();
  }

  /** In order, and dropped while the connection is down or too far behind. */
  notify(channel: string, payload: string): void {
    if (this.#unsent < MAX_UNSENT) this.#send("SELECT pg_notify($1, $2)", [channel, payload]);
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#reconnect);
    await this.#client?.end();
  }

  #send(sql: string, values: string[] = []): void {
    this.#unsent += 1;
    this.#sent = this.#sent
      .then(async () => {
        await this.#client?.query(sql, values);
        this.#hasAnswered = true;
      })
      .catch(() => {})
      .finally(() => this.#unsent--);
  }

  /** After a failover, or a firewall's time-out, a connection that only listens would stay silent for hours. */
  #watch(client: pg.Client): void {
    this.#hasAnswered = true;
    const timer = setInterval(() => {
      if (!this.#hasAnswered) client.connection.stream.destroy();
      this.#hasAnswered = false;
      this.#send("SELECT 1");
    }, this.#options.pingMs ?? PING_MS).unref();
    client.once("end", () => clearInterval(timer));
  }

  #reconnectSoon(): void {
    this.#client = null;
    if (this.#closed) return;
    this.#reconnect = setTimeout(() => {
      this.connect().then(this.#options.onReconnect, () => this.#reconnectSoon());
    }, RECONNECT_MS);
  }
}
