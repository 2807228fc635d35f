import type {
  Attachment,
  Decision,
  EventData,
  EventOf,
  HookPoint,
  HookVerdict,
  ReplyBlock,
  StopReason,
  ToolCall,
} from "@nightjar/protocol";
import type { AgentState } from "./agent-state.ts";

export type CallResult = Pick<EventData<"tool.finished">, "outcome" | "text" | "image">;

export interface CallState {
  call: ToolCall;
  started: boolean;
  /** By kind of approval: one call can need both its tool and its host allowed. */
  decisions: Partial<Record<"tool" | "host" | "plan" | "question", Decision>>;
  /** What the classifier said of the call itself, and of the hosts that it needs. */
  classified: Partial<Record<"tool" | "host", Pick<EventData<"classifier.decided">, "decision" | "reason">>>;
  hooks: Partial<Record<HookPoint, HookVerdict>>;
  /** The input as hooks have left it. */
  rewritten?: string;
  /** Who does its work, until it has a result. */
  subagent?: AgentState;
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
  /** A person's words or a subagent's job, which are never summarised, or the service's. */
  kind: "person" | "service";
  seq: number;
  text: string;
  attachments?: Attachment[];
  /** The model could not take them, or a summary stands for the steps that followed. They can still be read. */
  hidesImages?: boolean;
  /** What the person wrote, once hooks and commands have had their turn with it. */
  typed?: string;
  /** A turn has finished since this was sent. */
  answered?: boolean;
  /** The steps that answered it are gone, so the request has to say that it is done. */
  shownAsFinished?: boolean;
}

export type Entry = Step | Note;

export const NOT_RUN: CallResult = {
  outcome: "cancelled",
  text: "This call was not run: the task was stopped before it.",
};
export const INTERRUPTED: CallResult = {
  outcome: "interrupted",
  text:
    "This call was interrupted, and its outcome is unknown. It was not run again. " +
    "Check what it had done before you repeat it.",
};

export function saidIn({ blocks }: Step): string {
  const texts = blocks.flatMap((block) => (block.type === "text" ? block.text : []));
  return texts.join("\n\n").trim();
}

export function isStep(entry: Entry): entry is Step {
  return entry.kind === "step";
}

/** What stands in for the entries up to and including the step at `throughSeq`. */
export function compacted(entries: readonly Entry[], throughSeq: number, summary: string): Entry[] {
  const cut = entries.findIndex((entry) => isStep(entry) && entry.seq === throughSeq) + 1;
  const verbatim = entries
    .slice(0, cut)
    .flatMap((entry) =>
      entry.kind === "person" ? { ...entry, shownAsFinished: entry.answered, hidesImages: true } : [],
    );
  return [...verbatim, { kind: "service", seq: throughSeq, text: summary }, ...entries.slice(cut)];
}

/** What the model has seen and will see next. Results hang on their step, so nothing can part them from it. */
export class Conversation {
  entries: Entry[] = [];
  #readSeq = 0;

  /** People's messages that no reply has seen. */
  get unread(): Note[] {
    return this.entries.filter(
      (entry): entry is Note => entry.kind === "person" && entry.seq > this.#readSeq,
    );
  }

  /** The files of people's messages that a reply has seen. */
  get readAttachments(): Attachment[] {
    return this.entries.flatMap(
      (entry) => (entry.kind === "person" && entry.seq <= this.#readSeq && entry.attachments) || [],
    );
  }

  /** People's messages whose images the next request would hold. */
  get withImages(): Note[] {
    return this.entries.filter(
      (entry): entry is Note =>
        entry.kind === "person" &&
        !entry.hidesImages &&
        !!entry.attachments?.some(({ imageType }) => imageType),
    );
  }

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
      .map((call) => ({ call, started: false, decisions: {}, classified: {}, hooks: {}, result: null }));
    this.#readSeq = readSeq;
    // What came in during the model call belongs after the reply, which had not seen it.
    const position = this.entries.findLastIndex((entry) => entry.seq <= readSeq) + 1;
    this.entries.splice(position, 0, { kind: "step", seq, model, blocks, stopReason, calls });
  }

  noteHooks({ callId, point, decision, reason, input, stop }: EventData<"hooks.answered">): void {
    const state = this.call(callId ?? null);
    if (!state) return;
    // A person's message can set the agent going again, but not the call at which a hook stopped it.
    const verdict: HookVerdict =
      stop === undefined ? { decision, reason } : { decision: "deny", reason: stop };
    state.hooks[point] = verdict;
    if (verdict.decision === "deny" || input === undefined || input === state.rewritten) return;
    state.rewritten = input;
    // What was said of one input does not hold for another. Each point is asked again once at most.
    if (point === "PermissionRequest") delete state.hooks.PreToolUse;
    else state.hooks.PermissionRequest &&= {};
  }

  prepareMessage({ messageSeq, text, refused }: EventData<"message.prepared">): void {
    const message = this.unread.find(({ seq }) => seq === messageSeq);
    if (!message) return;
    if (refused === undefined) Object.assign(message, { typed: message.text, text: text ?? message.text });
    else this.entries = this.entries.filter((entry) => entry !== message);
  }

  closeOpenCalls(): void {
    for (const state of this.lastStep?.calls ?? []) {
      state.result ??= state.started ? INTERRUPTED : NOT_RUN;
      state.subagent = undefined;
    }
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

  /** False when there were none. */
  dropAttachedImages(): boolean {
    const { withImages } = this;
    for (const message of withImages) message.hidesImages = true;
    return withImages.length > 0;
  }

  dropImages(): void {
    this.dropAttachedImages();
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
