import {
  type ClientMessages,
  type ServerMessages,
  Subscription,
  type SubscriptionReply,
} from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import type { Socket } from "socket.io";
import { type Caller, sees } from "../auth/caller.ts";
import type { Hub } from "./hub.ts";
import { LIVE_LIMITS } from "./limits.ts";
import type { TaskChannel, Viewer } from "./task-channel.ts";
import { TerminalRelay } from "./terminal-relay.ts";

export type ClientSocket = Socket<ClientMessages, ServerMessages, Record<string, never>, Caller>;

interface View {
  viewer: Viewer;
  /** Missing while the task is being looked up. */
  channel?: TaskChannel;
}

function refusal(message: string): SubscriptionReply {
  return { ok: false, message };
}

/** A signed-in socket and its subscriptions. Nothing that it sends is assumed to have its declared type. */
export class Client {
  readonly #socket: ClientSocket;
  readonly #hub: Hub;
  readonly #store: Store;
  readonly #views = new Map<unknown, View>();
  /** What engine.io holds back because the network has not taken its last write. */
  #unsentUnits = 0;

  constructor(socket: ClientSocket, hub: Hub, store: Store) {
    this.#socket = socket;
    this.#hub = hub;
    this.#store = store;
    socket.conn.on("packetCreate", this.#onQueued).on("drain", this.#onDrained);
    new TerminalRelay(socket, store, () => this.#isReady());
    socket.on("subscribe", async (subscription: unknown, reply: unknown) => {
      const result = await this.#subscribe(subscription);
      if (typeof reply === "function") reply(result);
    });
    socket.on("unsubscribe", (taskId: unknown) => this.#unsubscribe(taskId));
    socket.on("disconnect", () => {
      socket.conn.off("packetCreate", this.#onQueued).off("drain", this.#onDrained);
      for (const taskId of this.#views.keys()) this.#unsubscribe(taskId);
    });
  }

  readonly #onQueued = ({ data }: { data?: string }): void => {
    if (this.#unsentUnits > LIVE_LIMITS.closeUnits) this.#socket.conn.close(true);
    this.#unsentUnits += data?.length ?? 0;
  };

  readonly #onDrained = (): void => {
    const wasPaused = !this.#isReady();
    this.#unsentUnits = 0;
    if (wasPaused) for (const { channel } of this.#views.values()) channel?.wake();
  };

  #isReady(): boolean {
    return this.#unsentUnits < LIVE_LIMITS.pauseUnits;
  }

  async #subscribe(subscription: unknown): Promise<SubscriptionReply> {
    const parsed = Subscription.safeParse(subscription);
    if (!parsed.success)
      return refusal("A subscription is {taskId, after}, where after is the last seq seen, or 0.");
    const { taskId, after } = parsed.data;
    this.#unsubscribe(taskId);
    if (this.#views.size >= LIVE_LIMITS.subscriptionsPerSocket) {
      return refusal(`A socket can follow at most ${LIVE_LIMITS.subscriptionsPerSocket} tasks.`);
    }
    const view: View = { viewer: this.#viewer(after) };
    this.#views.set(taskId, view);
    const result = await this.#check(parsed.data);
    // The socket may have closed, left or subscribed again meanwhile.
    if (this.#views.get(taskId) !== view) return result;
    if (result.ok) {
      view.channel = this.#hub.channel(taskId);
      view.channel.join(view.viewer);
    } else this.#views.delete(taskId);
    return result;
  }

  async #check({ taskId, after }: Subscription): Promise<SubscriptionReply> {
    const found = await this.#store.tasks.getMany([taskId]).catch(() => null);
    if (!found) return refusal("The task could not be read. Try again shortly.");
    const [task] = found;
    if (!task || !sees(this.#socket.data, task.teamId))
      return refusal(`There is no task with the id ${taskId}.`);
    return after > task.lastSeq
      ? refusal(`The task's last event is ${task.lastSeq}, not ${after}.`)
      : { ok: true };
  }

  #viewer(cursor: number): Viewer {
    return { socketId: this.#socket.id, cursor, sentOffsets: new WeakMap(), isReady: () => this.#isReady() };
  }

  #unsubscribe(taskId: unknown): void {
    const view = this.#views.get(taskId);
    this.#views.delete(taskId);
    view?.channel?.leave(view.viewer);
  }
}
