import type { Addition, AgentLog, Surroundings } from "@nightjar/agent";
import { nearestOf } from "@nightjar/policy";
import { type AgentConfig, findSkill, parseSlash, type Skill } from "@nightjar/repo-config";
import type { RunContext } from "../context.ts";
import { added } from "./given.ts";
import { type Expansion, SkillUse } from "./skill-use.ts";

const COMMAND_NAME = /^[\p{L}\p{N}_:-]{1,100}$/u;
const INTERRUPTED = "Its commands were interrupted, and are not run again unasked. Send it once more.";

/** Each outcome is logged as `config.added`. */
function wasInterrupted({ events, agentId }: AgentLog): boolean {
  const last = events.findLast(
    (event) =>
      event.agentId === agentId && (event.type === "command.started" || event.type === "config.added"),
  );
  return last?.type === "command.started";
}

function noSuchCommand(name: string, commands: Skill[]): Addition {
  const meant = nearestOf(
    name,
    commands.map((command) => command.name),
  );
  const hint = meant ? ` The nearest is /${meant}.` : "";
  const message = `There is no command /${name}, so the agent got the message as it was written.${hint}`;
  return { events: [{ type: "notice", data: { level: "warning", message } }] };
}

/** Null for a message that cannot be meant as a command, such as one that starts with a path. */
export async function expandSlashCommand(
  run: RunContext,
  config: AgentConfig,
  around: Surroundings,
  message: string,
): Promise<(Addition & { refused?: string }) | null> {
  const called = parseSlash(message);
  if (!called) return null;
  const commands = config.skills.filter(({ forPeople }) => forPeople);
  const skill = findSkill(commands, called.name);
  if (!skill) return COMMAND_NAME.test(called.name) ? noSuchCommand(called.name, commands) : null;
  const { log } = around;
  const { kind, name, source, agent } = skill;
  const use = new SkillUse(run, config, around, skill, called.args);
  const expand = async (): Promise<Expansion> => {
    const { commands: inline } = use;
    const problem = inline.length > 0 && wasInterrupted(log) ? INTERRUPTED : await use.problem();
    if (problem !== null) return { problem };
    if (inline.length > 0) await log.append([{ type: "command.started", data: { command: name, inline } }]);
    const handOver = agent
      ? `Hand all of it to a subagent of the type ${agent}, with the Agent tool.`
      : "Carry it out.";
    return use.expand(`I ran the command /${name}, whose text follows. ${handOver}`);
  };
  const expansion = await expand();
  if (!("problem" in expansion)) return expansion;
  const item = { kind, name, source, status: "skipped" as const, tokens: 0, notes: [expansion.problem] };
  return { refused: `/${name} was not run. ${expansion.problem}`, events: [added([item], log)] };
}
