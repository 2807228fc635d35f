import { randomBytes } from "node:crypto";
import type { NewEvent } from "@nightjar/protocol";
import type { AgentType } from "../add-on.ts";
import { warnOnce } from "../steps/notices.ts";
import type { Surroundings } from "../surroundings.ts";
import { AGENT_TOOL } from "../tools/agent.ts";
import type { Assignment } from "../tools/tool.ts";
import { agentTypesOf } from "./types.ts";
import { systemPromptFor } from "./wording.ts";

/** Those that no rule denies. */
export async function usableTypes({ addOns, policy, log, offers }: Surroundings): Promise<AgentType[]> {
  if (!offers(AGENT_TOOL)) return [];
  const { mode } = log.state.options;
  return [...(await agentTypesOf(addOns)).values()].filter(
    ({ name }) => policy.judge({ kind: "other", tool: AGENT_TOOL, subject: name }, mode).decision !== "deny",
  );
}

/** Else why the work cannot be given away. */
export async function typeFor(around: Surroundings, { type }: Assignment): Promise<AgentType | string> {
  const usable = await usableTypes(around);
  const names = usable.map(({ name }) => name).join(", ");
  const choices = names ? `The types are ${names}.` : "Do the work yourself.";
  return (
    usable.find(({ name }) => name === type) ?? `You cannot start a subagent of type ${type}. ${choices}`
  );
}

export function startEvents(
  { log, findModel, filesNow }: Surroundings,
  callId: string,
  type: AgentType,
  { description, prompt, model = type.model, isolation = type.isolation }: Assignment,
): NewEvent[] {
  const { job, options } = log.state;
  const asked = model === "inherit" ? undefined : model;
  const found = asked ? findModel(asked) : undefined;
  const notFound = `None of this team's saved models matches ${asked}, so ${type.name} runs on ${options.model}.`;
  const readOnly = type.permissionMode === "plan";
  const { tools, disallowedTools = [], maxTurns, skipsInstructions = false } = type;
  return [
    ...(asked && !found ? warnOnce(log, notFound) : []),
    {
      type: "subagent.started",
      agentId: `agent-${randomBytes(6).toString("hex")}`,
      data: {
        ...{ parentId: log.agentId, callId, type: type.name, description, prompt },
        ...{ system: systemPromptFor(type.prompt), model: found ?? job?.model },
        ...{ tools, disallowedTools, readOnly, skipsInstructions, maxTurns },
        worktree: isolation && !readOnly ? filesNow() : undefined,
      },
    },
  ];
}
