import type { Model, ModelFailure } from "@nightjar/models";
import type { ModelFailureKind, NewEvent } from "@nightjar/protocol";
import { PARK_AFTER_MS } from "../pause.ts";
import type { AgentState, Trouble } from "../state/agent-state.ts";

const FIRST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 15 * 60_000;
const FALL_BACK_AFTER_ATTEMPTS = 3;

/** Thirty attempts at an outage span about five hours. */
const MAX_ATTEMPTS: Record<ModelFailureKind, number> = {
  unavailable: 30,
  rateLimit: 30,
  unusableReply: 4,
  contextOverflow: 6,
  reasoningRejected: 3,
  imageRejected: 3,
  promptTruncated: 1,
  auth: 1,
  quota: 1,
  invalidRequest: 1,
  aborted: 1,
};

function isOutage(kind: ModelFailureKind): boolean {
  return kind === "unavailable" || kind === "rateLimit" || kind === "quota";
}

/** Each kind of failure has its own attempts, but for outages, which share theirs. */
function attemptsAt(kind: ModelFailureKind, failures: ModelFailureKind[]): number {
  return failures.filter((other) => (isOutage(kind) ? isOutage(other) : other === kind)).length;
}

/** Null when `attempts` is all that this kind of failure gets. */
function retryDelayMs(
  { kind, retryAfterMs }: Pick<ModelFailure, "kind" | "retryAfterMs">,
  attempts: number,
): number | null {
  if (attempts >= MAX_ATTEMPTS[kind]) return null;
  if (!isOutage(kind)) return 0;
  const jitter = 0.75 + Math.random() / 4;
  const backoffMs = Math.round(Math.min(FIRST_DELAY_MS * 2 ** (attempts - 1), LONGEST_DELAY_MS) * jitter);
  // A provider that keeps asking for a second would have all the attempts spent in half a minute.
  return Math.max(backoffMs, retryAfterMs ?? 0);
}

export function failureEvent(model: Model, failure: ModelFailure, state: AgentState): NewEvent {
  const { kind, message, usage } = failure;
  const earlier = state.troubles.get(model.name)?.kinds ?? [];
  const delayMs = retryDelayMs(failure, attemptsAt(kind, earlier) + 1);
  const retryAt = delayMs === null ? null : new Date(Date.now() + delayMs).toISOString();
  return { type: "model.failed", data: { model: model.name, kind, message, usage, retryAt } };
}

export interface Choice {
  model: Model;
  /** Infinite when the model has had all its attempts. */
  waitMs: number;
  trouble: Trouble | undefined;
}

function choiceOf(model: Model, { troubles }: AgentState, nowMs: number): Choice {
  const trouble = troubles.get(model.name);
  if (!trouble) return { model, trouble, waitMs: 0 };
  const retryAtMs = trouble.retryAt === null ? Number.POSITIVE_INFINITY : Date.parse(trouble.retryAt);
  return { model, trouble, waitMs: Math.max(0, retryAtMs - nowMs) };
}

/** The fallback fills the gaps between attempts at a model that is down, so the task returns to its own. */
export function chooseModel(
  primary: Model,
  fallback: Model | null,
  state: AgentState,
  nowMs: number,
): Choice {
  const own = choiceOf(primary, state, nowMs);
  const { trouble } = own;
  const isDown =
    trouble &&
    isOutage(trouble.kind) &&
    (attemptsAt(trouble.kind, trouble.kinds) >= FALL_BACK_AFTER_ATTEMPTS || own.waitMs > PARK_AFTER_MS);
  if (!isDown || !fallback) return own;
  const other = choiceOf(fallback, state, nowMs);
  return other.waitMs < own.waitMs ? other : own;
}
