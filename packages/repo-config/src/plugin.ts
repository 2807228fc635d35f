import { isRecord } from "@nightjar/protocol";
import type { AgentDefinition, Skill } from "./agent-config.ts";
import { loadAgents } from "./agents.ts";
import type { Extensions } from "./extensions.ts";
import { DESCRIPTIVE_KEYS } from "./front-matter.ts";
import { type Json, listOf, Place } from "./place.ts";
import { findCommands, findSkills, loadSkills } from "./skills.ts";
import { type FileSource, isOutside, joinPath, Tree } from "./tree.ts";

export const MANIFEST = ".claude-plugin/plugin.json";
const HOOKS_FILE = "hooks/hooks.json";
const SERVERS_FILE = ".mcp.json";
/** Of a manifest or a marketplace's entry: those that are used, and those that only describe the plugin. */
const KNOWN_KEYS = new Set([
  ..."skills commands agents hooks mcpServers source strict $schema displayName repository".split(" "),
  ...DESCRIPTIVE_KEYS,
]);
const UNSUPPORTED_PATHS = /^(\.lsp\.json$|settings\.json$|output-styles\/|monitors\/|themes\/|workflows\/)/;

export interface PluginFile {
  path: string;
  /** Where it lay in the git repo, with links resolved. */
  origin: string;
  isExecutable: boolean;
}

/** A plugin's files, as they were copied when an admin enabled it. */
export interface EnabledPlugin {
  name: string;
  /** Null when it came from the repo itself. */
  url: string | null;
  commit: string;
  /** What its marketplace says of it. */
  entry: Json;
  files: PluginFile[];
  read(paths: string[]): Promise<Map<string, Uint8Array>>;
}

export interface LoadedPlugin {
  place: Place;
  skills: Skill[];
  agents: AgentDefinition[];
  programFolders: string[];
  /** Apart from the loading, so that plugins can load at once and still be added in order. */
  addTo(extensions: Extensions): void;
}

type MayRead = (path: string) => boolean;

/** A plugin in the repo is no way around a Read deny. */
export function readableFiles({ url, files }: EnabledPlugin, mayRead: MayRead): PluginFile[] {
  return url === null ? files.filter(({ origin }) => mayRead(origin)) : files;
}

function treeOf(plugin: EnabledPlugin, mayRead: MayRead): Tree {
  const readable = new Set(readableFiles(plugin, mayRead).map(({ path }) => path));
  const source: FileSource = {
    kinds: new Map(plugin.files.map(({ path }) => [path, "file"])),
    read: async (paths, { fileBytes }) =>
      new Map([...(await plugin.read(paths))].filter(([, bytes]) => bytes.length <= fileBytes)),
  };
  return new Tree(source, (path) => readable.has(path));
}

/** The paths that the manifest gives for a key. */
async function pathsIn(place: Place, manifest: Json, key: string): Promise<string[]> {
  const paths: string[] = [];
  for (const written of listOf(manifest[key])) {
    if (typeof written !== "string") {
      if (!["hooks", "mcpServers"].includes(key)) place.skip("plugin", MANIFEST, "It must be a path.", key);
      continue;
    }
    const path = joinPath(written.replace(/^\$\{CLAUDE_PLUGIN_ROOT\}/, "."));
    const found = isOutside(path) ? { why: "It leads outside the plugin." } : await place.tree.resolve(path);
    if (typeof found === "string") paths.push(path);
    else place.skip("plugin", MANIFEST, found.why, `${key}: ${written}`);
  }
  return paths;
}

/** The default file's, those of the files that the manifest names, and those that it holds itself. */
async function jsonIn(place: Place, manifest: Json, key: "hooks" | "mcpServers"): Promise<[string, Json][]> {
  const paths = new Set([
    key === "hooks" ? HOOKS_FILE : SERVERS_FILE,
    ...(await pathsIn(place, manifest, key)),
  ]);
  const found: [string, Json][] = [];
  for (const path of paths) {
    const json = await place.json(key === "hooks" ? key : "mcp", path);
    if (json) found.push([path, json]);
  }
  return [
    ...found,
    ...listOf(manifest[key])
      .filter(isRecord)
      .map((json): [string, Json] => [MANIFEST, json]),
  ];
}

function noteUnsupported(place: Place, manifest: Json): void {
  const names = place.tree.paths(UNSUPPORTED_PATHS).map((path) => path.replace(/\/.*/s, ""));
  for (const name of new Set(names)) place.skip("other", name, "It is not supported.");
  for (const key of Object.keys(manifest).filter((each) => manifest[each] && !KNOWN_KEYS.has(each)))
    place.skip("other", MANIFEST, "It is not supported.", key);
}

export async function loadPlugin(
  plugin: EnabledPlugin,
  mayRead: MayRead,
  trusted: boolean,
): Promise<LoadedPlugin> {
  const { name, entry, commit, url } = plugin;
  const place = new Place(treeOf(plugin, mayRead), name);
  const pinned = `At commit ${commit.slice(0, 12)} of ${url ?? "this repo"}.`;
  place.items.push({ kind: "plugin", name, source: null, status: "loaded", tokens: 0, notes: [pinned] });
  const isEntryAll = entry.strict === false;
  const manifest = { ...entry, ...(isEntryAll ? {} : await place.json("plugin", MANIFEST)) };
  const foldersFor = (key: string): Promise<string[]> | string[] =>
    manifest[key] ? pathsIn(place, manifest, key) : [key];
  // Marketplaces use `strict: false` to pick a few skills out of a folder that several plugins share.
  const skillFolders = [
    ...(isEntryAll && manifest.skills ? [] : ["skills"]),
    ...(await pathsIn(place, manifest, "skills")),
  ];
  const isOneSkill = !manifest.skills && place.tree.paths(/^SKILL\.md$/).length > 0;
  const found = await Promise.all([
    ...[...new Set(isOneSkill ? ["SKILL.md", ...skillFolders] : skillFolders)].map((each) =>
      findSkills(place, each),
    ),
    ...(await foldersFor("commands")).map((each) => findCommands(place, each)),
  ]);
  const skills = await loadSkills(place, found.flat(), trusted);
  const agents = await loadAgents(place, await foldersFor("agents"));
  const hooks = await jsonIn(place, manifest, "hooks");
  const servers = await jsonIn(place, manifest, "mcpServers");
  noteUnsupported(place, manifest);
  return {
    ...{ place, skills, agents },
    programFolders: place.tree.paths(/^bin\//).length > 0 ? [place.inSandbox("bin")] : [],
    addTo(extensions) {
      for (const [path, { description: _description, ...json }] of hooks)
        extensions.addHooks(place, path, json.hooks ?? json);
      for (const [path, json] of servers) extensions.addServers(place, path, json);
    },
  };
}
