import { asInWorkspace, type ToolCall, unwrapped } from "@nightjar/protocol";
import type { CallFacts } from "../add-on.ts";
import type { CallState } from "../state/conversation.ts";
import type { Surroundings } from "../surroundings.ts";
import type { PreparedCall, Tool } from "../tools/tool.ts";
import { maskedCall } from "../wording.ts";

export interface ReadyCall {
  tool: Tool;
  prepared: PreparedCall;
}

/** The call as rules, hooks and people see it: by its real name, with the input that hooks have left. */
export function callFor({ call, rewritten }: CallState): ToolCall {
  const real = unwrapped(call);
  return { ...real, input: rewritten ?? real.input };
}

export function factsOf({ callId, name }: ToolCall, { action }: PreparedCall): CallFacts {
  return { callId, name, action };
}

/** A repo's rules and nested instructions name paths in the workspace. */
export function inWorkspaceTerms(call: CallFacts): CallFacts {
  const { action } = call;
  if (!("path" in action)) return call;
  const [path, realPath] = [asInWorkspace(action.path), asInWorkspace(action.realPath)];
  return { ...call, action: { ...action, path, realPath } };
}

export async function toolsOf(around: Surroundings): Promise<Tool[]> {
  const added = await Promise.all(around.addOns.map((addOn) => addOn.tools?.(around) ?? []));
  return [...around.tools, ...added.flat()];
}

/** A rule that has come to hide a frozen tool is left to deny the call, which says why. */
async function findTool(around: Surroundings, name: string): Promise<Tool | string> {
  const frozen = around.log.state.frozen?.tools.map((definition) => definition.name) ?? [];
  const isNamed = ({ definition }: Tool): boolean => definition.name === name;
  let tool: Tool | undefined;
  if (frozen.includes(name)) tool = around.tools.find(isNamed) ?? (await toolsOf(around)).find(isNamed);
  else if (around.offers(name) || !around.policy.offers(name))
    for (const addOn of around.addOns) tool ??= await addOn.deferredTool?.(name, around);
  return tool ?? `There is no tool ${name}. The tools are ${frozen.join(", ")}.`;
}

async function variablesFor(around: Surroundings): Promise<Record<string, string>> {
  const variables = { ...around.variables };
  for (const addOn of around.addOns)
    Object.assign(variables, await addOn.variables?.({ ...around, variables }));
  return variables;
}

/** Else the error that the model gets. */
export async function lookUp(around: Surroundings, call: ToolCall): Promise<ReadyCall | string> {
  const { log, sandbox, network, policy, signal, root } = around;
  const { cwd, knownFiles } = log.state;
  const tool = await findTool(around, call.name);
  if (typeof tool === "string") return tool;
  const secret = tool.changesFiles ? log.maskedIn(call.input) : undefined;
  if (secret) return maskedCall(secret);
  const prepared = await tool.prepare(call.input, {
    ...{ sandbox, egress: network, root, cwd, knownFiles, signal },
    variables: call.name === "Bash" ? await variablesFor(around) : around.variables,
    mayRead: (path) => policy.mayRead(path),
    isHostDenied: ({ host, port }) => policy.judgeHost(host, port).decision === "deny",
    timeouts: policy.timeouts,
    mask: (text) => log.mask(text),
  });
  return "isError" in prepared ? prepared.text : { tool, prepared };
}
