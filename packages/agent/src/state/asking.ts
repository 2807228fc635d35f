import type { ApprovalRequest, Decision, EventData, HostRequest, Mode, TaskEvent } from "@nightjar/protocol";
import { classifiedHosts, hostsVerdict } from "../wording.ts";
import type { Conversation } from "./conversation.ts";
import { hostKey } from "./ledger.ts";

export interface PendingApproval {
  id: string;
  request: ApprovalRequest;
  /** The mode has changed since it was asked, so the call has to be judged again. */
  outdated: boolean;
}

function isOutdatedBy(mode: Mode, { kind }: ApprovalRequest): boolean {
  if (kind === "push") return false;
  return kind === "tool" || kind === "plan" || mode === "dontAsk" || (kind === "host" && mode === "auto");
}

/** What one agent has to ask a person or the classifier, and what they answered. */
export class Asking {
  pending: PendingApproval | null = null;
  /** Hosts that a finished command was refused, which nobody has been asked for yet. */
  wantedHosts: HostRequest | null = null;
  /** Hosts that a person has refused in this turn, which are not asked for again. */
  readonly refusedHosts = new Set<string>();
  readonly #conversation: Conversation;

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  noteMode(newMode: Mode): void {
    if (this.pending) this.pending.outdated ||= isOutdatedBy(newMode, this.pending.request);
  }

  /** The commit that it asks about will not be the turn's last. */
  outdatePush(): void {
    if (this.pending?.request.kind === "push") this.pending.outdated = true;
  }

  apply({ type, data, seq }: TaskEvent): void {
    switch (type) {
      case "classifier.decided":
        this.#noteClassified(data, seq);
        break;
      case "approval.requested":
        this.wantedHosts = null;
        this.pending = { id: data.approvalId, request: data.request, outdated: false };
        break;
      case "approval.decided":
        if (this.pending?.id !== data.approvalId) break;
        this.#decide(this.pending.request, data, seq);
        this.pending = null;
        break;
      case "approval.voided": {
        if (this.pending?.id !== data.approvalId) break;
        const { request } = this.pending;
        // A call that has finished is not judged again, so its hosts have to come up by themselves.
        if (request.kind === "host" && this.#conversation.call(request.callId)?.result)
          this.wantedHosts = request;
        this.pending = null;
        break;
      }
    }
  }

  #noteClassified(classified: EventData<"classifier.decided">, seq: number): void {
    const { callId, hosts, decision } = classified;
    const state = this.#conversation.call(callId);
    if (state) state.classified[hosts ? "host" : "tool"] = classified;
    this.wantedHosts = null;
    if (hosts && state?.result && decision !== "ask")
      this.#conversation.entries.push({ kind: "service", seq, text: classifiedHosts(hosts, classified) });
  }

  #decide(request: ApprovalRequest, decision: Decision, seq: number): void {
    if (request.kind === "push") return;
    const state = this.#conversation.call(request.callId);
    if (state) state.decisions[request.kind] = decision;
    if (request.kind !== "host") return;
    if (decision.decision === "deny") for (const host of request.hosts) this.refusedHosts.add(hostKey(host));
    if (state?.result)
      this.#conversation.entries.push({ kind: "service", seq, text: hostsVerdict(request, decision) });
  }
}
