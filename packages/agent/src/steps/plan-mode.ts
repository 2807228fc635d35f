import type { Decision, NewEvent } from "@nightjar/protocol";
import type { AgentState } from "../state/agent-state.ts";

const PLANNING =
  "The task is in plan mode. Read and search, but change nothing: edits, and commands that could change something, are refused.";

export const PLAN_WORDS = {
  entered: `${PLANNING} When you know what to do, call ExitPlanMode with your plan. If you were only asked a question, just answer it.`,
  enteredWithoutTool: `${PLANNING} End your turn with your plan.`,
  enteredAsSubagent: PLANNING,
  left: "The task is no longer in plan mode. You may change files and run commands.",
  nudge:
    "You are in plan mode, and nobody can approve a plan that is only in a reply. If the task needs changes, " +
    "call ExitPlanMode with the whole plan. If it needs none, give your whole answer again, and the turn ends.",
  notPlanning: "The task is not in plan mode, so there is no plan to approve. Go on with the work.",
  planningAgain:
    "The plan was approved, but the task has been put back in plan mode. Ask again when you are ready.",
  unanswered:
    "Nobody answered before the deadline, so the task stays in plan mode. End your turn with the plan as your summary.",
} as const;

export function planRefusal({ expired, note, by }: Decision): string {
  if (expired) return PLAN_WORDS.unanswered;
  const next = note
    ? `Revise it, and call ExitPlanMode again. Their note: ${note}`
    : "Offer another plan, or end your turn and ask what they want changed.";
  return `${by.name} did not approve the plan, so the task stays in plan mode. ${next}`;
}

/** The system prompt is frozen, so a note tells the model when it enters plan mode and when it leaves. */
export function modeNotes({ options, planning, frozen, job }: AgentState): NewEvent[] {
  const hasTool = frozen?.tools.some(({ name }) => name === "ExitPlanMode");
  const entered = hasTool ? PLAN_WORDS.entered : PLAN_WORDS[job ? "enteredAsSubagent" : "enteredWithoutTool"];
  const text = options.mode === "plan" ? entered : PLAN_WORDS.left;
  return text === (planning.told ?? PLAN_WORDS.left)
    ? []
    : [{ type: "context.added", data: { kind: "mode", text } }];
}
