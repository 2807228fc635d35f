import type { Judgement } from "@nightjar/policy";
import type { ApprovalRequest, EventData, Mode, NewEvent } from "@nightjar/protocol";
import type { Destination } from "@nightjar/sandbox/contract";
import type { HookOccasion } from "../add-on.ts";
import { classify } from "../classifier/classify.ts";
import { withoutProse } from "../classifier/question.ts";
import type { Pause } from "../pause.ts";
import type { CallResult, CallState } from "../state/conversation.ts";
import type { Surroundings } from "../surroundings.ts";
import type { PreparedCall } from "../tools/tool.ts";
import { blockedBy, handedOver, refusalBy } from "../wording.ts";
import { approvalEvent, hostsRequest, seekHosts } from "./approvals.ts";
import { callFor, factsOf } from "./calls.ts";
import { judgeWithHooks } from "./hook-verdicts.ts";
import { consult } from "./hooks.ts";
import { PLAN_WORDS, planRefusal } from "./plan-mode.ts";

type Grounds = Pick<EventData<"tool.started">, "allowedBy" | "rule">;

export type Verdict =
  | { kind: "run"; grounds: Grounds }
  | { kind: "refuse"; result: CallResult & Pick<Grounds, "rule"> }
  /** A request to a person, or the classifier's word. Afterwards the call is judged again, as after hooks. */
  | { kind: "log"; events: NewEvent[] }
  | { kind: "pause"; pause: Pause };

interface Case {
  around: Surroundings;
  prepared: PreparedCall;
  state: CallState;
  mode: Mode;
}

function deny(text: string, rule?: Grounds["rule"]): Verdict {
  return { kind: "refuse", result: { outcome: "denied", text, rule } };
}

function fail(text: string): Verdict {
  return { kind: "refuse", result: { outcome: "error", text } };
}

function ask({ log }: Surroundings, request: ApprovalRequest): Verdict {
  return { kind: "log", events: [approvalEvent(request, log.state)] };
}

async function outOfMoney({ heldBack }: Surroundings): Promise<Verdict | null> {
  const pause = await heldBack();
  return pause && { kind: "pause", pause };
}

/** Null when hooks have had their say, or have none. */
async function hear({ around, state }: Case, occasion: HookOccasion): Promise<Verdict | null> {
  const said = state.hooks[occasion.point] ? null : await consult(around, occasion);
  return said && (said.pause ? { kind: "pause", pause: said.pause } : { kind: "log", events: [] });
}

/** No rule stands in for the approval of a plan. */
function judgePlan({ around, state, mode }: Case, plan: string): Verdict {
  const decision = state.decisions.plan;
  if (!decision) {
    if (mode !== "plan") return fail(PLAN_WORDS.notPlanning);
    if (around.log.state.planning.wentUnanswered) return deny(PLAN_WORDS.unanswered);
    return ask(around, { kind: "plan", callId: state.call.callId, plan });
  }
  if (decision.decision === "deny") return deny(planRefusal(decision));
  if (mode === "plan") return fail(PLAN_WORDS.planningAgain);
  return { kind: "run", grounds: { allowedBy: `Approved by ${decision.by.name}.` } };
}

/** For a call that needs someone's consent: the classifier's, where the policy says so, or else a person's. */
async function seekConsent(asked: Case, judgement: Judgement): Promise<Verdict> {
  const { around, prepared, state } = asked;
  const { decision, reason, rule, rules } = judgement;
  const call = callFor(state);
  const { callId, name: tool, input } = call;
  const { tool: approval } = state.decisions;
  if (approval) return { kind: "run", grounds: { allowedBy: `Approved by ${approval.by.name}.`, rule } };
  const answer = decision === "classify" ? state.classified.tool : undefined;
  if (answer?.decision === "deny") return deny(blockedBy(answer));
  if (answer?.decision === "allow")
    return { kind: "run", grounds: { allowedBy: `The classifier allowed this: ${answer.reason}` } };

  const preview = await prepared.preview();
  if ("isError" in preview) return fail(preview.text);
  const askPerson = async (...reasons: string[]): Promise<Verdict> =>
    (await hear(asked, {
      point: "PermissionRequest",
      call: factsOf(call, prepared),
      suggestedRules: rules,
    })) ??
    ask(around, { kind: "tool", callId, tool, input, preview, reason: reasons.join(" "), rule, rules });
  if (decision !== "classify") return askPerson(reason);
  if (answer) return askPerson(reason, handedOver(answer));
  const limited = await outOfMoney(around);
  if (limited) return limited;

  const { action } = prepared;
  // The input and not the preview, since a diff holds the file's own lines.
  const subject = {
    ...{ tool, input: withoutProse(tool, action.input), cwd: around.log.state.cwd, whyJudged: reason },
    resolvesTo: "realPath" in action ? action.realPath : undefined,
  };
  const outcome = await classify(around, subject, { callId });
  return outcome.kind === "unasked"
    ? askPerson(reason, outcome.reason)
    : { kind: "log", events: outcome.events };
}

/** Null when the fetch may start. The egress still refuses a host that nobody has allowed. */
async function judgeHostOf(
  { around, prepared, state, mode }: Case,
  destination: Destination,
): Promise<Verdict | null> {
  const { network } = around;
  const { call, decisions, classified } = state;
  if (decisions.host || !network.needsApproval(destination)) return null;
  if (classified.host?.decision === "deny") return deny(blockedBy(classified.host));
  const preview = await prepared.preview();
  const need = { callId: call.callId, neededBy: "text" in preview ? preview.text : call.input };
  const request = await hostsRequest(around, [destination], need);
  if (!request) return null;
  if (classified.host) return ask(around, { ...request, reason: handedOver(classified.host) });
  const limited = mode === "auto" ? await outOfMoney(around) : null;
  return limited ?? { kind: "log", events: await seekHosts(around, request) };
}

/** Judges a call. It is judged again after an approval, so a deny rule added meanwhile still holds. */
export async function judgeCall(
  around: Surroundings,
  prepared: PreparedCall,
  state: CallState,
): Promise<Verdict> {
  const { policy, log } = around;
  const { action, questions, plan } = prepared;
  const { call, decisions } = state;
  const mode = policy.modeInForce(log.state.options.mode);
  const asked: Case = { around, prepared, state, mode };

  const judgement = judgeWithHooks(policy, prepared, state, mode);
  const { decision, reason, rule } = judgement;
  if (decision === "deny" && rule) return deny(reason, rule);
  // A person's approval binds to the input that they saw, so no hook may rewrite it afterwards.
  const isFresh = Object.keys(decisions).length === 0;
  const heard =
    isFresh && (await hear(asked, { point: "PreToolUse", call: factsOf(callFor(state), prepared) }));
  if (heard) return heard;
  if (decision === "deny") return deny(reason, rule);
  if (plan !== undefined) return judgePlan(asked, plan);
  const refusal = Object.values(decisions).find(({ decision }) => decision === "deny");
  if (refusal) return deny(refusalBy(refusal), decision === "allow" ? undefined : rule);

  if (questions && !decisions.question)
    return ask(around, { kind: "question", callId: call.callId, questions });
  const verdict: Verdict =
    decision === "allow" && !decisions.tool
      ? { kind: "run", grounds: { allowedBy: reason, rule } }
      : await seekConsent(asked, judgement);
  const destination = action.kind === "fetch" ? action : prepared.destination;
  if (verdict.kind !== "run" || !destination) return verdict;
  return (await judgeHostOf(asked, destination)) ?? verdict;
}
