import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectSlackRequest } from "@nightjar/protocol";
import { App, isValidSlackRequest, type Receiver, type ReceiverEvent, SocketModeReceiver } from "@slack/bolt";
import { getGlobalDispatcher } from "undici";
import { z } from "zod";
import { type Deed, toClick, toMessage } from "../incoming.ts";
import { clientOptions, SILENT, toFailure } from "./options.ts";

const HELLO_TIMEOUT_MS = 30_000;
const MAX_RECONNECT_SECONDS = 60;
/** A socket that lasted so long was closed as Slack closes them all in time, and is replaced at once. */
const SETTLED_MS = 10_000;

const Delivery = z.looseObject({ type: z.string(), challenge: z.string().optional() });

/** Requests come through the service's own port, so there is nothing to start. */
const OWN_PORT: Receiver = { init() {}, async start() {}, async stop() {} };

export interface ListenerOptions {
  connection: ConnectSlackRequest & { botUserId: string };
  /** Must have stored the deed when it resolves. */
  onDeed(deed: Deed): Promise<void>;
  /** With null when a socket has opened. */
  onSocket(trouble: string | null): void;
  onError(error: Error): void;
}

export type Receipt = { challenge?: string } | "unsigned" | "malformed";

/** Bolt acknowledges an event before its listeners run, which a crash would then lose. */
class StoringApp extends App {
  override async processEvent(event: ReceiverEvent): Promise<void> {
    await super.processEvent({ ...event, ack: async () => {} });
    await event.ack();
  }
}

/** An event is JSON, and a click is a form with JSON in one field. */
function readDelivery(text: string, contentType = ""): z.infer<typeof Delivery> | undefined {
  const isForm = contentType.startsWith("application/x-www-form-urlencoded");
  try {
    return Delivery.parse(JSON.parse(isForm ? (new URLSearchParams(text).get("payload") ?? "") : text));
  } catch {
    return undefined;
  }
}

/** Hears mentions and clicks, over either transport. */
export class SlackListener {
  readonly #options: ListenerOptions;
  readonly #app: App;
  readonly #closing = new AbortController();
  readonly #socketKept: Promise<void> | undefined;
  hasSocket = false;

  constructor(options: ListenerOptions) {
    this.#options = options;
    const { apiUrl, botToken, botUserId, appToken } = options.connection;
    const keep = async (deed: Deed | null): Promise<void> => void (deed && (await options.onDeed(deed)));
    this.#app = new StoringApp({
      ...{ receiver: OWN_PORT, logger: SILENT, convoStore: false, clientOptions: clientOptions(apiUrl) },
      authorize: async () => ({ botToken, botUserId }),
    });
    this.#app.event("app_mention", ({ body }) => keep(toMessage(body, botUserId)));
    this.#app.event("message", ({ body }) => keep(toMessage(body, botUserId)));
    this.#app.action(/./, ({ body }) => keep(toClick(body)));
    if (appToken) this.#socketKept = this.#keepSocket(appToken);
  }

  async receive(headers: IncomingHttpHeaders, bytes: Buffer): Promise<Receipt> {
    const body = bytes.toString();
    const signed = {
      "x-slack-signature": String(headers["x-slack-signature"]),
      "x-slack-request-timestamp": Number(headers["x-slack-request-timestamp"]),
    };
    const { signingSecret } = this.#options.connection;
    if (!signingSecret || !isValidSlackRequest({ signingSecret, body, headers: signed })) return "unsigned";
    const delivery = readDelivery(body, headers["content-type"]);
    if (!delivery) return "malformed";
    if (delivery.type === "url_verification") return { challenge: delivery.challenge };
    await this.#app.processEvent({ body: delivery, ack: async () => {} });
    return {};
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#socketKept;
  }

  /** Bolt's own reconnecting throws where nothing can catch it when the network is down, and ends the process. */
  async #keepSocket(appToken: string): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 0; !signal.aborted; failures++) {
      const startedAt = Date.now();
      let pauseSeconds = 0;
      try {
        await this.#holdSocket(appToken);
        if (Date.now() - startedAt > SETTLED_MS) failures = 0;
      } catch (error) {
        const failure = toFailure(error);
        pauseSeconds = failure.pauseSeconds ?? 0;
        if (!signal.aborted) this.#options.onSocket(failure.message);
      }
      const seconds = Math.max(pauseSeconds, Math.min(2 ** failures - 1, MAX_RECONNECT_SECONDS));
      await sleep(seconds * 1000, undefined, { signal }).catch(() => {});
    }
  }

  /** Resolves when a socket that was open has closed. */
  async #holdSocket(appToken: string): Promise<void> {
    const { connection, onSocket, onError } = this.#options;
    const receiver = new SocketModeReceiver({
      ...{ appToken, logger: SILENT, autoReconnectEnabled: false },
      // The company's proxy, where there is one. Bolt would otherwise dial by itself.
      dispatcher: getGlobalDispatcher(),
      installerOptions: { clientOptions: clientOptions(connection.apiUrl) },
      async processEventErrorHandler({ error }) {
        onError(error);
        return false;
      },
    });
    receiver.init(this.#app);
    const closed = new Promise((resolve) => receiver.client.once("disconnected", resolve));
    const hangUp = (): void => void receiver.stop();
    const deadline = setTimeout(hangUp, HELLO_TIMEOUT_MS);
    this.#closing.signal.addEventListener("abort", hangUp);
    try {
      await Promise.race([receiver.start(), closed.then(() => Promise.reject(new Error("Closed")))]);
      clearTimeout(deadline);
      this.hasSocket = true;
      onSocket(null);
      await closed;
    } finally {
      this.hasSocket = false;
      clearTimeout(deadline);
      this.#closing.signal.removeEventListener("abort", hangUp);
    }
  }
}
