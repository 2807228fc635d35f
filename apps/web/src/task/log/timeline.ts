import {
  advance,
  type EventOf,
  initialProgress,
  type TaskEvent,
  type TaskProgress,
  withoutRewound,
} from "@nightjar/protocol";
import {
  type ApprovalView,
  type CallView,
  type Entry,
  type EntryContent,
  type EntryOf,
  requestedInWords,
  TOLD,
} from "./entries.ts";
import { optionChanges } from "./option-changes.ts";
import { placesIn } from "./places.ts";
import { canBePartOfProof } from "./proofs.ts";

/** Reasons that another entry tells of already. */
const SHOWN_ELSEWHERE = ["approval", "rewound", "delivery"];

/** Folds a task's log into what its page shows. Events of unknown types change nothing. */
export class Timeline {
  readonly events: TaskEvent[] = [];
  progress: TaskProgress | undefined;
  entries: Entry[] = [];
  /** Of the steps that still count. */
  #steps = 0;
  /** Indexes into `entries`. Some providers reuse call ids, so the latest call takes the id over. */
  readonly #stepOfCall = new Map<string, number>();
  readonly #pendingApprovals = new Map<string, number>();
  #running: number | undefined;
  /** The proof that has started and not finished. */
  #proof: { commit: string; seq: number; turn: number } | undefined;

