import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { type ClientMessages, type ServerMessages, SOCKET_PATH, type Task } from "@nightjar/protocol";
import { Server as Engine } from "engine.io";
import { Server } from "socket.io";
import { hostRefusal, originRefusal } from "../auth/addresses.ts";
import type { Authenticator } from "../auth/authenticator.ts";
import { type Caller, requireRight, sees } from "../auth/caller.ts";
import { bearerToken } from "../auth/tokens.ts";
import { ProblemError } from "../problem.ts";
import type { ApiOptions } from "../services.ts";
import { AccessWatch } from "./access-watch.ts";
import { Client, type ClientSocket } from "./client.ts";
import { Hub } from "./hub.ts";
import { LIVE_LIMITS } from "./limits.ts";

/** socket.io, given only websocket upgrades: attached to the HTTP server, it would answer ahead of the guard. */
export class SocketServer {
  readonly #options: ApiOptions;
  readonly #engine = new Engine({
    transports: ["websocket"],
    maxHttpBufferSize: LIVE_LIMITS.clientMessageBytes,
  });
  readonly #io = new Server<ClientMessages, ServerMessages, Record<string, never>, Caller>({
    serveClient: false,
    connectTimeout: LIVE_LIMITS.signInMs,
  });
  readonly #connections = new Set<Duplex>();
  readonly #hub: Hub;
  readonly #access: AccessWatch;
  #closed = false;

  constructor(options: ApiOptions, authenticator: Authenticator) {
    const { store, logger } = options;
    this.#options = options;
    this.#hub = new Hub(
      store,
      logger,
      (viewers) => this.#io.to(viewers.map(({ socketId }) => socketId)),
      (task) => this.#announce(task),
    );
    this.#access = new AccessWatch(options, authenticator, () => [...this.#io.sockets.sockets.values()]);
    this.#io.bind(this.#engine);
    this.#io.use((socket, next) => void this.#signIn(socket, authenticator).then(next));
    this.#io.on("connection", (socket) => new Client(socket, this.#hub, store));
  }

  get socketCount(): number {
    return this.#io.sockets.sockets.size;
  }

  get streamCount(): number {
    return this.#hub.streamCount;
  }

  wants({ url = "", headers }: IncomingMessage): boolean {
    const { settings } = this.#options;
    return (
      url.split("?", 1)[0]?.replace(/\/$/, "") === SOCKET_PATH &&
      headers.upgrade?.toLowerCase() === "websocket" &&
      !hostRefusal(headers, settings) &&
      !originRefusal(headers, settings)
    );
  }

  upgrade(request: IncomingMessage, connection: Duplex, head: Buffer): void {
    // Node before 24.9 hands over every upgrade, wanted or not.
    if (this.#closed || !this.wants(request)) {
      connection.destroy();
      return;
    }
    this.#connections.add(connection);
    connection
      .on("error", () => connection.destroy())
      .on("close", () => this.#connections.delete(connection));
    this.#engine.handleUpgrade(request as Parameters<Engine["handleUpgrade"]>[0], connection, head);
  }

  /** Clients see a lost connection, and so try again. A peer that never answers cannot hold this up. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#access.stop();
    this.#hub.close();
    await this.#io.close();
    for (const connection of this.#connections) connection.destroy();
  }

  #announce(task: Task): void {
    for (const socket of this.#io.sockets.sockets.values()) {
      if (sees(socket.data, task.teamId)) socket.emit("task", task);
    }
  }

  /** Resolves with the refusal, if any. */
  async #signIn(socket: ClientSocket, authenticator: Authenticator): Promise<Error | undefined> {
    const { headers, auth } = socket.handshake;
    const token = typeof auth.token === "string" ? auth.token : bearerToken(headers.authorization);
    try {
      socket.data = await this.#access.settled(() =>
        authenticator.identify({ token, headers, needsOrigin: true }),
      );
      requireRight(socket.data, "read");
      return undefined;
    } catch (err) {
      if (err instanceof ProblemError) return err;
      this.#options.logger.warn({ err }, "could not check a socket's session");
      return new Error("The session could not be checked. Try again shortly.");
    }
  }
}
