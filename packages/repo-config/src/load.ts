import { type ConfigItem, ConfigKind } from "@nightjar/protocol";
import type { AgentConfig } from "./agent-config.ts";
import { loadAgents } from "./agents.ts";
import { Extensions } from "./extensions.ts";
import { loadInstructions } from "./instructions.ts";
import { CONFIG_LIMITS } from "./limits.ts";
import { Place } from "./place.ts";
import { type EnabledPlugin, loadPlugin } from "./plugin.ts";
import { isTame } from "./scope.ts";
import { loadSettings, notePolicy, type Settings } from "./settings.ts";
import { findCommands, findSkill, findSkills, loadSkills } from "./skills.ts";
import { type FileSource, joinPath, Tree } from "./tree.ts";

/** Its group is the folder that the file speaks for. */
const NESTED = /^(.+?)\/(?:\.claude(?:\/|$)|\.agents\/skills|(?:CLAUDE|CLAUDE\.local|AGENTS)\.md$)/;
const OWN_FOLDER = /(^|\/)\.(claude|agents)(\/|$)/;
const ONLY_AT_THE_TOP = /^.+\/(\.claude\/(agents|commands|settings(\.local)?\.json)|\.mcp\.json)(?=\/|$)/;
const UNSUPPORTED = /^\.claude\/(output-styles|agent-memory|workflows|themes)(?=\/)/;
const OTHER_AGENTS =
  /^(\.cursorrules|\.cursor\/rules|\.windsurfrules|\.clinerules|GEMINI\.md|\.github\/copilot-instructions\.md)(?=\/|$)/;
const READ_IN_CLAUDE =
  /^(skills|commands|agents|rules|settings(\.local)?\.json|(CLAUDE|AGENTS)\.md|\.git\w*)$/;

export interface ConfigSources {
  files: FileSource;
  /** False for a path in the repo that a Read deny hides. */
  mayRead(path: string): boolean;
  trusted: boolean;
  plugins: EnabledPlugin[];
}

function skipMatching(place: Place, pattern: RegExp, why: string): void {
  const names = place.tree.paths(pattern).map((path) => pattern.exec(path)?.[0] ?? path);
  for (const name of new Set(names)) place.skip("other", name, why);
}

function nestedFolders(place: Place): string[] {
  const named = place.tree.paths(NESTED).map((path) => NESTED.exec(path)?.[1] ?? "");
  const folders = [...new Set(named)].filter((folder) => !OWN_FOLDER.test(folder)).sort();
  const { nestedFolders: most } = CONFIG_LIMITS;
  const [firstUnread] = folders.slice(most);
  if (firstUnread)
    place.skip(
      "instructions",
      firstUnread,
      `It and the folders after it are past the ${most} that are read.`,
    );
  return folders.slice(0, most);
}

