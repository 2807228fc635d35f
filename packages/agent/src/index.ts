export type * from "./add-on.ts";
export { clipMiddle } from "./clip.ts";
export { hasBudgetLeft, reachedSpendLimit } from "./limits.ts";
export { type NextStep, nextStep } from "./next-step.ts";
export * from "./pause.ts";
export { AgentState } from "./state/agent-state.ts";
export { Agents } from "./state/agents.ts";
export { hostKey, Ledger } from "./state/ledger.ts";
export { approvalEvent, hostsRequest, seekHosts, unaskableNotes } from "./steps/approvals.ts";
export {
  announceEnd,
  announceStart,
  askHooks,
  awaitsStopHooks,
  listensTo,
  takeStopStep,
} from "./steps/hooks.ts";
export { takeModelStep } from "./steps/model-step.ts";
export { warnIfUnpriced } from "./steps/notices.ts";
export type { Ran } from "./steps/results.ts";
export { toBlob } from "./steps/run-call.ts";
export { closeInterrupted, takeToolStep } from "./steps/tool-step.ts";
export { collectSubagent } from "./subagents/collect.ts";
export { mayHave, narrowed } from "./subagents/rights.ts";
export type * from "./surroundings.ts";
export { callTool } from "./tools/call-tool.ts";
export { defineTool, MAX_RESULT_CHARS, toolError } from "./tools/define.ts";
export { viewBinary } from "./tools/files/image.ts";
export { toolsFor } from "./tools/index.ts";
export type * from "./tools/tool.ts";
export { diskLimitNote } from "./wording.ts";
