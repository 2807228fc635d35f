import { askHooks, type CallFacts, type Ran, type Surroundings } from "@nightjar/agent";

/** The same after a crash, so that a hook that has answered is not asked again. */
function factsOf({ log, root }: Surroundings, command: string, index: number): CallFacts {
  const cause = log.events.findLast(
    ({ type, agentId }) => agentId === log.agentId && (type === "tool.started" || type === "message.sent"),
  );
  return {
    callId: `inline-${cause?.seq}-${index}`,
    name: "Bash",
    action: { kind: "shell", tool: "Bash", command, cwd: root, input: { command } },
    isInline: true,
  };
}

/** A skill's command is no way round an admin's hook on Bash. Null when it may run as it is written. */
export async function hooksRefusal(
  around: Surroundings,
  command: string,
  index: number,
): Promise<string | null> {
  const call = factsOf(around, command, index);
  const { decision, reason, input, stop, pause } =
    (await askHooks(around, { point: "PreToolUse", call })) ?? {};
  if (pause) return "A hook has to check it, and the task may spend no more.";
  if (decision === "deny" || stop !== undefined) return `A hook refused it: ${reason ?? stop}`;
  if (decision === "ask") return `A hook wants it approved. ${reason ?? ""}`.trim();
  return input !== undefined && JSON.parse(input).command !== command ? "A hook would rewrite it." : null;
}

/** What the model may read of a command's output. */
export async function afterHooks(
  around: Surroundings,
  command: string,
  index: number,
  ran: Ran,
): Promise<string> {
  const point = ran.outcome === "ok" ? "PostToolUse" : "PostToolUseFailure";
  const call = factsOf(around, command, index);
  const { decision, reason, text, output } = (await askHooks(around, { point, call, ...ran })) ?? {};
  const remarks = [decision === "deny" && reason, text]
    .filter(Boolean)
    .map((words) => `From a hook: ${words}`);
  return [output ?? ran.result.text, ...remarks].join("\n\n");
}
