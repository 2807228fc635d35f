import { type Judgement, PLAN_REFUSAL, type Policy } from "@nightjar/policy";
import { folderOf, SUBAGENT_LIMITS, WORKSPACE_DIR } from "@nightjar/protocol";
import type { AgentState } from "../state/agent-state.ts";
import { AGENT_TOOL } from "../tools/agent.ts";

const ONLY_FOR_ROOT = ["AskUserQuestion", "ExitPlanMode"];
/** Ways to other tools, or to what those have started. They come with any tool that needs them. */
const COMES_WITH: Record<string, string> = {
  BashOutput: "Bash",
  KillShell: "Bash",
  ToolSearch: "mcp__",
  CallTool: "mcp__",
};
const STRICTEST_FIRST: Judgement["decision"][] = ["deny", "ask", "classify", "allow"];

/** An entry is a tool's name, an MCP server's, or a prefix with a star. A specifier after it is not looked at. */
function names(entry: string, tool: string): boolean {
  const name = entry.replace(/\(.*/s, "").replace(/^Task$/, AGENT_TOOL);
  if (name.endsWith("*")) return tool.startsWith(name.slice(0, -1));
  return name === tool || (name.startsWith("mcp__") && tool.startsWith(`${name}__`));
}

/** Whether the agent's type, and that of each agent above it, lets it have the tool. */
export function mayHave({ lineage }: AgentState, tool: string): boolean {
  const jobs = lineage.flatMap(({ job }) => job ?? []);
  if (jobs.length > 0 && ONLY_FOR_ROOT.includes(tool)) return false;
  if (jobs.length >= SUBAGENT_LIMITS.depth && tool === AGENT_TOOL) return false;
  const needer = Object.hasOwn(COMES_WITH, tool) ? COMES_WITH[tool] : undefined;
  const grants = (entry: string): boolean => names(entry, tool) || (!!needer && entry.startsWith(needer));
  return jobs.every(
    ({ tools, disallowedTools }) =>
      (tools?.some(grants) ?? true) && !disallowedTools.some((entry) => names(entry, tool)),
  );
}

/** The task's policy as it holds for one agent. It only ever tightens. */
export function narrowed(policy: Policy, { lineage, job, worktreeId }: AgentState): Policy {
  if (!job) return policy;
  const onlyReads = lineage.some((agent) => agent.job?.readOnly);
  return {
    ...policy,
    judge(action, mode) {
      const own = policy.judge(action, mode);
      const reading = onlyReads ? policy.judge(action, "plan") : own;
      const rank = ({ decision }: Judgement): number => STRICTEST_FIRST.indexOf(decision);
      const stricter = rank(reading) < rank(own) ? reading : own;
      const strays = worktreeId && action.kind === "edit" && action.realPath.startsWith(`${WORKSPACE_DIR}/`);
      if (strays && stricter.decision !== "deny") {
        const reason = `That file is not in your worktree. Change the one under ${folderOf(worktreeId)}.`;
        return { decision: "deny", reason, rules: [] };
      }
      return { ...stricter, reason: stricter.reason.replace(PLAN_REFUSAL, "You may only read.") };
    },
  };
}