  add(events: TaskEvent[]): void {
    this.entries = [...this.entries];
    for (const event of events) {
      this.events.push(event);
      if (event.turn !== this.#proof?.turn) this.#leaveProof();
      this.#apply(event);
      if (event.type === "task.created") this.progress = initialProgress(event);
      this.progress &&= advance(this.progress, event);
    }
  }

  #apply(event: TaskEvent): void {
    const { type, data } = event;
    switch (type) {
      case "message.sent":
        this.#push(event, { kind: "message", ...data });
        break;
      case "task.updated":
        this.#changeOptions(event);
        break;
      case "setup.started":
        this.#stopRunning();
        this.#running = this.#push(event, { kind: "setup", command: data.command, running: true });
        break;
      case "setup.finished":
        this.#change(this.#running, (entry) =>
          entry.kind === "setup" ? { ...entry, running: false, result: data } : entry,
        );
        break;
      case "check.started":
        this.#stopRunning();
        this.#running = this.#push(event, { kind: "check", ...data, running: true });
        break;
      case "check.finished":
        this.#change(this.#running, (entry) =>
          entry.kind === "check" ? { ...entry, running: false, result: data } : entry,
        );
        break;
      case "proof.started":
        this.#startProof(event);
        break;
      case "proof.finished":
        // A proof with nothing to run may log only its end.
        if (this.#proof?.commit !== data.commit) this.#startProof(event);
        this.#changeProof({ result: data });
        this.#leaveProof();
        break;
      case "model.replied":
        this.#leaveProof();
        this.#addStep(event);
        break;
      case "model.failed":
        if (data.kind !== "aborted") this.#addModelFailure(event);
        break;
      case "tool.started":
        this.#running = this.#stepOfCall.get(data.callId);
        this.#changeCall(data.callId, () => ({ running: true, allowedBy: data.allowedBy, rule: data.rule }));
        break;
      case "tool.finished":
        this.#changeCall(data.callId, () => ({ running: false, result: data }));
        break;
      case "checkpoint.saved":
        if (data.callId !== undefined) this.#changeCall(data.callId, () => ({ checkpoint: data }));
        else if (data.cause !== "baseline" && data.files.length > 0)
          this.#push(event, { kind: "note", event });
        break;
      case "classifier.decided":
        if (data.hosts || data.callId === null) this.#push(event, { kind: "note", event });
        else this.#changeCall(data.callId, () => ({ classified: data }));
        break;
      case "files.hidden":
        if (data.count > 0) this.#push(event, { kind: "note", event });
        break;
      case "network.denied":
        this.#addRefusal(event);
        break;
      case "approval.requested":
        this.#addApproval(event);
        break;
      case "approval.decided":
      case "approval.voided":
        this.#changeApproval(data.approvalId, () => ({
          outcome: type === "approval.voided" ? "void" : data,
        }));
        this.#pendingApprovals.delete(data.approvalId);
        break;
      case "delivery.finished":
        if (data.commit) this.#push(event, { kind: "delivery", ...data, commit: data.commit });
        break;
      case "delivery.failed":
        this.#addPushFailure(event);
        break;
      case "turn.finished":
        this.#change(
          this.entries.findLastIndex(({ kind, rewound }) => kind === "step" && !rewound),
          (entry) => ({ ...entry, isSummary: true }),
        );
        this.#push(event, { kind: "note", event });
        break;
      case "status.changed":
        if (data.status !== "running") this.#stopRunning();
        this.#changeProof({ running: data.status === "running" });
        if (data.reason && !SHOWN_ELSEWHERE.includes(data.reason.code)) this.#addReason(event);
        break;
      case "task.rewound":
        this.#addRewind(event);
        break;
      case "task.forked":
        this.#cut();
        this.#push(event, { kind: "note", event });
        break;
      case "base.updated":
        // Otherwise an update did it, which tells of itself.
        if (data.isOnBranch) this.#push(event, { kind: "note", event });
        break;
      case "context.added":
        if (data.kind in TOLD) this.#push(event, { kind: "note", event });
        break;
      case "notice":
      case "environment.reused":
      case "service.started":
      case "push.tried":
      case "delivery.held":
      case "delivery.requested":
      case "attempt.passedOver":
      case "pullRequest.saved":
      case "branch.moved":
      case "update.requested":
      case "update.merged":
      case "retry.requested":
      case "compaction.requested":
      case "context.compacted":
        this.#push(event, { kind: "note", event });
        break;
    }
  }

  #push({ seq, at }: TaskEvent, content: EntryContent): number {
    const proofSeq = canBePartOfProof(content) ? this.#proof?.seq : undefined;
    return this.entries.push({ ...content, seq, at, rewound: false, proofSeq }) - 1;
  }

  /** A proof that is taken up again goes on in the same entry. */
  #startProof(event: EventOf<"proof.started" | "proof.finished">): void {
    const { commit } = event.data;
    if (this.#proof?.commit === commit) return;
    this.#leaveProof();
    this.#push(event, { kind: "proof", commit, running: true, parts: [] });
    this.#proof = { commit, seq: event.seq, turn: event.turn };
  }

  #changeProof(changes: Partial<EntryOf<"proof">>): void {
    if (!this.#proof) return;
    const index = this.entries.findLastIndex(({ kind }) => kind === "proof");
    this.#change(index, (entry) => (entry.kind === "proof" ? { ...entry, ...changes } : entry));
  }

  #leaveProof(): void {
    this.#changeProof({ running: false });
    this.#proof = undefined;
  }

  #change(index: number | undefined, change: (entry: Entry) => Entry): void {
    const entry = this.entries[index ?? -1];
    if (index !== undefined && entry) this.entries[index] = change(entry);
  }

  #changeCalls(index: number | undefined, change: (view: CallView) => CallView): void {
    this.#change(index, (entry) =>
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
    this.#change(index, (entry) =>
      entry.kind === "approval" ? { ...entry, approval: change(entry.approval) } : entry,
    );
    this.#changeCalls(index, (view) => ({ ...view, approvals: view.approvals.map(change) }));
  }

  #stopRunning(): void {
    this.#change(this.#running, (entry) => ("running" in entry ? { ...entry, running: false } : entry));
    this.#changeCalls(this.#running, (view) => ({ ...view, running: false }));
    this.#running = undefined;
  }

  #addStep(event: EventOf<"model.replied">): void {
    const calls = event.data.blocks
      .filter((block) => block.type === "toolCall")
      .map((call) => ({ call, running: false, approvals: [] }));
    this.#steps += 1;
    const index = this.#push(event, {
      kind: "step",
      number: this.#steps,
      reply: event.data,
      calls,
      isSummary: false,
    });
    for (const { call } of calls) this.#stepOfCall.set(call.callId, index);
  }

  #addModelFailure(event: EventOf<"model.failed">): void {
    const last = this.entries.at(-1);
    if (last?.kind !== "modelFailures")
      this.#push(event, { kind: "modelFailures", count: 1, last: event.data });
    else this.entries.splice(-1, 1, { ...last, count: last.count + 1, last: event.data });
  }

  #addPushFailure(event: EventOf<"delivery.failed">): void {
    const last = this.entries.at(-1);
    if (last?.kind === "pushFailures")
      this.entries.splice(-1, 1, { ...last, count: last.count + 1, last: event.data });
    else this.#push(event, { kind: "pushFailures", count: 1, last: event.data });
  }

  /** A wait that comes round again takes the place of the one before. */
  #addReason(event: EventOf<"status.changed">): void {
    const last = this.entries.at(-1);
    const before =
      last?.kind === "note" && last.event.type === "status.changed" ? last.event.data : undefined;
    if (before?.resumeAt && before.reason?.code === event.data.reason?.code) this.entries.pop();
    this.#push(event, { kind: "note", event });
  }

  #addRewind(event: EventOf<"task.rewound">): void {
    this.#cut();
    const { by, irreversible } = event.data;
    const place = placesIn(this.entries).at(-1)?.name ?? "its start";
    this.#push(event, { kind: "rewind", by: by.name, place, irreversible });
  }

  #addRefusal(event: EventOf<"network.denied">): void {
    const last = this.entries.at(-1);
    const refused = new Map(last?.kind === "refusals" ? last.refused : []).set(
      requestedInWords(event.data),
      event.data,
    );
    if (last?.kind === "refusals") this.entries.splice(-1, 1, { ...last, refused });
    else this.#push(event, { kind: "refusals", refused });
  }

  /** A call's approval is shown with the call. Hosts are asked for after the command that needed them. */
  #addApproval(event: EventOf<"approval.requested">): void {
    const { approvalId: id, request, deadline } = event.data;
    const approval: ApprovalView = { id, request, deadline, requestedAt: event.at, outcome: "pending" };
    const step =
      request.kind === "host" || request.kind === "push" ? undefined : this.#stepOfCall.get(request.callId);
    this.#pendingApprovals.set(id, step ?? this.#push(event, { kind: "approval", approval }));
    if (step !== undefined)
      this.#changeCall(request.callId ?? "", ({ approvals }) => ({ approvals: [...approvals, approval] }));
  }

  #changeOptions(event: EventOf<"task.updated">): void {
    const changes = this.progress ? optionChanges(this.progress, event.data) : [];
    if (changes.length > 0) this.#push(event, { kind: "options", by: event.data.by.name, changes });
    const timeoutMs = event.data.approvalTimeoutMinutes * 60_000;
    for (const id of this.#pendingApprovals.keys()) {
      this.#changeApproval(id, ({ requestedAt }) => ({
        deadline: new Date(Date.parse(requestedAt) + timeoutMs).toISOString(),
      }));
    }
  }

  /** A fork's copy of the log can end in the middle of things, which then belong to its source. */
  #cut(): void {
    this.#stopRunning();
    for (const id of this.#pendingApprovals.keys()) this.#changeApproval(id, () => ({ outcome: "void" }));
    this.#pendingApprovals.clear();
    const counting = new Set(withoutRewound(this.events).map(({ seq }) => seq));
    this.entries = this.entries.map((entry) =>
      entry.rewound === counting.has(entry.seq) ? { ...entry, rewound: !entry.rewound } : entry,
    );
    this.#steps = this.entries.filter(({ kind, rewound }) => kind === "step" && !rewound).length;
  }
}
