import {
  type Actor,
  type EventData,
  type EventOf,
  folderOf,
  type ModelFailureKind,
  type TaskEvent,
  type TaskOptions,
  type Todo,
  type Usage,
} from "@nightjar/protocol";
import { Asking } from "./asking.ts";
import { BaseUpdate } from "./base-update.ts";
import { Conversation, compacted } from "./conversation.ts";
import { HookState } from "./hook-state.ts";
import { Planning } from "./planning.ts";
import { onlyWaits, Repeats } from "./repeats.ts";
import { TakeOver } from "./take-over.ts";

/** A model's latest failure, since it last replied. */
export interface Trouble extends Pick<EventData<"model.failed">, "kind" | "message" | "retryAt"> {
  /** Of all its failures in a row. */
  kinds: ModelFailureKind[];
}

function contextTokens({ inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens }: Usage): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens + outputTokens;
}

/** All that the loop knows of one agent, folded from the events that no rewind has dropped. */
export class AgentState {
  readonly agentId: string;
  /** The root agent first, and this one last. */
  readonly lineage: AgentState[];
  /** Null for the root agent. */
  readonly job: EventData<"subagent.started"> | null = null;
  /** The subagent whose worktree it works in. Null in the workspace. */
  readonly worktreeId: string | null = null;
  /** How a subagent has ended. */
  ending: (EventData<"subagent.finished"> & { durationMs: number }) | null = null;
  replies = 0;
  options: TaskOptions;
  readonly conversation = new Conversation();
  readonly hooks = new HookState(this.conversation);
  /** The frozen system prompt and tool list. */
  frozen: EventData<"agent.started"> | null = null;
  briefing = "";
  cwd: string;
  todos: Todo[] = [];
  readonly knownFiles = new Set<string>();
  /** Paths that checkpoints leave out, which the model has been told of or setup made. */
  knownLeftOut = new Set<string>();
  readonly backgroundProcesses = new Set<string>();
  readonly asking = new Asking(this.conversation);
  readonly planning = new Planning();
  readonly update = new BaseUpdate();
  readonly takeOver: TakeOver = new TakeOver(this);
  readonly troubles = new Map<string, Trouble>();
  repeats = new Repeats();
  /** The context's size at the latest reply, by the provider's count. Null when the context has changed since. */
  measuredTokens: number | null = null;
  compactionRequestedAt: number | null = null;
  /** The provider refused the request as too long, and it has not been compacted since. */
  overflowed = false;
  cancel: { by: Actor; thenContinued: boolean } | null = null;
  /** Rewound or forked, and nobody has said yet how to go on. */
  held = false;
  readonly notices = new Set<string>();

  readonly #startedAtMs: number;

  constructor(first: EventOf<"task.created" | "subagent.started">, parent?: AgentState) {
    const { type, data, seq, agentId } = first;
    this.agentId = agentId;
    this.lineage = [...(parent?.lineage ?? []), this];
    this.#startedAtMs = Date.parse(first.at);
    if (type === "subagent.started") {
      if (!parent) throw new Error("A subagent needs its parent.");
      this.job = data;
      this.worktreeId = data.worktree ? agentId : parent.worktreeId;
      this.options = this.#withOwnModel(parent.options);
      this.cancel = parent.cancel;
      this.notices = parent.notices;
      if (!data.worktree) this.knownLeftOut = parent.knownLeftOut;
      for (const host of parent.asking.refusedHosts) this.asking.refusedHosts.add(host);
      this.conversation.entries.push({ kind: "person", seq, text: data.prompt });
    } else {
      this.options = data;
    }
    this.cwd = folderOf(this.worktreeId);
  }

  /** Those whose calls have no result yet. */
  get subagents(): AgentState[] {
    return this.conversation.lastStep?.calls.flatMap(({ subagent }) => subagent ?? []) ?? [];
  }

  apply(event: TaskEvent): void {
    if (this.takeOver.keepsBack(event)) return;
    this.takeOver.apply(event);
    this.#applyControl(event);
    this.#applyModel(event);
    this.#applyCalls(event);
    this.asking.apply(event);
    this.hooks.apply(event);
    this.planning.apply(event);
    this.update.apply(event);
    if (this.options.mode === "dontAsk") this.asking.wantedHosts = null;
  }

