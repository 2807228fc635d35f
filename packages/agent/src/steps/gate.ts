import type { ApprovalRequest, NewEvent } from "@nightjar/protocol";
import type { Destination } from "@nightjar/sandbox/contract";
import { v7 as newId } from "uuid";
import type { AgentState } from "../state/agent-state.ts";
import type { CallResult, CallState } from "../state/conversation.ts";
import { hostKey } from "../state/ledger.ts";
import type { Network, Surroundings } from "../surroundings.ts";
import type { PreparedCall } from "../tools/tool.ts";
import { refusalBy } from "../wording.ts";

export type Verdict =
  | { kind: "run"; allowedBy: string }
  | { kind: "ask"; request: ApprovalRequest }
  | { kind: "refuse"; result: CallResult };

function deny(text: string): Verdict {
  return { kind: "refuse", result: { outcome: "denied", text } };
}

export function approvalEvent(request: ApprovalRequest, { options }: AgentState): NewEvent {
  const deadline = new Date(Date.now() + options.approvalTimeoutMinutes * 60_000).toISOString();
  return { type: "approval.requested", data: { approvalId: newId(), request, deadline } };
}

/** One request for all the hosts that a person could still allow. Null when there are none. */
export async function hostsRequest(
  { network, state }: { network: Network; state: AgentState },
  destinations: Destination[],
  need: { callId: string | null; neededBy: string },
): Promise<ApprovalRequest | null> {
  const askable = destinations.filter((destination) => !state.refusedHosts.has(hostKey(destination)));
  if (askable.length === 0 || state.options.mode === "dontAsk") return null;
  return { kind: "host", ...need, hosts: await network.describe(askable) };
}

async function askFor(
  prepared: PreparedCall,
  { call }: CallState,
  reason: string,
  rules: string[],
): Promise<Verdict> {
  const preview = await prepared.preview();
  if ("isError" in preview) return { kind: "refuse", result: { outcome: "error", text: preview.text } };
  const { callId, name: tool, input } = call;
  return { kind: "ask", request: { kind: "tool", callId, tool, input, preview, reason, rules } };
}

/** Judges a call. It is judged again after an approval, so a deny rule added meanwhile still holds. */
export async function judgeCall(
  around: Surroundings,
  prepared: PreparedCall,
  callState: CallState,
): Promise<Verdict> {
  const { policy, network, log } = around;
  const { action, questions } = prepared;
  const { call, decisions } = callState;
  const mode = policy.modeInForce(log.state.options.mode);

  const { decision, reason, rules } = policy.judge(action, mode);
  if (decision === "deny") return deny(reason);
  const refusal = Object.values(decisions).find(({ decision }) => decision === "deny");
  if (refusal) return deny(refusalBy(refusal));

  if (questions && !decisions.question)
    return { kind: "ask", request: { kind: "question", callId: call.callId, questions } };
  if (decision !== "allow" && !decisions.tool) return askFor(prepared, callState, reason, rules);
  if (action.kind === "fetch" && !decisions.host && network.needsApproval(action)) {
    const preview = await prepared.preview();
    const need = { callId: call.callId, neededBy: "text" in preview ? preview.text : call.input };
    const request = await hostsRequest({ network, state: log.state }, [action], need);
    if (request) return { kind: "ask", request };
  }
  return { kind: "run", allowedBy: decisions.tool ? `Approved by ${decisions.tool.by.name}.` : reason };
}
