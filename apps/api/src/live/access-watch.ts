import type { AccessNotice } from "@nightjar/store";
import type { Authenticator } from "../auth/authenticator.ts";
import { type Caller, isAdmin, sees } from "../auth/caller.ts";
import type { ApiOptions } from "../services.ts";
import { Chore } from "./chore.ts";
import type { ClientSocket } from "./client.ts";
import { LIVE_LIMITS } from "./limits.ts";

function credentialOf({ data }: ClientSocket): string | null {
  return data.sessionId ?? data.tokenId;
}

function seesLess(now: Caller, before: Caller): boolean {
  return isAdmin(before) ? !isAdmin(now) : before.me.teams.some(({ id }) => !sees(now, id));
}

/** The client takes it for a lost connection: it comes back, and each subscription is judged anew. */
function makeReconnect(socket: ClientSocket): void {
  socket.conn.close(true);
}

/** Holds this API's sockets to their callers' present rights. */
export class AccessWatch {
  readonly #store: ApiOptions["store"];
  readonly #authenticator: Authenticator;
  readonly #sockets: () => ClientSocket[];
  readonly #judging: Chore;
  readonly #expiring: Chore;
  readonly #timer: NodeJS.Timeout;
  #noticeCount = 0;

  constructor({ store, logger }: ApiOptions, authenticator: Authenticator, sockets: () => ClientSocket[]) {
    this.#store = store;
    this.#authenticator = authenticator;
    this.#sockets = sockets;
    this.#judging = new Chore(() => this.#judgeAll(), logger);
    this.#expiring = new Chore(() => this.#dropExpired(), logger);
    this.#timer = setInterval(() => this.#expiring.request(), LIVE_LIMITS.sessionCheckMs).unref();
    store.feed.on("access", this.#onNotice).on("gap", this.#onGap);
  }

  /** A socket that is still signing in would miss a notice, so it is identified again after one. */
  async settled(identify: () => Promise<Caller>): Promise<Caller> {
    const seen = this.#noticeCount;
    const caller = await identify();
    return seen === this.#noticeCount ? caller : this.settled(identify);
  }

  stop(): void {
    this.#store.feed.off("access", this.#onNotice).off("gap", this.#onGap);
    clearInterval(this.#timer);
    this.#judging.stop();
    this.#expiring.stop();
  }

  readonly #onNotice = ({ losingTeamId }: AccessNotice): void => {
    this.#noticeCount += 1;
    for (const socket of this.#sockets()) {
      if (!isAdmin(socket.data) && sees(socket.data, losingTeamId)) makeReconnect(socket);
    }
    this.#judging.request();
  };

  /** Any repo may have moved meanwhile. */
  readonly #onGap = (): void => {
    for (const socket of this.#sockets()) if (!isAdmin(socket.data)) makeReconnect(socket);
    this.#onNotice({});
  };

  async #judgeAll(): Promise<void> {
    const judged = new Map<string | null, Caller | null>();
    for (const socket of this.#sockets()) {
      const key = credentialOf(socket);
      const before = socket.data;
      if (!judged.has(key)) judged.set(key, await this.#authenticator.judgeAgain(before));
      const now = judged.get(key);
      if (!now) {
        socket.disconnect(true);
        continue;
      }
      socket.data = now;
      if (seesLess(now, before)) makeReconnect(socket);
    }
  }

  /** Expiry sends no notice. */
  async #dropExpired(): Promise<void> {
    const sockets = this.#sockets();
    const ids = [...new Set(sockets.flatMap((socket) => credentialOf(socket) ?? []))];
    if (ids.length === 0) return;
    const open = (await this.#store.accounts.openSessions(ids)).union(await this.#store.tokens.open(ids));
    for (const socket of sockets) {
      const id = credentialOf(socket);
      if (id !== null && !open.has(id)) socket.disconnect(true);
    }
  }
}
