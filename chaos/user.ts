import { EventEmitter, on } from "node:events";
import type { TaskEvent } from "@nightjar/protocol";
import { ApiError, type NightjarClient, newIdempotencyKey, UnreachableError } from "@nightjar/sdk";
import pRetry from "p-retry";
import type { Plan } from "./plans.ts";

/** Gives one task to the service through the SDK, follows it, approves what it asks, and sends its follow-ups. */
export class User {
  readonly plan: Plan;
  /** The API that its socket is on. Requests go to whichever answers. */
  readonly apiIndex: number;
  readonly seen: TaskEvent[] = [];
  taskId: string | null = null;
  isConnected = false;
  readonly #clients: NightjarClient[];

  constructor(plan: Plan, clients: NightjarClient[]) {
    this.plan = plan;
    this.apiIndex = plan.number % clients.length;
    this.#clients = clients;
  }

  /** Resolves when the task has come to its end, good or bad. */
  async work(repoId: string, signal: AbortSignal): Promise<void> {
    const [prompt = "", ...followUps] = this.plan.turns.map(({ message }) => message);
    const { id } = await this.#send(signal, (client, key) => client.createTask({ repoId, prompt }, key));
    this.taskId = id;
    for await (const { type, data } of this.#follow(id, signal)) {
      if (type === "approval.requested") await this.#approve(data.approvalId, signal);
      if (type !== "status.changed") continue;
      if (data.status === "failed") return;
      if (data.status !== "finished") continue;
      const text = followUps.shift();
      if (text === undefined) return;
      await this.#send(signal, (client, key) => client.sendMessage(id, { text }, key));
    }
  }

  async *#follow(taskId: string, signal: AbortSignal): AsyncGenerator<TaskEvent> {
    const arrivals = new EventEmitter();
    const following = this.#clients[this.apiIndex]?.followTask(taskId, {
      onState: (state) => {
        this.isConnected = state === "live";
      },
      onEvents: (events) => {
        this.seen.push(...events);
        arrivals.emit("events", ...events);
      },
    });
    try {
      for await (const events of on(arrivals, "events", { signal })) yield* events;
    } finally {
      following?.close();
      this.isConnected = false;
    }
  }

  async #approve(approvalId: string, signal: AbortSignal): Promise<void> {
    await this.#send(signal, (client) => client.decideApproval(approvalId, { decision: "allow" })).catch(
      (error: unknown) => {
        // An earlier attempt went through, and its answer was lost.
        if (!(error instanceof ApiError && error.status === 409)) throw error;
      },
    );
  }

  /** Repeats only what the API's manual says to repeat: no answer, or 503. */
  #send<Reply>(
    signal: AbortSignal,
    request: (client: NightjarClient, key: { idempotencyKey: string }) => Promise<Reply>,
  ): Promise<Reply> {
    const key = { idempotencyKey: newIdempotencyKey() };
    const clientFor = (attempt: number): NightjarClient =>
      this.#clients[(this.apiIndex + attempt) % this.#clients.length] as NightjarClient;
    return pRetry((attempt) => request(clientFor(attempt), key), {
      ...{ signal, retries: Number.POSITIVE_INFINITY, minTimeout: 200, factor: 1 },
      shouldRetry: ({ error }) =>
        error instanceof UnreachableError || (error instanceof ApiError && error.status === 503),
    });
  }
}
