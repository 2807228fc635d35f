import { EventEmitter } from "node:events";
import { LiveChunk, TerminalFrame, TerminalInput } from "@nightjar/protocol";
import type { Redis } from "ioredis";
import type { Logger } from "pino";
import type { QueueOptions } from "../queue.ts";
import { connectRedis } from "../redis.ts";
import { ACCESS_CHANNEL, AccessNotice, LOG_CHANNEL, LogNotice } from "./notices.ts";
import { PostgresListener } from "./postgres-listener.ts";

const LIVE_CHANNEL = "nightjar_live";
const FRAME_CHANNEL = "nightjar_terminal_frame";
const INPUT_CHANNEL = "nightjar_terminal_input";
/** NOTIFY takes 8,000 bytes, and JSON can spend six on one UTF-16 unit. */
const LIVE_PIECE_UNITS = 1200;

interface FeedEvents {
  log: [notice: LogNotice];
  live: [chunk: LiveChunk];
  terminalFrame: [frame: TerminalFrame];
  terminalInput: [input: TerminalInput];
  access: [notice: AccessNotice];
  /** Notices may have been missed: read the logs that you follow again. */
  gap: [];
}

/** Tells every process what is new. Log notices go through Postgres, with the commit; live text through Redis if set. */
export class Feed extends EventEmitter<FeedEvents> {
  readonly #listener: PostgresListener;
  readonly #redis: { suffix: string; publisher: Redis; subscriber: Redis } | null = null;
  readonly #logger: Logger;

  private constructor({ databaseUrl, redisUrl, installationId, logger }: QueueOptions) {
    super();
    this.setMaxListeners(0);
    this.#logger = logger;
    this.#listener = new PostgresListener({
      databaseUrl,
      logger,
      channels: [LOG_CHANNEL, LIVE_CHANNEL, ACCESS_CHANNEL, FRAME_CHANNEL, INPUT_CHANNEL],
      onMessage: (channel, payload) => this.#receive(channel, payload),
      onReconnect: () => this.emit("gap"),
    });
    if (!redisUrl) return;
    const suffix = `:${installationId}`;
    this.#redis = {
      suffix,
      publisher: connectRedis(redisUrl, logger),
      subscriber: connectRedis(redisUrl, logger),
    };
    this.#redis.subscriber.on("message", (channel: string, payload: string) =>
      this.#receive(channel.slice(0, -suffix.length), payload),
    );
    this.#redis.subscriber.subscribe(LIVE_CHANNEL + suffix, FRAME_CHANNEL + suffix).catch(() => {});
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
      this.#publish(LIVE_CHANNEL, JSON.stringify({ ...chunk, offset: chunk.offset + start, text }));
    }
  }

  /** Best effort. A page asks again for what it misses. */
  publishTerminalFrame(frame: TerminalFrame): void {
    this.#publish(FRAME_CHANNEL, JSON.stringify(frame));
  }

  /** Best effort too, but never through Redis: whoever can write there must not be able to run commands. */
  publishTerminalInput(input: TerminalInput): void {
    this.#listener.notify(INPUT_CHANNEL, JSON.stringify(input));
  }

  async close(): Promise<void> {
    this.#redis?.publisher.disconnect();
    this.#redis?.subscriber.disconnect();
    await this.#listener.close();
  }

  #publish(channel: string, payload: string): void {
    if (!this.#redis) this.#listener.notify(channel, payload);
    else if (this.#redis.publisher.status === "ready")
      this.#redis.publisher.publish(channel + this.#redis.suffix, payload).catch(() => {});
  }

  #receive(channel: string, payload: string): void {
    try {
      if (channel === LOG_CHANNEL) this.emit("log", LogNotice.parse(JSON.parse(payload)));
      else if (channel === ACCESS_CHANNEL) this.emit("access", AccessNotice.parse(JSON.parse(payload)));
      else if (channel === FRAME_CHANNEL)
        this.emit("terminalFrame", TerminalFrame.parse(JSON.parse(payload)));
      else if (channel === INPUT_CHANNEL)
        this.emit("terminalInput", TerminalInput.parse(JSON.parse(payload)));
      else this.emit("live", LiveChunk.parse(JSON.parse(payload)));
    } catch (error) {
      this.#logger.error({ err: error, channel }, "could not pass a message on");
    }
  }
}
