import {
  type Actor,
  type ApprovalRequest,
  type Decision,
  type EventData,
  type EventOf,
  type HostRequest,
  type Mode,
  type ModelFailureKind,
  type TaskEvent,
  type TaskOptions,
  type Todo,
  type Usage,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import { classifiedHosts, hostsVerdict } from "../wording.ts";
import { BaseUpdate } from "./base-update.ts";
import { Conversation, compacted } from "./conversation.ts";
import { hostKey } from "./ledger.ts";
import { Planning } from "./planning.ts";
import { onlyWaits, Repeats } from "./repeats.ts";

export interface PendingApproval {
  id: string;
  request: ApprovalRequest;
  /** The mode has changed since it was asked, so the call has to be judged again. */
  outdated: boolean;
}

/** A model's latest failure, since it last replied. */
export interface Trouble extends Pick<EventData<"model.failed">, "kind" | "message" | "retryAt"> {
  /** Of all its failures in a row. */
  kinds: ModelFailureKind[];
}

function contextTokens({ inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens }: Usage): number {
  return inputTokens + cacheReadTokens + cacheWriteTokens + outputTokens;
}

function isOutdatedBy(mode: Mode, { kind }: ApprovalRequest): boolean {
  if (kind === "push") return false;
  return kind === "tool" || kind === "plan" || mode === "dontAsk" || (kind === "host" && mode === "auto");
}

/** All that the loop knows, folded from the events that no rewind has dropped. */
export class AgentState {
  options: TaskOptions;
  readonly conversation = new Conversation();
  /** The frozen system prompt and tool list. */
  frozen: EventData<"agent.started"> | null = null;
  briefing = "";
  cwd: string = WORKSPACE_DIR;
  todos: Todo[] = [];
  readonly knownFiles = new Set<string>();
  /** Paths that checkpoints leave out, which the model has been told of or setup made. */
  knownLeftOut = new Set<string>();
  readonly backgroundProcesses = new Set<string>();
  pendingApproval: PendingApproval | null = null;
  /** Hosts that a finished command was refused, which nobody has been asked for yet. */
  wantedHosts: HostRequest | null = null;
  readonly planning = new Planning();
  readonly update = new BaseUpdate();
  /** Hosts that a person has refused in this turn, which are not asked for again. */
  readonly refusedHosts = new Set<string>();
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

  constructor(created: EventOf<"task.created">) {
    this.options = created.data;
  }

  apply(event: TaskEvent): void {
    this.#applyControl(event);
    this.#applyModel(event);
    this.#applyCalls(event);
    this.planning.apply(event);
    this.update.apply(event);
    if (this.options.mode === "dontAsk") this.wantedHosts = null;
  }

  #applyControl({ type, data, seq }: TaskEvent): void {
    switch (type) {
      case "message.sent":
        this.conversation.entries.push({ kind: "person", seq, text: data.text });
        if (this.cancel) this.cancel.thenContinued = true;
        // The commit that it asks about will not be the turn's last.
        if (this.pendingApproval?.request.kind === "push") this.pendingApproval.outdated = true;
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
        if (data.mode !== this.options.mode && this.pendingApproval) {
          this.pendingApproval.outdated ||= isOutdatedBy(data.mode, this.pendingApproval.request);
        }
        this.options = data;
        break;
      case "cancel.requested":
        this.cancel = { by: data.by, thenContinued: false };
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
        else this.conversation.entries.push({ kind: "service", seq, text: data.text });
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

  #applyCalls({ type, data, seq }: TaskEvent): void {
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
        this.#noteCheckpoint(data);
        break;
      case "classifier.decided":
        this.#noteClassified(data, seq);
        break;
      case "approval.requested":
        this.wantedHosts = null;
        this.pendingApproval = { id: data.approvalId, request: data.request, outdated: false };
        break;
      case "approval.decided":
        if (this.pendingApproval?.id !== data.approvalId) break;
        this.#decide(this.pendingApproval.request, data, seq);
        this.pendingApproval = null;
        break;
      case "approval.voided": {
        const request = this.pendingApproval?.request;
        // A call that has finished is not judged again, so its hosts have to come up by themselves.
        if (request?.kind === "host" && this.conversation.call(request.callId)?.result)
          this.wantedHosts = request;
        this.pendingApproval = null;
        break;
      }
    }
  }

  /** A person has stepped in, so what had stopped the task gets another try. */
  #startAfresh(): void {
    this.held = false;
    this.overflowed = false;
    this.troubles.clear();
    this.refusedHosts.clear();
    this.repeats = new Repeats();
  }

  #abandonStep(): void {
    this.conversation.closeOpenCalls();
    this.pendingApproval = null;
    this.wantedHosts = null;
    this.cancel = null;
  }

  #noteFailure({ model, kind, message, retryAt }: EventData<"model.failed">): void {
    if (kind === "aborted") return;
    const kinds = [...(this.troubles.get(model)?.kinds ?? []), kind];
    this.troubles.set(model, { kind, message, retryAt, kinds });
    if (kind === "contextOverflow") this.overflowed = true;
    if (kind === "reasoningRejected") this.conversation.dropReasoning();
    if (kind === "imageRejected") this.conversation.dropImages();
  }

  #finishCall({ callId, outcome, text, image, details }: EventData<"tool.finished">): void {
    const state = this.conversation.call(callId);
    if (state) state.result = { outcome, text, image };
    if (details?.kind === "read" || details?.kind === "edit") this.knownFiles.add(details.path);
    if (details?.kind === "shell") this.cwd = details.cwd;
    if (details?.kind === "shell" && details.wanted)
      this.wantedHosts = { kind: "host", callId, ...details.wanted };
    if (details?.kind === "todos") this.todos = details.todos;
    if (details?.kind === "background")
      this.backgroundProcesses[details.running ? "add" : "delete"](details.processId);
    this.#countRepeat();
  }

  #noteCheckpoint({ cause, callId, leftOut }: EventData<"checkpoint.saved">): void {
    if (cause !== "turn") this.knownLeftOut = new Set(leftOut.map(({ path }) => path));
    const changer = this.conversation.call(callId ?? null);
    // The step was counted with its last result, just before this, and is the first of a new count.
    if (this.repeats.noteChange(changer) === "progress" && changer) this.#countRepeat();
  }

  #countRepeat(): void {
    const { lastStep, nextCall } = this.conversation;
    if (!lastStep || nextCall) return;
    if (this.backgroundProcesses.size === 0 || !onlyWaits(lastStep)) this.repeats.add(lastStep);
  }

  #noteClassified(classified: EventData<"classifier.decided">, seq: number): void {
    const { callId, hosts, decision } = classified;
    const state = this.conversation.call(callId);
    if (state) state.classified[hosts ? "host" : "tool"] = classified;
    this.wantedHosts = null;
    if (hosts && state?.result && decision !== "ask")
      this.conversation.entries.push({ kind: "service", seq, text: classifiedHosts(hosts, classified) });
  }

  #decide(request: ApprovalRequest, decision: Decision, seq: number): void {
    if (request.kind === "push") return;
    const state = this.conversation.call(request.callId);
    if (state) state.decisions[request.kind] = decision;
    if (request.kind !== "host") return;
    if (decision.decision === "deny") for (const host of request.hosts) this.refusedHosts.add(hostKey(host));
    if (state?.result)
      this.conversation.entries.push({ kind: "service", seq, text: hostsVerdict(request, decision) });
  }
}
