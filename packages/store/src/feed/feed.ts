import { EventEmitter } from "node:events";
import { LiveChunk } from "@nightjar/protocol";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { QueueOptions } from "../queue.ts";
import { connectRedis } from "../redis.ts";
import { ACCESS_CHANNEL, AccessNotice, LOG_CHANNEL, LogNotice } from "./notices.ts";
import { PostgresListener } from "./postgres-listener.ts";

const LIVE_CHANNEL = "nightjar_live";
/** NOTIFY takes 8,000 bytes, and JSON can spend six on one UTF-16 unit. */
const LIVE_PIECE_UNITS = 1200;

interface FeedEvents {
  log: [notice: LogNotice];
  live: [chunk: LiveChunk];
  access: [notice: AccessNotice];
  /** Notices may have been missed: read the logs that you follow again. */
  gap: [];
}

/** Tells every process what is new. Log notices go through Postgres, with the commit; live text through Redis if set. */
export class Feed extends EventEmitter<FeedEvents> {
  readonly #listener: PostgresListener;
  readonly #redis: { channel: string; publisher: Redis; subscriber: Redis } | null = null;
  readonly #logger: Logger;

  private constructor({ databaseUrl, redisUrl, installationId, logger }: QueueOptions) {
    super();
    this.setMaxListeners(0);
    this.#logger = logger;
    this.#listener = new PostgresListener({
      databaseUrl,
      logger,
      channels: [LOG_CHANNEL, LIVE_CHANNEL, ACCESS_CHANNEL],
      onMessage: (channel, payload) => this.#receive(channel, payload),
      onReconnect: () => this.emit("gap"),
    });
    if (!redisUrl) return;
    const channel = `${LIVE_CHANNEL}:${installationId}`;
    this.#redis = {
      channel,
      publisher: connectRedis(redisUrl, logger),
      subscriber: connectRedis(redisUrl, logger),
    };
    this.#redis.subscriber.on("message", (_, payload: string) => this.#receive(LIVE_CHANNEL, payload));
    this.#redis.subscriber.subscribe(channel).catch(() => {});
  }

  static async open(options: QueueOptions): Promise<Feed> {
    const feed = new Feed(options);
    await feed.#listener.connect();
    return feed;
  }

  /** Best effort. The event that ends a stream holds all of it. */
  publishLive(chunk: LiveChunk): void {
    for (let start = 0; start < chunk.text.length; start += LIVE_PIECE_UNITS) {
      const text = chunk.text.slice(start, start + LIVE_PIECE_UNITS);
      const payload = JSON.stringify({ ...chunk, offset: chunk.offset + start, text });
      if (!this.#redis) this.#listener.notify(LIVE_CHANNEL, payload);
      else if (this.#redis.publisher.status === "ready") {
        this.#redis.publisher.publish(this.#redis.channel, payload).catch(() => {});
      }
    }
  }

  async close(): Promise<void> {
    this.#redis?.publisher.disconnect();
    this.#redis?.subscriber.disconnect();
    await this.#listener.close();
  }

  #receive(channel: string, payload: string): void {
    try {
      if (channel === LOG_CHANNEL) this.emit("log", LogNotice.parse(JSON.parse(payload)));
      else if (channel === ACCESS_CHANNEL) this.emit("access", AccessNotice.parse(JSON.parse(payload)));
      else this.emit("live", LiveChunk.parse(JSON.parse(payload)));
    } catch (error) {
      this.#logger.error({ err: error, channel }, "could not pass a message on");
    }
  }
}
