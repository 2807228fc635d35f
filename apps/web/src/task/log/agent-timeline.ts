import { type EventOf, ROOT_AGENT, type TaskEvent, unwrapped } from "@nightjar/protocol";
import { addedItems } from "../../agent-config/context-items.ts";
import { type ApprovalView, type CallView, type HookView, type NoteEvent, TOLD } from "./entries.ts";
import { EntryList } from "./entry-list.ts";

/** A subagent whose call has no result yet. */
interface Branch {
  timeline: AgentTimeline;
  job: EventOf<"subagent.started">["data"];
}

/** Folds what one agent has done. Its subagents' entries hang on the calls that started them. */
export class AgentTimeline {
  readonly list = new EntryList();
  /** Those that still count. */
  steps = 0;
  readonly #agentId: string;
  /** Indexes into the list. Some providers reuse call ids, so the latest call takes the id over. */
  readonly #stepOfCall = new Map<string, number>();
  readonly #pendingApprovals = new Map<string, number>();
  /** By call. */
  readonly #branches = new Map<string, Branch>();
  #lastStep: number | undefined;

  constructor(agentId = ROOT_AGENT) {
    this.#agentId = agentId;
  }

  apply(event: TaskEvent): void {
    const { type, data, agentId } = event;
    if (type === "subagent.started" && data.parentId === this.#agentId)
      this.#branches.set(data.callId, { timeline: new AgentTimeline(agentId), job: data });
    for (const [callId, { timeline, job }] of this.#branches) {
      if (agentId !== ROOT_AGENT && !timeline.#holds(agentId) && type !== "subagent.started") continue;
      timeline.apply(event);
      const subagent = {
        ...job,
        agentId: timeline.#agentId,
        entries: [...timeline.list.entries],
        isOpen: true,
      };
      this.#changeCall(callId, () => ({ subagent }));
    }
    this.#applyShared(event);
    if (agentId === this.#agentId) this.#applyOwn(event);
  }

  #holds(agentId: string): boolean {
    return (
      agentId === this.#agentId || this.#branches.values().some(({ timeline }) => timeline.#holds(agentId))
    );
  }

  /** What people do, and what befalls the task, is logged once for all of its agents. */
  #applyShared({ type, data }: TaskEvent): void {
    switch (type) {
      case "approval.decided":
      case "approval.voided":
        this.#changeApproval(data.approvalId, () => ({
          outcome: type === "approval.voided" ? "void" : data,
        }));
        this.#pendingApprovals.delete(data.approvalId);
        break;
      case "task.updated":
        for (const id of this.#pendingApprovals.keys()) {
          this.#changeApproval(id, ({ requestedAt }) => ({
            deadline: new Date(Date.parse(requestedAt) + data.approvalTimeoutMinutes * 60_000).toISOString(),
          }));
        }
        break;
      case "status.changed":
        if (data.status === "cancelled") this.#abandonStep();
        this.#keepRunning(data.status === "running");
        break;
      // A fork's copy of the log can end in the middle of things, which then belong to its source.
      case "task.rewound":
      case "task.forked":
      case "update.requested":
        this.#abandonStep();
        this.#keepRunning(false);
        break;
    }
  }

  #applyOwn(event: TaskEvent): void {
    const { type, data } = event;
    const note = (noted: NoteEvent): void => void this.list.push(noted, { kind: "note", event: noted });
    switch (type) {
      case "model.replied":
        this.#addStep(event);
        break;
      case "model.failed":
        if (data.kind !== "aborted") this.#addModelFailure(event);
        break;
      case "tool.started": {
        const { callId, name, input, allowedBy, rule } = data;
        // A hook can have rewritten the input.
        this.#changeCall(callId, ({ call }) => ({
          call: { ...call, name, input },
          running: true,
          allowedBy,
          rule,
        }));
        break;
      }
      case "tool.finished":
        this.#closeBranch(data.callId);
        this.#changeCall(data.callId, () => ({ running: false, result: data }));
        break;
      case "checkpoint.saved":
      case "worktree.saved":
        if (data.callId !== undefined) this.#changeCall(data.callId, () => ({ checkpoint: data }));
        else if (type === "checkpoint.saved" && data.cause !== "baseline" && data.files.length > 0)
          note(event);
        break;
      case "classifier.decided":
        if (data.hosts || data.callId === null) note(event);
        else this.#changeCall(data.callId, () => ({ classified: data }));
        break;
      case "approval.requested":
        this.#addApproval(event);
        break;
      case "hook.started":
      case "hook.finished":
        this.#noteHook(event);
        break;
      case "context.added":
        if (data.kind in TOLD) note(event);
        break;
      case "config.added":
        if (addedItems(data).length > 0) note(event);
        break;
      case "message.prepared":
        if (data.refused !== undefined) note(event);
        break;
      case "notice":
      case "context.compacted":
      case "mcp.connected":
      case "mcp.failed":
      case "terminal.opened":
      case "terminal.closed":
        note(event);
        break;
    }
  }

  #changeCalls(index: number | undefined, change: (view: CallView) => CallView): void {
    this.list.change(index, (entry) =>
      entry.kind === "step" ? { ...entry, calls: entry.calls.map(change) } : entry,
    );
  }

  #changeCall(callId: string, changes: (view: CallView) => Partial<CallView>): void {
    this.#changeCalls(this.#stepOfCall.get(callId), (view) =>
      view.call.callId === callId ? { ...view, ...changes(view) } : view,
    );
  }

  #changeApproval(id: string, changes: (view: ApprovalView) => Partial<ApprovalView>): void {
    const index = this.#pendingApprovals.get(id);
    const change = (view: ApprovalView): ApprovalView =>
      view.id === id ? { ...view, ...changes(view) } : view;
    this.list.change(index, (entry) =>
      entry.kind === "approval" ? { ...entry, approval: change(entry.approval) } : entry,
    );
    this.#changeCalls(index, (view) => ({ ...view, approvals: view.approvals.map(change) }));
  }

  /** Of all that was running, only a subagent goes on when its task does. */
  #keepRunning(isTaskRunning: boolean): void {
    const halted = (hook: HookView): HookView => (hook.running ? { ...hook, running: false } : hook);
    const step = this.list.entries[this.#lastStep ?? -1];
    if (step?.kind === "step" && step.calls.some(({ result }) => !result)) {
      this.#changeCalls(this.#lastStep, (view) => ({
        ...view,
        running: isTaskRunning && this.#branches.has(view.call.callId),
        hooks: view.hooks.map(halted),
      }));
    }
    for (const [index, entry] of this.list.entries.entries()) {
      if (entry.kind === "hook" && entry.hook.running)
        this.list.change(index, () => ({ ...entry, hook: halted(entry.hook) }));
    }
  }

  #closeBranch(callId: string): void {
    if (!this.#branches.delete(callId)) return;
    this.#changeCall(callId, ({ subagent }) => ({ subagent: subagent && { ...subagent, isOpen: false } }));
  }

  #abandonStep(): void {
    for (const id of this.#pendingApprovals.keys()) this.#changeApproval(id, () => ({ outcome: "void" }));
    this.#pendingApprovals.clear();
    for (const callId of this.#branches.keys()) this.#closeBranch(callId);
  }

  #addStep(event: EventOf<"model.replied">): void {
    const calls = event.data.blocks
      .filter((block) => block.type === "toolCall")
      .map((call) => ({ call: unwrapped(call), running: false, approvals: [], hooks: [] }));
    this.steps += 1;
    const content = { number: this.steps, reply: event.data, calls, isSummary: false };
    this.#lastStep = this.list.push(event, { kind: "step", ...content });
    for (const { call } of calls) this.#stepOfCall.set(call.callId, this.#lastStep);
  }

  #addModelFailure(event: EventOf<"model.failed">): void {
    const { last } = this.list;
    if (last?.kind === "modelFailures")
      this.list.replaceLast({ ...last, count: last.count + 1, last: event.data });
    else this.list.push(event, { kind: "modelFailures", count: 1, last: event.data });
  }

  /** A call's approval is shown with the call. Hosts are asked for after the command that needed them. */
  #addApproval(event: EventOf<"approval.requested">): void {
    const { approvalId: id, request, deadline } = event.data;
    const approval: ApprovalView = { id, request, deadline, requestedAt: event.at, outcome: "pending" };
    const step =
      request.kind === "host" || request.kind === "push" ? undefined : this.#stepOfCall.get(request.callId);
    this.#pendingApprovals.set(id, step ?? this.list.push(event, { kind: "approval", approval }));
    if (step !== undefined)
      this.#changeCall(request.callId ?? "", ({ approvals }) => ({ approvals: [...approvals, approval] }));
  }

  /** A call's hooks are shown with the call. */
  #noteHook(event: EventOf<"hook.started" | "hook.finished">): void {
    const { key, callId } = event.data;
    const hook: HookView =
      event.type === "hook.started"
        ? { ...event.data, running: true }
        : { ...event.data, running: false, result: event.data };
    const isItsStart = (other: HookView): boolean => other.running && other.key === key;
    if (callId !== undefined && this.#stepOfCall.has(callId)) {
      this.#changeCall(callId, ({ hooks }) => ({
        hooks: hooks.some(isItsStart)
          ? hooks.map((other) => (isItsStart(other) ? hook : other))
          : [...hooks, hook],
      }));
      return;
    }
    const index = this.list.entries.findLastIndex((entry) => entry.kind === "hook" && isItsStart(entry.hook));
    if (index < 0) this.list.push(event, { kind: "hook", hook });
    else this.list.change(index, (entry) => ({ ...entry, hook }));
  }
}
