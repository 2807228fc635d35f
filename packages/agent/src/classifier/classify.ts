import type { Model, ModelFailure, ModelReply } from "@nightjar/models";
import type { EventData, NewEvent } from "@nightjar/protocol";
import type { AgentState } from "../state/agent-state.ts";
import { type Entry, isStep } from "../state/conversation.ts";
import type { Ledger } from "../state/ledger.ts";
import { warnIfUnpriced } from "../steps/notices.ts";
import { failureEvent } from "../steps/retries.ts";
import type { AgentLog } from "../surroundings.ts";
import { type Answer, questionFor, readAnswer, type Subject } from "./question.ts";

const TIMEOUT_MS = 60_000;
const MAX_BLOCKS_IN_A_ROW = 3;
const MAX_BLOCKS = 20;

export interface Classifying {
  log: AgentLog;
  /** Null when it is no longer saved. */
  classifier: Model | null;
  signal: AbortSignal;
}

export type Classified =
  /** It was not called, and `reason` tells a person why. */
  | { kind: "unasked"; reason: string }
  /** The call was aborted. `events` bill it, and the next lease asks again. */
  | { kind: "stopped"; events: NewEvent[] }
  | { kind: "decided"; answer: Answer; events: NewEvent[] };

function tooManyBlocks({ blocks, blocksInARow }: Ledger): string | null {
  if (blocks >= MAX_BLOCKS)
    return `The classifier has blocked ${MAX_BLOCKS} actions in this task, so people decide from now on.`;
  if (blocksInARow < MAX_BLOCKS_IN_A_ROW) return null;
  return `The classifier has blocked ${MAX_BLOCKS_IN_A_ROW} actions in a row, so people decide until they allow one.`;
}

/** A subagent's job was written by a model, and must not pass for a person's words. */
function entriesFor({ lineage }: AgentState): Entry[] {
  return lineage.flatMap(({ job, conversation: { entries } }) => (job ? entries.filter(isStep) : entries));
}

function answerIn(outcome: ModelReply | ModelFailure, timeoutMs: number): Answer {
  if (!outcome.ok) {
    const late = `It gave no answer in ${timeoutMs / 1000} s.`;
    return { decision: "ask", reason: outcome.kind === "aborted" ? late : `It failed. ${outcome.message}` };
  }
  const text = outcome.blocks.flatMap((block) => (block.type === "text" ? block.text : [])).join("");
  const answer = outcome.stopReason === "end" ? readAnswer(text) : null;
  return answer ?? { decision: "ask", reason: "Its answer could not be read." };
}

/** One attempt: whatever goes wrong, a person is asked. The caller appends the events. */
export async function classify(
  { log, classifier, signal }: Classifying,
  subject: Subject,
  about: Pick<EventData<"classifier.decided">, "callId" | "hosts">,
  timeoutMs: number = TIMEOUT_MS,
): Promise<Classified> {
  const blocked = tooManyBlocks(log.ledger);
  if (blocked) return { kind: "unasked", reason: blocked };
  if (!classifier) return { kind: "unasked", reason: "The classifier's model is no longer saved." };
  const question = questionFor(classifier, entriesFor(log.state), subject);
  if (!question) return { kind: "unasked", reason: "This is too long to show to the classifier whole." };

  const outcome = await classifier.call(
    { ...question, cacheKey: `${log.taskId}-classifier` },
    { signal: AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]) },
  );
  if (!outcome.ok && signal.aborted)
    return {
      kind: "stopped",
      events: [failureEvent(classifier, { ...outcome, kind: "aborted" }, log.state)],
    };
  const { usage } = outcome;
  const answer = answerIn(outcome, timeoutMs);
  const events: NewEvent[] = [
    ...warnIfUnpriced(log, classifier, usage),
    { type: "classifier.decided", data: { ...about, ...answer, model: classifier.name, usage } },
  ];
  return { kind: "decided", answer, events };
}
