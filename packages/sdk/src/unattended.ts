import type { Approval, DecisionRequest } from "@nightjar/protocol";

const NOBODY_THERE = "Nobody is there to answer. Go on without this if you can, and say what you left out.";

/** A note on a plan or a push tells the agent to revise it and ask again, which it would do without end. */
export function unattendedDenial({ kind }: Pick<Approval, "kind">): DecisionRequest {
  return { decision: "deny", note: kind === "plan" || kind === "push" ? undefined : NOBODY_THERE };
}
