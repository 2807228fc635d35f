import type { Approval, Decision, DecisionRequest, TaskEvent } from "@nightjar/protocol";
import { ApiError } from "./api-error.ts";
import type { NightjarClient } from "./client.ts";

const CONFLICT = 409;

/** The approval stopped being pending, and not by this client's answer. */
export class ApprovalClosedError extends Error {
  override readonly name = "ApprovalClosedError";
  /** Null when the task withdrew it, as a cancel or a rewind does. */
  readonly decision: Decision | null;

  constructor(decision: Decision | null) {
    super(howClosed(decision));
    this.decision = decision;
  }
}

function howClosed(decision: Decision | null): string {
  if (!decision) return "The task no longer needs an answer.";
  if (decision.expired) return "Nobody answered before the deadline.";
  return `${decision.decision === "allow" ? "Allowed" : "Denied"} by ${decision.by.name}.`;
}

export interface ApprovalContext {
  /** Aborts unless your answer is taken. The reason is an `ApprovalClosedError`, or else the loop has ended. */
  signal: AbortSignal;
  /** Sends an answer, for a handler that deals with a refusal itself. False when it came too late. */
  decide(request: DecisionRequest): Promise<boolean>;
}

type Answer = DecisionRequest | undefined;
/** Returns the answer, or nothing to leave the approval to someone else. */
export type ApprovalHandler = (approval: Approval, context: ApprovalContext) => Answer | Promise<Answer>;

export interface DeskOptions {
  client: NightjarClient;
  handler: ApprovalHandler;
  /** Aborts when the loop ends. */
  ended: AbortSignal;
  patiently<Reply>(call: () => Promise<Reply>): Promise<Reply>;
  fail(error: unknown): void;
}

/** Puts a task's pending approvals to a handler: each once, and one at a time, since a person may be behind it. */
export class ApprovalDesk {
  readonly #options: DeskOptions;
  readonly #offered = new Set<string>();
  readonly #closed = new Map<string, ApprovalClosedError>();
  /** Those that the handler has had, and that no answer of this client's has closed or is closing. */
  readonly #open = new Map<string, AbortController>();
  #queue: Promise<void> = Promise.resolve();

  constructor(options: DeskOptions) {
    this.#options = options;
    options.ended.addEventListener("abort", () => {
      for (const closing of this.#open.values()) closing.abort(options.ended.reason);
    });
  }

  see({ type, data }: TaskEvent): void {
    if (type !== "approval.decided" && type !== "approval.voided") return;
    const reason = new ApprovalClosedError(type === "approval.decided" ? data : null);
    this.#closed.set(data.approvalId, reason);
    this.#open.get(data.approvalId)?.abort(reason);
  }

  offer(id: string): void {
    if (this.#offered.has(id)) return;
    this.#offered.add(id);
    this.#queue = this.#queue.then(() => this.#ask(id)).catch(this.#options.fail);
  }

  async #ask(id: string): Promise<void> {
    const { client, handler, ended, patiently } = this.#options;
    if (this.#closed.has(id) || ended.aborted) return;
    const approval = await patiently(() => client.getApproval(id));
    if (approval.status !== "pending" || this.#closed.has(id) || ended.aborted) return;

    const closing = new AbortController();
    const { signal } = closing;
    const unwanted = new Promise<undefined>((resolve) => {
      signal.addEventListener("abort", () => resolve(undefined));
    });
    const decide = async (request: DecisionRequest): Promise<boolean> => {
      if (signal.aborted) return false;
      // The event of this very answer can overtake the reply to it.
      this.#open.delete(id);
      const closed = await this.#send(id, request).catch((refusal: unknown) => {
        this.#open.set(id, closing);
        const meanwhile = this.#closed.get(id);
        if (meanwhile) return meanwhile;
        throw refusal;
      });
      if (closed) closing.abort(closed);
      return !closed;
    };

    this.#open.set(id, closing);
    // A handler that ignores its signal must not hold up the next approval.
    const answer = await Promise.race([unwanted, handler(approval, { signal, decide })]).catch(
      (error: unknown) => {
        if (!signal.aborted) throw error;
      },
    );
    if (answer) await decide(answer);
  }

  /** Resolves with the reason if the answer came too late. */
  async #send(id: string, request: DecisionRequest): Promise<ApprovalClosedError | null> {
    const { client, patiently } = this.#options;
    try {
      await patiently(() => client.decideApproval(id, request));
      return null;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status !== CONFLICT) throw error;
      const { decision } = await patiently(() => client.getApproval(id));
      return new ApprovalClosedError(decision);
    }
  }
}
