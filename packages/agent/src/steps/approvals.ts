import type { Policy } from "@nightjar/policy";
import type { ApprovalRequest, HostRequest, NewEvent, RequestedHost } from "@nightjar/protocol";
import type { Destination } from "@nightjar/sandbox/contract";
import { v7 as newId } from "uuid";
import { type Classifying, classify } from "../classifier/classify.ts";
import type { AgentState } from "../state/agent-state.ts";
import { hostKey } from "../state/ledger.ts";
import type { AgentLog, Network } from "../surroundings.ts";
import { handedOver, SECRET_IN_ADDRESS } from "../wording.ts";

/** An approval is also read away from the timeline, where nothing else would show who asks. */
function signed(request: ApprovalRequest, { job }: AgentState): ApprovalRequest {
  if (!job || (request.kind !== "tool" && request.kind !== "host")) return request;
  return { ...request, reason: `Asked by the subagent ${job.type}. ${request.reason ?? ""}`.trim() };
}

export function approvalEvent(asked: ApprovalRequest, state: AgentState): NewEvent {
  const { options } = state;
  const request = signed(asked, state);
  const deadline = new Date(Date.now() + options.approvalTimeoutMinutes * 60_000).toISOString();
  return { type: "approval.requested", data: { approvalId: newId(), request, deadline } };
}

/** The log could name such a host only masked, which no approval would match, and looking it up would send the secret out. */
function holdsSecret(log: AgentLog, destination: Destination): boolean {
  return log.mask(hostKey(destination)) !== hostKey(destination);
}

/** One request for all the hosts that a person could still allow. Null when there are none. */
export async function hostsRequest(
  { network, log }: { network: Network; log: AgentLog },
  destinations: Destination[],
  need: { callId: string | null; neededBy: string },
): Promise<HostRequest | null> {
  const { state } = log;
  const askable = destinations.filter(
    (destination) => !state.asking.refusedHosts.has(hostKey(destination)) && !holdsSecret(log, destination),
  );
  if (askable.length === 0 || state.options.mode === "dontAsk") return null;
  return { kind: "host", ...need, hosts: await network.describe(askable) };
}

/** Says why some of what was refused is in no request. */
export function unaskableNotes(log: AgentLog, refused: Destination[]): string[] {
  return refused.some((destination) => holdsSecret(log, destination)) ? [SECRET_IN_ADDRESS] : [];
}

/** Why the classifier may not decide on a host. Null when it may. */
function onlyForPeople(requested: RequestedHost, policy: Policy): string | null {
  const { host, port } = requested;
  if (requested.request) return "Only a person can allow a request that carries a secret.";
  if (requested.private) return `Only an admin can allow ${host}, which has a private address.`;
  // A command could otherwise get from the classifier what a rule keeps WebFetch from having unasked.
  const fetching = policy.judge({ kind: "fetch", tool: "WebFetch", host, port }, "auto");
  return fetching.decision === "ask" ? fetching.reason : null;
}

/** The events that put a request for hosts to whoever decides it: in `auto` the classifier, else a person. */
export async function seekHosts(
  around: Classifying & { policy: Policy },
  request: HostRequest,
): Promise<NewEvent[]> {
  const { log, policy } = around;
  const { callId, hosts, neededBy } = request;
  const ask = (reason?: string): NewEvent[] =>
    // The mode can have changed while the classifier was thinking.
    log.state.options.mode === "dontAsk" ? [] : [approvalEvent({ ...request, reason }, log.state)];
  if (policy.modeInForce(log.state.options.mode) !== "auto") return ask();
  const [reserved] = hosts.flatMap((host) => onlyForPeople(host, policy) ?? []);
  if (reserved) return ask(reserved);

  const outcome = await classify(around, { hosts: hosts.map(hostKey), neededBy }, { callId, hosts });
  if (outcome.kind === "unasked") return ask(outcome.reason);
  if (outcome.kind === "stopped") return outcome.events;
  const { answer, events } = outcome;
  // The agent can go on without a host. Setup cannot, so a block there would only fail the task.
  const isSettled = answer.decision === "allow" || (answer.decision === "deny" && callId !== null);
  return isSettled ? events : [...events, ...ask(handedOver(answer))];
}
