import type { Duplex } from "node:stream";
import { type AgentLog, hostKey, type Network } from "@nightjar/agent";
import type { Policy } from "@nightjar/policy";
import type { NewEvent, RequestedHost } from "@nightjar/protocol";
import {
  createEgress,
  type Destination,
  type Egress,
  type EgressDecision,
  type HostRuling,
  resolvesToPrivate,
} from "@nightjar/sandbox";
import type { RunContext } from "./context.ts";
import { fenceConnection } from "./fenced-connection.ts";

/** Labelling a host means looking it up, which is itself a little data sent out, so there are few per approval. */
const HOSTS_PER_APPROVAL = 20;
/** Per lease. Past the first, only a new host or outcome is logged; past the second, only allowed ones. */
const EVERY_DECISION_LIMIT = 1000;
const REFUSED_HOST_LIMIT = 2000;

/** Rules on a task's connections, and logs each decision. */
export class TaskNetwork implements Network {
  policy: Policy;
  readonly #log: AgentLog;
  readonly #egress: Egress;
  readonly #confirmHeld: () => Promise<void>;
  readonly #refusals = new Map<string, Destination>();
  readonly #logged = new Set<string>();
  #decisions = 0;
  #unwritten: NewEvent[] = [];
  #writing: Promise<void> = Promise.resolve();

  constructor({ journal, confirmHeld }: RunContext, policy: Policy) {
    this.#log = journal;
    this.#confirmHeld = confirmHeld;
    this.policy = policy;
    this.#egress = createEgress({
      rule: (destination) => this.#rule(destination),
      onDecision: (decision) => this.#record(decision),
    });
  }

  async connect(destination: Destination, signal?: AbortSignal): Promise<Duplex> {
    await this.#confirmHeld();
    return fenceConnection(await this.#egress.connect(destination, signal), this.#confirmHeld);
  }

  needsApproval(destination: Destination): boolean {
    const { decision } = this.policy.judgeHost(destination.host, destination.port);
    return decision === "unlisted" && !this.#log.ledger.grantedHosts.has(hostKey(destination));
  }

  takeRefusals(): Destination[] {
    const refusals = [...this.#refusals.values()];
    this.#refusals.clear();
    return refusals;
  }

  describe(destinations: Destination[]): Promise<RequestedHost[]> {
    return Promise.all(
      destinations.map(async ({ host, port }) => ({ host, port, private: await resolvesToPrivate(host) })),
    );
  }

  /** Resolves once every decision so far is in the log. */
  flush(): Promise<void> {
    return this.#writing;
  }

  #rule(destination: Destination): HostRuling {
    const { decision, allowPrivate, reason } = this.policy.judgeHost(destination.host, destination.port);
    const grant = decision !== "deny" && this.#log.ledger.grantedHosts.get(hostKey(destination));
    if (grant)
      return {
        allowed: true,
        allowPrivate: allowPrivate || grant.private,
        reason: "Approved for this task.",
      };
    return decision === "allow" ? { allowed: true, allowPrivate, reason } : { allowed: false, reason };
  }

  #record({ host, port, outcome, reason }: EgressDecision): void {
    const key = hostKey({ host, port });
    const couldBeApproved =
      outcome === "private" || (outcome === "refused" && this.needsApproval({ host, port }));
    if (couldBeApproved && this.#refusals.size < HOSTS_PER_APPROVAL) this.#refusals.set(key, { host, port });

    this.#decisions += 1;
    const isNews =
      !this.#logged.has(`${outcome} ${key}`) &&
      (outcome === "allowed" || this.#logged.size < REFUSED_HOST_LIMIT);
    if (this.#decisions === EVERY_DECISION_LIMIT + 1) {
      const message = `After ${EVERY_DECISION_LIMIT} connections, only the first decision on each host is logged.`;
      this.#write({ type: "notice", data: { level: "info", message } });
    }
    if (this.#decisions > EVERY_DECISION_LIMIT && !isNews) return;
    this.#logged.add(`${outcome} ${key}`);
    this.#write({
      type: outcome === "allowed" ? "network.allowed" : "network.denied",
      data: { host, port, reason },
    });
  }

  #write(event: NewEvent): void {
    if (this.#unwritten.push(event) > 1) return;
    // A lost lease shows at the run's own next append.
    this.#writing = this.#writing.then(() => this.#log.append(this.#unwritten.splice(0))).catch(() => {});
  }
}