function noteUnread(place: Place): void {
  skipMatching(place, ONLY_AT_THE_TOP, "It is read only at the top of a repo.");
  skipMatching(place, UNSUPPORTED, "It is not supported.");
  skipMatching(place, OTHER_AGENTS, "It is another agent's format. CLAUDE.md can import it with @.");
  const imported = new Set(place.items.map(({ source }) => source));
  const rest = place.tree
    .paths(/^\.claude\//)
    .filter((path) => !imported.has(path) && !UNSUPPORTED.test(path));
  const names = new Set(rest.map((path) => path.split("/")[1] ?? ""));
  // Hooks run these scripts by their paths.
  names.delete("hooks");
  for (const name of names.values().filter((each) => !READ_IN_CLAUDE.test(each)))
    place.skip("other", `.claude/${name}`, "It is not configuration. The agent can read it like any file.");
}

function noteWantedPlugins(place: Place, settings: Settings, plugins: EnabledPlugin[]): void {
  for (const [key, { path, value }] of settings.entries("enabledPlugins")) {
    if (value && !plugins.some(({ name }) => name === key.replace(/@.*/s, "")))
      place.skip("plugin", path, "An admin has to enable it, on the repo's page.", key);
  }
  if (plugins.some(({ url }) => url === null)) return;
  skipMatching(
    place,
    /^\.claude-plugin(?=\/)/,
    "An admin has to enable the repo's own plugins, on its page.",
  );
}

/**
 * Reads finish in any order, and the list has to be the same each time. Instructions come as the model gets
 * them. A file imported twice is one item.
 */
function inOrder(items: ConfigItem[], instructions: AgentConfig["instructions"]): ConfigItem[] {
  const keyOf = ({ kind, name, source }: ConfigItem): string => JSON.stringify([kind, name, source]);
  const unique = [...Map.groupBy(items, (item) => `${keyOf(item)} ${item.status}`).values()].flatMap(
    ([first, ...others]) =>
      first ? { ...first, notes: [...new Set([first, ...others].flatMap(({ notes }) => notes))] } : [],
  );
  const rank = ({ kind }: ConfigItem): number => ConfigKind.options.indexOf(kind);
  const turns = new Map<string | null, number>(instructions.map(({ source }, index) => [source, index]));
  const turn = ({ source }: ConfigItem): number => turns.get(source) ?? instructions.length;
  return unique.sort((a, b) => rank(a) - rank(b) || turn(a) - turn(b) || (keyOf(a) < keyOf(b) ? -1 : 1));
}

/** Rejects only when the source cannot be read. What is wrong with a file is told in `items`. */
export async function loadAgentConfig({
  files,
  mayRead,
  trusted,
  plugins,
}: ConfigSources): Promise<AgentConfig> {
  const place = new Place(new Tree(files, mayRead));
  const folders = ["", ...nestedFolders(place)];
  const loadOwnSkills = async (): Promise<AgentConfig["skills"]> => {
    const skillsIn = (within: string) =>
      [".claude/skills", ".agents/skills"].map((each) => findSkills(place, joinPath(within, each), within));
    const found = [
      ...skillsIn(""),
      findCommands(place, ".claude/commands"),
      ...folders.slice(1).flatMap(skillsIn),
    ];
    return loadSkills(place, (await Promise.all(found)).flat(), trusted);
  };
  const [settings, servers, ownSkills, ownAgents, loaded] = await Promise.all([
    loadSettings(place),
    place.json("mcp", ".mcp.json"),
    loadOwnSkills(),
    loadAgents(place, [".claude/agents"]),
    Promise.all(plugins.map((plugin) => loadPlugin(plugin, mayRead, trusted))),
  ]);
  const instructions = await loadInstructions(
    place,
    folders,
    settings.list("claudeMdExcludes").filter(isTame),
  );

  const extensions = new Extensions();
  const whyNoHooks = settings.flag("disableAllHooks") ? "disableAllHooks is set." : undefined;
  for (const { path, json } of settings.files)
    if (json.hooks) extensions.addHooks(place, path, json.hooks, whyNoHooks);
  if (servers) extensions.addServers(place, ".mcp.json", servers, settings.list("disabledMcpjsonServers"));
  for (const plugin of loaded) plugin.addTo(extensions);
  noteWantedPlugins(place, settings, plugins);
  noteUnread(place);
  await notePolicy(place, settings, { files, trusted });

  const skills = [...ownSkills, ...loaded.flatMap((plugin) => plugin.skills)];
  const agents = [...ownAgents, ...loaded.flatMap((plugin) => plugin.agents)];
  const items = inOrder(
    [place, ...loaded.map((plugin) => plugin.place)].flatMap((each) => each.items),
    instructions,
  );
  for (const { source, skills: wanted } of agents) {
    const missing = wanted.filter((name) => !findSkill(skills, name));
    const item = items.find((each) => each.kind === "agent" && each.source === source);
    if (missing.length > 0) item?.notes.push(`It names skills that there are not: ${missing.join(", ")}.`);
  }
  return {
    ...{ instructions, skills, agents, items, hooks: extensions.hooks, mcpServers: extensions.mcpServers },
    programFolders: loaded.flatMap((plugin) => plugin.programFolders),
    hasMemory: settings.flag("autoMemoryEnabled") !== false,
    runsInlineCommands: settings.flag("disableSkillShellExecution") !== true,
  };
}
