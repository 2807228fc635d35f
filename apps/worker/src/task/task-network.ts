import type { Duplex } from "node:stream";
import { hostKey, type Network, type RefusalWatch } from "@nightjar/agent";
import type { Policy } from "@nightjar/policy";
import type { NewEvent, RequestedHost } from "@nightjar/protocol";
import {
  type AttachedSecret,
  createEgress,
  type Destination,
  type Egress,
  type EgressDecision,
  type HostRuling,
  type RequestRuling,
  resolvesToPrivate,
} from "@nightjar/sandbox";
import type { RunContext } from "./context.ts";
import { fenceConnection } from "./fenced-connection.ts";
import { RefusalList } from "./refusal-list.ts";
import { policyOf } from "./task-policy.ts";
import { TrafficMeter } from "./traffic-meter.ts";

/** Per lease. Past the first, only a new host or outcome is logged; past the second, only allowed ones. */
const EVERY_DECISION_LIMIT = 1000;
const REFUSED_HOST_LIMIT = 2000;
/** A wildcard has no end of hosts either. */
const ALLOWED_HOST_LIMIT = 10_000;
const APPROVED = "Approved for this task.";

/** Rules on a task's connections, and logs each decision. */
export class TaskNetwork implements Network {
  policy: Policy;
  readonly #run: RunContext;
  readonly #egress: Egress;
  readonly #traffic = new TrafficMeter((hosts) => this.#write({ type: "network.traffic", data: { hosts } }));
  /** For setup and checks, which run alone. */
  readonly #refusals = new RefusalList();
  readonly #watched = new Set([this.#refusals]);
  readonly #logged = new Set<string>();
  #decisions = 0;
  #unwritten: NewEvent[] = [];
  #writing: Promise<void> = Promise.resolve();

  constructor(run: RunContext, policy: Policy) {
    this.#run = run;
    this.policy = policy;
    this.#egress = createEgress({
      ...run.route,
      rule: (destination) => this.#rule(destination),
      onDecision: (decision) => this.#record(decision),
      onTraffic: (destination, direction, bytes) => this.#traffic.add(destination, direction, bytes),
      secrets: {
        attachedTo: (destination) => this.#secretsFor(destination),
        rule: (destination) => this.#ruleOnRequest(destination),
      },
    });
  }

  async connect(destination: Destination, signal?: AbortSignal): Promise<Duplex> {
    const { confirmHeld } = this.#run;
    await confirmHeld();
    // A rule that an admin has just saved holds for a command that is already running.
    this.policy = await policyOf(this.#run);
    return fenceConnection(await this.#egress.connect(destination, signal), confirmHeld);
  }

  needsApproval({ host, port, request }: Destination): boolean {
    const { decision } = request
      ? this.policy.judgeRequest(host, port, request)
      : this.policy.judgeHost(host, port);
    return decision === "unlisted" && !this.#grantFor({ host, port, request });
  }

  watch(): RefusalWatch {
    const list = new RefusalList();
    this.#watched.add(list);
    return {
      seen: () => ({ refused: list.takeRefused(), blocked: list.takeBlocked() }),
      [Symbol.dispose]: () => this.#watched.delete(list),
    };
  }

  /** The destinations refused for want of an approval since this was last called. */
  takeRefusals(): Destination[] {
    return this.#refusals.takeRefused();
  }

  /** What was refused beyond approval since this was last called, each with its reason. */
  takeBlocked(): string[] {
    return this.#refusals.takeBlocked();
  }

  /** As `takeBlocked`, without the reasons. */
  takeBlockedHosts(): string[] {
    return this.#refusals.takeBlockedHosts();
  }

  describe(destinations: Destination[]): Promise<RequestedHost[]> {
    return Promise.all(
      destinations.map(async ({ host, port, request }) =>
        // The host of a request is allowed already, so no admin is needed.
        request
          ? { host, port, private: false, request }
          : { host, port, private: await resolvesToPrivate({ host, port }, this.#run.route) },
      ),
    );
  }

  /** Resolves once every decision and byte count so far is in the log. */
  flush(): Promise<void> {
    this.#traffic.report();
    return this.#writing;
  }

  #grantFor(destination: Destination): RequestedHost | undefined {
    return this.#run.journal.ledger.grantedHosts.get(hostKey(destination));
  }

  #rule(destination: Destination): HostRuling {
    const { decision, allowPrivate, reason, rule } = this.policy.judgeHost(
      destination.host,
      destination.port,
    );
    const grant = decision !== "deny" && this.#grantFor(destination);
    if (grant) return { allowed: true, allowPrivate: allowPrivate || grant.private, reason: APPROVED };
    return decision === "allow"
      ? { allowed: true, allowPrivate, reason, rule }
      : { allowed: false, reason, rule };
  }

  #ruleOnRequest(destination: Required<Destination>): RequestRuling {
    const ruling = this.policy.judgeRequest(destination.host, destination.port, destination.request);
    const isGranted = ruling.decision === "unlisted" && this.#grantFor(destination);
    return isGranted ? { decision: "allow", reason: APPROVED } : ruling;
  }

  #secretsFor({ host, port }: Destination): AttachedSecret[] {
    return this.#run.secrets.flatMap(({ name, kind, value, attachment }) =>
      kind === "proxy" && attachment?.host === host && attachment.port === port
        ? [{ ...attachment, name, value }]
        : [],
    );
  }

  #remember({ host, port, request, outcome, reason }: EgressDecision): void {
    const destination = { host, port, ...(request && { request }) };
    const isAskable = outcome === "private" || (outcome === "refused" && this.needsApproval(destination));
    for (const list of this.#watched) {
      if (isAskable) list.addRefused(destination);
      else list.addBlocked(destination, reason);
    }
  }

  #record(decision: EgressDecision): void {
    const { outcome, ...data } = decision;
    if (outcome !== "allowed") this.#remember(decision);

    // Without the path, of which there is no end.
    const key = `${data.request?.method ?? ""} ${data.host}:${data.port}`;
    this.#decisions += 1;
    const isNews =
      !this.#logged.has(`${outcome} ${key}`) &&
      this.#logged.size < (outcome === "allowed" ? ALLOWED_HOST_LIMIT : REFUSED_HOST_LIMIT);
    if (this.#decisions === EVERY_DECISION_LIMIT + 1) {
      const message = `After ${EVERY_DECISION_LIMIT} connections, only the first decision on each host is logged.`;
      this.#write({ type: "notice", data: { level: "info", message } });
    }
    if (this.#decisions > EVERY_DECISION_LIMIT && !isNews) return;
    this.#logged.add(`${outcome} ${key}`);
    this.#write({ type: outcome === "allowed" ? "network.allowed" : "network.denied", data });
  }

  #write(event: NewEvent): void {
    if (this.#unwritten.push(event) > 1) return;
    // A lost lease shows at the run's own next append.
    this.#writing = this.#writing
      .then(() => this.#run.journal.append(this.#unwritten.splice(0)))
      .catch(() => {});
  }
}
