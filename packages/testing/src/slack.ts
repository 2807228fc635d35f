import { createHmac, randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { text } from "node:stream/consumers";
import type { ConnectSlackRequest, SlackTransport } from "@nightjar/protocol";
import { WebSocketServer } from "ws";
import { type Listening, listen } from "./network.ts";
import { BOT_USER, type BotMessage, Refusal, Workspace } from "./slack-mock/workspace.ts";

export { Blocks, wordsIn } from "./slack-mock/block-kit.ts";
export type { BotMessage };

const BOT_TOKEN = "xoxb-for-the-mock";
const APP_TOKEN = "xapp-for-the-mock";
const SIGNING_SECRET = "0123456789abcdef".repeat(2);
const SCOPES = [
  ...["app_mentions:read", "chat:write", "users:read", "files:read", "channels:read", "groups:read"],
  ...["im:history", "mpim:history", "channels:history", "groups:history"],
];

/** `lostAnswer` does what was asked, and then drops the connection. */
type Fault = { retryAfter: number } | { error: string } | "lostAnswer";

export interface Delivery {
  type: "event_callback" | "block_actions" | "url_verification";
  [field: string]: unknown;
}

/** As Slack would send it to a request URL. */
export function signedRequest(delivery: Delivery, atMs = Date.now()): RequestInit & { body: string } {
  const isForm = delivery.type === "block_actions";
  const json = JSON.stringify(delivery);
  const body = isForm ? String(new URLSearchParams({ payload: json })) : json;
  const timestamp = String(Math.floor(atMs / 1000));
  const signature = createHmac("sha256", SIGNING_SECRET).update(`v0:${timestamp}:${body}`).digest("hex");
  const headers = {
    "content-type": isForm ? "application/x-www-form-urlencoded" : "application/json",
    "x-slack-request-timestamp": timestamp,
    "x-slack-signature": `v0=${signature}`,
  };
  return { method: "POST", headers, body };
}

/** Slack's Web API and Socket Mode on loopback, and the people of one workspace. */
export class SlackMock implements Disposable {
  readonly workspace = new Workspace();
  readonly calls: string[] = [];
  readonly #files = new Map<string, Uint8Array | string>();
  readonly #faults: [method: string, Fault][] = [];
  readonly #server = createServer((request, response) => void this.#serve(request, response));
  readonly #sockets = new WebSocketServer({ server: this.#server });
  readonly #acks = new EventEmitter();
  #listening!: Listening;
  #deliveries = 0;
  scopes = [...SCOPES];
  /** Deliveries go here when it is set, and otherwise to each open socket in turn. */
  requestUrl: string | undefined;

  static async start(): Promise<SlackMock> {
    const mock = new SlackMock();
    mock.#listening = await listen(mock.#server);
    mock.#sockets.on("connection", (socket) => {
      socket.on("error", () => {});
      socket.on("message", (data) => mock.#acks.emit(JSON.parse(String(data)).envelope_id));
      socket.send(JSON.stringify({ type: "hello" }));
    });
    return mock;
  }

  get port(): number {
    return this.#listening.port;
  }

  get openSockets(): number {
    return this.#sockets.clients.size;
  }

  settings(transport: SlackTransport): ConnectSlackRequest {
    const secret = transport === "socket" ? { appToken: APP_TOKEN } : { signingSecret: SIGNING_SECRET };
    return { transport, apiUrl: `http://127.0.0.1:${this.port}/api/`, botToken: BOT_TOKEN, ...secret };
  }

  failNext(method: string, fault: Fault): void {
    this.#faults.push([method, fault]);
  }

  /** Gives an entry for an event's `files`. `facts` alter what `files.info` says. */
  addFile(name: string, content: Uint8Array | string, facts: object = {}): { id: string } {
    const id = `F${this.#files.size}`;
    const url_private_download = `http://127.0.0.1:${this.port}/files/${id}`;
    this.#files.set(`/files/${id}`, content);
    this.workspace.files.set(id, {
      id,
      name,
      size: Buffer.byteLength(content),
      url_private_download,
      ...facts,
    });
    return { id };
  }

  /** As Slack does every few hours. */
  refreshSockets(): void {
    for (const socket of this.#sockets.clients)
      socket.send(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
  }

  /** `fields` are those of the event, such as `thread_ts`. */
  mentionOf(user: string, words: string, fields: object = {}): Delivery & { event: { ts: string } } {
    const message = { user, channel: "CSHOP", ts: this.workspace.nextTs(), text: `<@${BOT_USER}> ${words}` };
    const event = { type: "app_mention", ...message, ...fields };
    return { type: "event_callback", team_id: this.workspace.id, event_id: randomUUID(), event };
  }

  /** Resolves with the message's `ts`, once it is acknowledged. */
  async mention(user: string, words: string, fields?: object): Promise<string> {
    const delivery = this.mentionOf(user, words, fields);
    await this.deliver(delivery);
    return delivery.event.ts;
  }

  /** `values` is the state of the message's fields. `changes` alter the button. */
  click(user: string, message: BotMessage, name: string, values: object = {}, changes = {}): Promise<void> {
    const button = message.blocks
      .flatMap((block) => (block.type === "actions" ? block.elements : []))
      .find(({ text }) => text.text === name);
    if (!button) throw new Error(`No button "${name}" is in: ${message.words}`);
    return this.deliver({
      ...{ type: "block_actions", team: { id: this.workspace.id }, user: { id: user }, state: { values } },
      ...{ channel: { id: message.channel }, message: { ts: message.ts, thread_ts: message.threadTs } },
      actions: [{ ...button, action_ts: this.workspace.nextTs(), ...changes }],
    });
  }

  async deliver(delivery: Delivery): Promise<void> {
    if (this.requestUrl) {
      const response = await fetch(this.requestUrl, signedRequest(delivery));
      const answer = await response.text();
      if (!response.ok) throw new Error(`The delivery was answered with ${response.status}: ${answer}`);
      return;
    }
    const socket = [...this.#sockets.clients][this.#deliveries++ % this.openSockets];
    if (!socket) throw new Error("No socket is open.");
    const envelope_id = randomUUID();
    const type = delivery.type === "block_actions" ? "interactive" : "events_api";
    socket.send(JSON.stringify({ envelope_id, type, payload: delivery }));
    await once(this.#acks, envelope_id);
  }

  whispersTo(user: string): BotMessage[] {
    return this.workspace.messages.filter(({ onlyFor }) => onlyFor === user);
  }

  [Symbol.dispose](): void {
    this.#listening[Symbol.dispose]();
  }

  #answer(method: string, authorization: string | undefined, body: string): object {
    const opensSocket = method === "apps.connections.open";
    if (authorization !== `Bearer ${opensSocket ? APP_TOKEN : BOT_TOKEN}`) throw new Refusal("invalid_auth");
    if (opensSocket) return { url: `ws://127.0.0.1:${this.port}/link` };
    return this.workspace.call(method, Object.fromEntries(new URLSearchParams(body)));
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const method = request.url?.replace("/api/", "") ?? "";
    const body = await text(request).catch(() => "");
    this.calls.push(method);
    if (method.startsWith("/files/")) {
      const content = request.headers.authorization === `Bearer ${BOT_TOKEN}` && this.#files.get(method);
      return void response
        .writeHead(200, content ? {} : { "content-type": "text/html" })
        .end(content || "Sign in");
    }
    const index = this.#faults.findIndex(([faulty]) => faulty === method);
    const fault = index < 0 ? undefined : this.#faults.splice(index, 1)[0]?.[1];
    const headers = { "content-type": "application/json", "x-oauth-scopes": this.scopes.join() };
    try {
      if (typeof fault === "object" && "retryAfter" in fault)
        return void response.writeHead(429, { "retry-after": String(fault.retryAfter) }).end();
      if (typeof fault === "object") throw new Refusal(fault.error);
      const answer = this.#answer(method, request.headers.authorization, body);
      if (fault === "lostAnswer") response.destroy();
      else response.writeHead(200, headers).end(JSON.stringify({ ok: true, ...answer }));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      response.writeHead(200, headers).end(JSON.stringify({ ok: false, error: error.message }));
    }
  }
}
