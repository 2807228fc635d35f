import { approvalEvent, type Pause } from "@nightjar/agent";
import type { Findings, Hold } from "@nightjar/protocol";
import type { RunContext } from "../context.ts";
import { finishTurn } from "../verdict.ts";
import { CalledOff } from "./called-off.ts";

function held({ commit, verdict }: Findings, hold: Hold, summary: string): Pause {
  return [{ type: "delivery.held", data: { commit, hold } }, ...finishTurn(summary, verdict)];
}

/** Rejects with `CalledOff` unless the proved commit may be pushed now. */
export async function requireLeave(
  { journal, repo, task }: RunContext,
  findings: Findings,
  summary: string,
): Promise<void> {
  const { isChosen, pushDecision } = journal.proof;
  // A rewind can drop the choice, but not the branch that it made.
  if (task.bestOfId && !isChosen && !journal.work.previousDelivery?.commit)
    throw new CalledOff(held(findings, "attempt", summary));
  if (pushDecision?.decision === "deny") {
    const { note, by } = pushDecision;
    if (!note?.trim()) throw new CalledOff(held(findings, "denied", summary));
    const text = `Nothing was pushed, since ${by.name} did not approve it and said: ${note}\n\nAct on that, then sum up the whole turn.`;
    await journal.append([{ type: "context.added", data: { kind: "withheld", text } }]);
    throw new CalledOff();
  }
  if (pushDecision || !repo.pushNeedsApproval) return;
  const { commit, verdict, headline } = findings;
  const request = { kind: "push", callId: null, branch: task.branch, commit, verdict, headline } as const;
  await journal.append([approvalEvent(request, journal.state)]);
  throw new CalledOff();
}
