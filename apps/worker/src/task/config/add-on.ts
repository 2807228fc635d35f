import { posix } from "node:path";
import type { Addition, AddOn, CallFacts, Surroundings } from "@nightjar/agent";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { type AgentConfig, ContextWriter, findSkill, isSameItem } from "@nightjar/repo-config";
import type { RunContext } from "../context.ts";
import type { TaskGit } from "../task-git.ts";
import { additionOf, givenTo, masked, roomFor, skillLayers } from "./given.ts";
import { installPlugins, pathWith } from "./install.ts";
import { agentConfigOf } from "./load.ts";
import { memoryTool } from "./memory-tool.ts";
import { runsCommands, skillTool } from "./skill-tool.ts";
import { expandSlashCommand } from "./slash-command.ts";

/** The team's instructions and the memory are read again each time, so a compaction brings them up to date. */
async function brief(
  run: RunContext,
  config: AgentConfig,
  around: Surroundings,
  maxChars: number,
): Promise<Addition | null> {
  const { store, lease, repo } = run;
  const { subagent, log } = around;
  const writer = new ContextWriter(config, maxChars);
  if (!subagent?.skipsInstructions) {
    const [team, memory] = await lease.withRetries(() =>
      Promise.all([store.teamInstructions.get(repo.teamId), store.memories.get(repo.id)]),
    );
    writer.addTeam(log.mask(team.text));
    writer.addInstructions(null);
    if (config.hasMemory) writer.addMemory(memory.text, maxChars / 2);
  }
  const preloaded = config.agents.findLast(({ name }) => name === subagent?.name)?.skills ?? [];
  for (const skill of preloaded.flatMap((name) => findSkill(config.skills, name) ?? []))
    writer.addSkillBody(skill, `The skill ${skill.name}.`, skill.body);
  if (around.offers("Skill")) writer.addSkills(null, roomFor("skillList", around));
  if (subagent) return additionOf(writer, log);
  if (around.offers("Agent")) writer.countAgents();
  const items = masked(writer.allItems, log);
  return items.length > 0
    ? { text: writer.text, events: [{ type: "config.loaded", data: { items } }] }
    : null;
}

function afterTouch(config: AgentConfig, { action }: CallFacts, around: Surroundings): Addition | null {
  if (action.kind !== "read" && action.kind !== "edit") return null;
  const { log, subagent } = around;
  const given = givenTo(log);
  const writer = new ContextWriter(config, roomFor("addition", around), (named) =>
    given.some((item) => isSameItem(item, named)),
  );
  for (const absolute of new Set([action.path, action.realPath])) {
    if (!absolute.startsWith(`${WORKSPACE_DIR}/`)) continue;
    const path = posix.relative(WORKSPACE_DIR, absolute);
    if (!subagent?.skipsInstructions) writer.addInstructions(path);
    if (around.offers("Skill")) writer.addSkills(path, roomFor("skillList", around));
  }
  return additionOf(writer, log);
}

/** Instructions, memory, skills and the types of subagents. */
export async function configAddOn(run: RunContext, git: TaskGit): Promise<AddOn> {
  const config = await agentConfigOf(run, git);
  const { skills, instructions, programFolders } = config;
  const hasSkillTool = skills.some(({ forModel }) => forModel);
  const skillsRunCommands = runsCommands(config);
  const hasScopes = [...instructions, ...skills].some(({ scope }) => scope !== null);
  const hasRules = skills.some(
    ({ allowedTools, disallowedTools }) => allowedTools.length + disallowedTools.length > 0,
  );
  const memory = config.hasMemory ? [memoryTool(run)] : [];
  const withPlugins = async (around: Surroundings): Promise<Surroundings> => {
    await installPlugins(run, git, around.sandbox);
    return { ...around, variables: { ...around.variables, ...(await pathWith(programFolders, around)) } };
  };
  return {
    async tools(around) {
      const skill = hasSkillTool
        ? [skillTool(run, config, await withPlugins(around), skillsRunCommands)]
        : [];
      return around.subagent ? skill : [...skill, ...memory];
    },
    agentTypes: async () => config.agents.map(({ source: _source, skills: _skills, ...type }) => type),
    briefing: (around, maxChars) => brief(run, config, around, maxChars),
    message: async (text, around) => expandSlashCommand(run, config, await withPlugins(around), text),
    async afterCall(call, result, around) {
      // For a sandbox that was rebuilt, and whose next call reads a plugin's file.
      await installPlugins(run, git, around.sandbox);
      return hasScopes && !result.isError ? afterTouch(config, call, around) : null;
    },
    layers: (log) => (hasRules ? skillLayers(log, run.repo.trusted) : []),
    variables: async (around) => (await withPlugins(around)).variables,
  };
}