  #withOwnModel(options: TaskOptions): TaskOptions {
    return this.job?.model ? { ...options, model: this.job.model } : options;
  }

  #applyControl({ type, data, seq, at }: TaskEvent): void {
    switch (type) {
      case "message.sent":
        if (!this.job) {
          this.conversation.entries.push({
            kind: "person",
            seq,
            text: data.text,
            attachments: data.attachments,
          });
          this.hooks.stopped = null;
        }
        if (this.cancel) this.cancel.thenContinued = true;
        this.asking.outdatePush();
        this.#startAfresh();
        break;
      case "retry.requested":
        this.#startAfresh();
        break;
      case "update.requested":
        this.#abandonStep();
        this.#startAfresh();
        break;
      case "task.updated":
        if (data.mode !== this.options.mode) this.asking.noteMode(data.mode);
        this.options = this.#withOwnModel(data);
        break;
      case "cancel.requested":
        this.cancel = { by: data.by, thenContinued: false };
        break;
      case "task.restored":
        this.cancel = null;
        break;
      case "status.changed":
        if (data.status === "cancelled") this.#abandonStep();
        break;
      case "task.rewound":
      case "task.forked":
        this.#abandonStep();
        this.held = true;
        break;
      case "turn.finished":
        this.conversation.markAnswered();
        break;
      case "subagent.finished":
        this.ending = { ...data, durationMs: Date.parse(at) - this.#startedAtMs };
        break;
      case "notice":
        this.notices.add(data.message);
        break;
    }
  }

  #applyModel(event: TaskEvent): void {
    const { type, data, seq } = event;
    switch (type) {
      case "agent.started":
        this.frozen = data;
        break;
      case "context.added":
        if (data.kind === "briefing") this.briefing = data.text;
        // A subagent that has summed up has no use for news of the sandbox.
        else if (event.agentId === this.agentId || !this.conversation.finalReply)
          this.conversation.entries.push({ kind: "service", seq, text: data.text });
        if (data.kind === "nudge") this.repeats.noteNudge();
        if (data.kind === "loss") this.backgroundProcesses.clear();
        break;
      case "compaction.requested":
        this.compactionRequestedAt = seq;
        break;
      case "context.compacted":
        this.conversation.entries = compacted(this.conversation.entries, data.throughSeq, data.summary);
        this.measuredTokens = null;
        this.compactionRequestedAt = null;
        this.overflowed = false;
        break;
      case "model.replied":
        this.conversation.addReply(event);
        this.replies += 1;
        if (data.stopReason === "outputLimit") this.#countRepeat();
        this.troubles.delete(data.model);
        this.measuredTokens = data.usage.estimated ? null : contextTokens(data.usage);
        if ((this.compactionRequestedAt ?? 0) <= data.readSeq) this.compactionRequestedAt = null;
        break;
      case "model.failed":
        this.#noteFailure(data);
        break;
    }
  }

  #applyCalls({ type, data, agentId }: TaskEvent): void {
    switch (type) {
      case "tool.started": {
        const state = this.conversation.call(data.callId);
        if (state) state.started = true;
        break;
      }
      case "tool.finished":
        this.#finishCall(data);
        break;
      case "checkpoint.saved":
        if (this.worktreeId === null) this.#noteCheckpoint(data, agentId, data.cause !== "turn");
        break;
      case "worktree.saved":
        if (this.worktreeId === data.worktreeId)
          this.#noteCheckpoint(data, agentId, data.callId !== undefined);
        break;
    }
  }

  /** A person has stepped in, so what had stopped the task gets another try. */
  #startAfresh(): void {
    this.held = false;
    this.overflowed = false;
    this.troubles.clear();
    this.asking.refusedHosts.clear();
    this.repeats = new Repeats();
  }

  #abandonStep(): void {
    this.conversation.closeOpenCalls();
    this.asking.pending = null;
    this.asking.wantedHosts = null;
    this.cancel = null;
  }

  #noteFailure({ model, kind, message, retryAt }: EventData<"model.failed">): void {
    if (kind === "aborted") return;
    const kinds = [...(this.troubles.get(model)?.kinds ?? []), kind];
    this.troubles.set(model, { kind, message, retryAt, kinds });
    // Servers limit a request's bytes too, and no summary shortens a person's latest message.
    if (kind === "contextOverflow" && !this.conversation.dropAttachedImages()) this.overflowed = true;
    if (kind === "reasoningRejected") this.conversation.dropReasoning();
    if (kind === "imageRejected") this.conversation.dropImages();
  }

  #finishCall({ callId, outcome, text, image, details }: EventData<"tool.finished">): void {
    const state = this.conversation.call(callId);
    if (state) Object.assign(state, { result: { outcome, text, image }, subagent: undefined });
    if (details?.kind === "read" || details?.kind === "edit") this.knownFiles.add(details.path);
    if (details?.kind === "shell") this.cwd = details.cwd;
    if (details?.kind === "shell" && details.wanted)
      this.asking.wantedHosts = { kind: "host", callId, ...details.wanted };
    if (details?.kind === "todos") this.todos = details.todos;
    if (details?.kind === "background")
      this.backgroundProcesses[details.running ? "add" : "delete"](details.processId);
    this.#countRepeat();
  }

  #noteCheckpoint(
    { callId, leftOut }: Pick<EventData<"checkpoint.saved">, "callId" | "leftOut">,
    byAgentId: string,
    isTold: boolean,
  ): void {
    if (isTold) this.knownLeftOut = new Set(leftOut.map(({ path }) => path));
    // Another agent's change is no sign that this one is getting anywhere, unless it works for this one.
    if (byAgentId !== this.agentId && this.subagents.length === 0) return;
    const changer = byAgentId === this.agentId ? this.conversation.call(callId ?? null) : undefined;
    // The step was counted with its last result, just before this, and is the first of a new count.
    if (this.repeats.noteChange(changer) === "progress" && changer) this.#countRepeat();
  }

  #countRepeat(): void {
    const { lastStep, nextCall } = this.conversation;
    if (!lastStep || nextCall) return;
    if (this.backgroundProcesses.size === 0 || !onlyWaits(lastStep)) this.repeats.add(lastStep);
  }
}
