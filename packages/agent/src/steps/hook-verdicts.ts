import type { Judgement, Policy } from "@nightjar/policy";
import type { Mode } from "@nightjar/protocol";
import type { CallState } from "../state/conversation.ts";
import type { PreparedCall } from "../tools/tool.ts";

/** Else a repo's PermissionRequest hook could answer the question that an admin's hook has for a person. */
const STRICTEST_FIRST = ["deny", "ask", "allow"] as const;

/** A hook's consent stands in for the mode's question, never for a rule's, a protected path's or a plan's. */
function isOnlyTheModes(
  policy: Policy,
  { action, questions }: PreparedCall,
  mode: Mode,
  own: Judgement,
): boolean {
  if (questions || (mode === "plan" && own.decision === "deny")) return false;
  const { decision, rule } = policy.judge(action, "acceptEdits");
  return decision === "allow" || (action.kind === "other" && decision === "ask" && !rule);
}

/** The policy's judgement of a call, with what hooks have said of it. */
export function judgeWithHooks(
  policy: Policy,
  prepared: PreparedCall,
  { hooks }: CallState,
  mode: Mode,
): Judgement {
  const own = policy.judge(prepared.action, mode);
  if (own.decision === "deny" && own.rule) return own;
  const said = [hooks.PermissionRequest, hooks.PreToolUse];
  const verdict = STRICTEST_FIRST.map((word) => said.find((each) => each?.decision === word)).find(Boolean);
  const because = (words: string, decision: Judgement["decision"]): Judgement => ({
    decision,
    reason: verdict?.reason ? `${words}: ${verdict.reason}` : `${words}.`,
    rules: [],
  });
  switch (verdict?.decision) {
    case "deny":
      return because("A hook refused this", "deny");
    case "ask":
      if (own.decision === "deny" || own.decision === "ask") return own;
      return mode === "dontAsk"
        ? because("This task runs in dontAsk mode, and a hook wants this approved", "deny")
        : because("A hook wants this approved", "ask");
    case "allow":
      return own.decision !== "allow" && isOnlyTheModes(policy, prepared, mode, own)
        ? because("A hook allowed this", "allow")
        : own;
    default:
      return own;
  }
}
