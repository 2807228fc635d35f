import type { AgentState } from "../state/agent-state.ts";
import type { CallState } from "../state/conversation.ts";
import { callFor } from "../steps/calls.ts";
import { afterEarlierCall, finished, textForModel } from "../steps/results.ts";
import type { Surroundings } from "../surroundings.ts";
import { mergeReport } from "./wording.ts";

/** Finishes the call whose subagent has ended. The summary and the merge of its worktree become durable together. */
export async function collectSubagent(
  around: Surroundings,
  state: CallState,
  child: AgentState,
): Promise<void> {
  const { log } = around;
  const { agentId, worktreeId, ending } = child;
  if (!ending) throw new Error("Only a subagent that has ended can be collected.");
  const call = callFor(state);
  const { durationMs } = ending;
  const outcome = ending.ok ? "ok" : "error";
  const result = { isError: !ending.ok, text: ending.summary || "The subagent ended without a summary." };
  const after = await afterEarlierCall(around, call, { result, outcome, durationMs });

  await around.inTurn(async () => {
    const merged = worktreeId === agentId ? await around.mergeWorktree(child, call.callId) : null;
    const text = textForModel(around, after.text, [...(merged ? mergeReport(merged) : []), ...after.remarks]);
    const details = { kind: "subagent", agentId, conflicts: merged?.conflicts ?? [] } as const;
    const events = [...after.events, finished(call, { outcome, text, details, durationMs })];
    await log.append([...events, ...(merged?.events ?? [])], merged?.blobs);
    await merged?.takeEffect();
  });
}
