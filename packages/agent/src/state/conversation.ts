import type { Decision, EventData, EventOf, ReplyBlock, StopReason, ToolCall } from "@nightjar/protocol";

export type CallResult = Pick<EventData<"tool.finished">, "outcome" | "text" | "image">;

export interface CallState {
  call: ToolCall;
  started: boolean;
  /** By kind of approval: one call can need both its tool and its host allowed. */
  decisions: Partial<Record<"tool" | "host" | "plan" | "question", Decision>>;
  /** What the classifier said of the call itself, and of the hosts that it needs. */
  classified: Partial<Record<"tool" | "host", Pick<EventData<"classifier.decided">, "decision" | "reason">>>;
  result: CallResult | null;
}

export interface Step {
  kind: "step";
  seq: number;
  model: string;
  blocks: ReplyBlock[];
  stopReason: StopReason;
  calls: CallState[];
}

export interface Note {
  /** A person's words, which are never summarised, or the service's. */
  kind: "person" | "service";
  seq: number;
  text: string;
  /** A turn has finished since this was sent. */
  answered?: boolean;
  /** The steps that answered it are gone, so the request has to say that it is done. */
  shownAsFinished?: boolean;
}

export type Entry = Step | Note;

const NOT_RUN: CallResult = {
  outcome: "cancelled",
  text: "This call was not run: the task was stopped before it.",
};
export const INTERRUPTED: CallResult = {
  outcome: "interrupted",
  text:
    "This call was interrupted, and its outcome is unknown. It was not run again. " +
    "Check what it had done before you repeat it.",
};

export function isStep(entry: Entry): entry is Step {
  return entry.kind === "step";
}

/** What stands in for the entries up to and including the step at `throughSeq`. */
export function compacted(entries: readonly Entry[], throughSeq: number, summary: string): Entry[] {
  const cut = entries.findIndex((entry) => isStep(entry) && entry.seq === throughSeq) + 1;
  const verbatim = entries
    .slice(0, cut)
    .flatMap((entry) => (entry.kind === "person" ? { ...entry, shownAsFinished: entry.answered } : []));
  return [...verbatim, { kind: "service", seq: throughSeq, text: summary }, ...entries.slice(cut)];
}

/** What the model has seen and will see next. Results hang on their step, so nothing can part them from it. */
export class Conversation {
  entries: Entry[] = [];

  get lastStep(): Step | undefined {
    return this.entries.findLast(isStep);
  }

  /** Whether the model has been told or done anything, beyond people's messages. */
  get hasBegun(): boolean {
    return this.entries.some(({ kind }) => kind !== "person");
  }

  get nextCall(): CallState | undefined {
    return this.lastStep?.calls.find(({ result }) => result === null);
  }

  /** The reply that ends a turn: it calls no tool, and nothing has come in since. */
  get finalReply(): Step | undefined {
    const last = this.entries.at(-1);
    return last && isStep(last) && last.calls.length === 0 ? last : undefined;
  }

  call(callId: string | null): CallState | undefined {
    return this.lastStep?.calls.find(({ call }) => call.callId === callId);
  }

  addReply({ seq, data }: EventOf<"model.replied">): void {
    const { model, blocks, stopReason, readSeq } = data;
    const calls = blocks
      .filter((block) => block.type === "toolCall")
      .map((call) => ({ call, started: false, decisions: {}, classified: {}, result: null }));
    // What came in during the model call belongs after the reply, which had not seen it.
    const position = this.entries.findLastIndex((entry) => entry.seq <= readSeq) + 1;
    this.entries.splice(position, 0, { kind: "step", seq, model, blocks, stopReason, calls });
  }

  closeOpenCalls(): void {
    for (const state of this.lastStep?.calls ?? []) state.result ??= state.started ? INTERRUPTED : NOT_RUN;
  }

  markAnswered(): void {
    for (const entry of this.entries) if (entry.kind === "person") entry.answered = true;
  }

  dropReasoning(): void {
    for (const step of this.entries.filter(isStep)) {
      step.blocks = step.blocks.flatMap(({ providerData: _, ...block }) =>
        block.type === "reasoning" ? [] : block,
      );
    }
  }

  dropImages(): void {
    for (const state of this.entries.filter(isStep).flatMap(({ calls }) => calls)) {
      if (!state.result?.image) continue;
      const { outcome, text } = state.result;
      state.result = {
        outcome,
        text: `${text}\nThe model's provider refused the image, so it is not shown.`,
      };
    }
  }
}
