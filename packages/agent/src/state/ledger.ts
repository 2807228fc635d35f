import type { ApprovalRequest, EventData, RequestedHost, TaskEvent } from "@nightjar/protocol";

export function hostKey({ host, port, request }: Omit<RequestedHost, "private">): string {
  return request ? `${request.method} ${host}:${port}${request.path}` : `${host}:${port}`;
}

/** What a task has spent and been granted. It is folded from the whole log: no rewind takes these back. */
export class Ledger {
  steps = 0;
  /** Of the calls whose price is known. */
  usd = 0;
  runningMs = 0;
  /** The classifier's refusals: all, and those since it or a person last allowed something. */
  blocks = 0;
  blocksInARow = 0;
  readonly grantedRules: string[] = [];
  readonly grantedHosts = new Map<string, RequestedHost>();
  readonly #requests = new Map<string, ApprovalRequest>();
  #runningSince: number | null = null;
  #isTakenOver = false;

  apply(event: TaskEvent): void {
    this.#countTime(event);
    const { type, data } = event;
    if (type === "model.replied") this.steps += 1;
    if ("usage" in data) this.usd += data.usage?.usd ?? 0;
    if (type === "approval.requested") this.#requests.set(data.approvalId, data.request);
    if (type === "approval.decided" && data.decision === "allow") {
      const request = this.#requests.get(data.approvalId);
      if (request?.kind === "tool" && data.scope !== "once") this.grantedRules.push(...request.rules);
      if (request?.kind === "host")
        for (const host of request.hosts) this.grantedHosts.set(hostKey(host), host);
      if (request?.kind === "tool" || request?.kind === "host") this.blocksInARow = 0;
    }
    if (type === "classifier.decided") this.#noteClassified(data);
    if (type === "task.forked") {
      this.steps = 0;
      this.usd = 0;
      this.runningMs = 0;
      this.blocks = 0;
      this.blocksInARow = 0;
    }
  }

  #noteClassified({ decision, hosts = [] }: EventData<"classifier.decided">): void {
    if (decision === "deny") {
      this.blocks += 1;
      this.blocksInARow += 1;
    } else if (decision === "allow") {
      this.blocksInARow = 0;
      for (const host of hosts) this.grantedHosts.set(hostKey(host), host);
    }
  }

  #countTime({ type, data, at }: TaskEvent): void {
    const time = Date.parse(at);
    const status = type === "status.changed" ? data.status : null;
    // The silence before a task is queued again is an outage, not work.
    if (this.#runningSince !== null && status !== "queued" && !this.#isTakenOver)
      this.runningMs += time - this.#runningSince;
    // Nor is a person's time in a terminal.
    if (type === "terminal.started") this.#isTakenOver = true;
    if (type === "terminal.closed" || status !== null) this.#isTakenOver = false;
    const isRunning = status === null ? this.#runningSince !== null : status === "running";
    this.#runningSince = isRunning ? time : null;
  }
}
