import { type ClientMessages, type ServerMessages, SOCKET_PATH } from "@nightjar/protocol";
import { io, type Socket } from "socket.io-client";
import type { ClientOptions } from "./http.ts";

const FIRST_RECONNECT_DELAY_MS = 500;
const LONGEST_RECONNECT_DELAY_MS = 5000;

/** `refused` means that the service turned the client away. Attempts go on in every state, until `close`. */
export type ConnectionState = "connecting" | "live" | "reconnecting" | "refused";

export interface ConnectionListener {
  /** Called when the state changes. A refusal comes with the service's reason. */
  onState?(state: ConnectionState, reason?: string): void;
}

export interface Following {
  close(): void;
}

/** A socket that keeps trying. Its user says when it is `live`, since that may take a subscription. */
export class Connection implements Following {
  readonly socket: Socket<ServerMessages, ClientMessages>;
  readonly #listener: ConnectionListener;
  #state: ConnectionState | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;

  constructor({ baseUrl, token, headers }: ClientOptions, listener: ConnectionListener) {
    this.#listener = listener;
    this.socket = io(new URL(baseUrl).origin, {
      path: SOCKET_PATH,
      transports: ["websocket"],
      forceNew: true,
      auth: token ? { token } : {},
      extraHeaders: headers,
      reconnectionDelay: FIRST_RECONNECT_DELAY_MS,
      reconnectionDelayMax: LONGEST_RECONNECT_DELAY_MS,
    });
    // socket.io itself gives up, and turns `active` off, once the server has refused or dismissed a socket.
    this.socket.on("connect_error", (error) => {
      if (this.socket.active) this.report("reconnecting");
      else this.refused(error.message);
    });
    this.socket.on("disconnect", (reason) => {
      if (reason === "io client disconnect") return;
      if (!this.socket.active) this.#reconnectIn(FIRST_RECONNECT_DELAY_MS);
      this.report("reconnecting");
    });
    this.report("connecting");
  }

  report(state: ConnectionState, reason?: string): void {
    if (state === this.#state) return;
    this.#state = state;
    this.#listener.onState?.(state, reason);
  }

  refused(reason: string): void {
    this.#reconnectIn(LONGEST_RECONNECT_DELAY_MS);
    this.report("refused", reason);
  }

  close(): void {
    clearTimeout(this.#retry);
    this.socket.off().disconnect();
  }

  #reconnectIn(delayMs: number): void {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.socket.disconnect().connect(), delayMs);
  }
}
