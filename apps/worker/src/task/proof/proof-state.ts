import type { Actor, Decision, EventData, TaskEvent, Verdict } from "@nightjar/protocol";

/** The turn's proof and what was decided about its push, folded from the events that no rewind has dropped. */
export class ProofState {
  started: EventData<"proof.started"> | null = null;
  /** The latest that were not handed back. */
  findings: EventData<"proof.finished"> | null = null;
  /** The checkpoint trees whose failures went back to the agent. */
  handedBack: string[] = [];
  /** The blobs of runs that are done, by key. */
  readonly records = new Map<string, string>();
  /** Who asked for what the next commit holds. */
  requesters: Actor[] = [];
  /** On the push of the commit in `findings`. */
  pushDecision: Pick<Decision, "decision" | "note" | "by"> | null = null;
  /** Files in which an update from the base has left a conflict to the agent. */
  readonly conflicts = new Set<string>();
  /** A person has chosen this attempt. */
  isChosen = false;
  /** Of the last commit that this turn pushed. */
  pushedVerdict: Verdict | null = null;
  /** As `findings`, but it outlasts a message, which can come between a push and the log's word of it. */
  latest: EventData<"proof.finished"> | null = null;
  #pushApprovalId: string | null = null;
  #isPushed = false;

  apply({ type, data }: TaskEvent): void {
    switch (type) {
      case "message.sent":
      case "update.requested":
      case "terminal.edited":
        this.requesters = [...(this.#isPushed ? [] : this.requesters), "by" in data ? data.by : data.editor];
        this.#isPushed = false;
        this.#startOver();
        break;
      case "task.rewound":
      case "task.forked":
        this.pushedVerdict = null;
        this.#startOver();
        break;
      case "turn.finished":
        this.pushedVerdict = null;
        break;
      case "update.merged":
        for (const path of data.conflicts) this.conflicts.add(path);
        break;
      case "proof.started":
        this.started = data;
        break;
      case "check.finished":
        if (data.record) this.records.set(data.record.key, data.record.blobId);
        break;
      case "proof.finished":
        if (data.handedBack) this.handedBack.push(this.started?.tree ?? "");
        else this.latest = data;
        this.findings = data.handedBack ? null : data;
        this.pushDecision = null;
        break;
      case "approval.requested":
        if (data.request.kind === "push") this.#pushApprovalId = data.approvalId;
        break;
      case "approval.decided":
        if (data.approvalId === this.#pushApprovalId) this.pushDecision = data;
        break;
      case "context.added":
        if (data.kind === "withheld") this.pushDecision = null;
        break;
      case "delivery.requested":
        this.isChosen = true;
        this.pushDecision = { decision: "allow", by: data.by };
        break;
      case "delivery.finished":
        this.#isPushed = true;
        if (data.commit)
          this.pushedVerdict = data.commit === this.latest?.commit ? this.latest.verdict : null;
        break;
    }
  }

  /** A person may have changed what the checks meet, such as a host or a secret, so no run counts any more. */
  #startOver(): void {
    this.started = null;
    this.findings = null;
    this.handedBack = [];
    this.records.clear();
    this.pushDecision = null;
    this.#pushApprovalId = null;
  }
}
