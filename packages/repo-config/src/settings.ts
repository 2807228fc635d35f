import { readSettingsFile, type SettingsFile } from "@nightjar/policy";
import { isRecord, type Repo, type RepoSettings } from "@nightjar/protocol";
import { z } from "zod";
import { oneLine } from "./labels.ts";
import { type Json, listOf, type Place } from "./place.ts";
import { isTame } from "./scope.ts";
import { type FileSource, Tree } from "./tree.ts";

/** The later one wins. */
const SETTINGS_FILES = [".claude/settings.json", ".claude/settings.local.json"];
const SETTINGS_BYTES = 256 * 1024;
const MAX_NOTES = 200;

/** The keys that are read here. The policy reads `permissions` and `sandbox`. */
const CONFIG_KEYS = [
  "hooks",
  "disableAllHooks",
  "enableAllProjectMcpServers",
  "enabledMcpjsonServers",
  "disabledMcpjsonServers",
  "enabledPlugins",
  "extraKnownMarketplaces",
  "claudeMdExcludes",
  "autoMemoryEnabled",
  "disableSkillShellExecution",
] as const;
const POLICY_KEYS = ["permissions", "sandbox"];

type Key = (typeof CONFIG_KEYS)[number];
const Flag = z.union([z.boolean(), z.stringbool()]);

export class Settings {
  readonly files: { path: string; json: Json }[];

  constructor(files: Settings["files"]) {
    this.files = files;
  }

  flag(key: Key): boolean | undefined {
    return this.files
      .map(({ json }) => Flag.safeParse(json[key]).data)
      .findLast((flag) => flag !== undefined);
  }

  list(key: Key): string[] {
    return this.files.flatMap(({ json }) => listOf(json[key]).filter((each) => typeof each === "string"));
  }

  /** Of an object, or of a list whose entries stand for true. */
  entries(key: Key): Map<string, { path: string; value: unknown }> {
    return new Map(
      this.files.flatMap(({ path, json: { [key]: given } }) => {
        const pairs = isRecord(given)
          ? Object.entries(given)
          : listOf(given).map((name) => [String(name), true] as const);
        return pairs.map(([name, value]) => [name, { path, value }] as const);
      }),
    );
  }
}

const FLAG_KEYS: Key[] = ["disableAllHooks", "autoMemoryEnabled", "disableSkillShellExecution"];
const NEEDS_NO_ENABLING =
  "changes nothing: each server in .mcp.json is on, unless disabledMcpjsonServers names it";
const WITHOUT_EFFECT: Partial<Record<Key, string>> = {
  enableAllProjectMcpServers: NEEDS_NO_ENABLING,
  enabledMcpjsonServers: NEEDS_NO_ENABLING,
  extraKnownMarketplaces: "is only a suggestion to an admin who adds plugins",
};

function unusedValues(json: Json): string[] {
  const isGiven = (key: string): boolean => (json[key] ?? null) !== null;
  const unusable = (key: Key, isUsable: (text: string) => boolean, why: string): string[] =>
    listOf(json[key])
      .filter((entry) => typeof entry !== "string" || !isUsable(entry))
      .slice(0, MAX_NOTES)
      .map((entry) => `In ${key}, ${oneLine(JSON.stringify(entry), 100)} ${why}, and is ignored.`);
  return [
    ...FLAG_KEYS.filter((key) => isGiven(key) && !Flag.safeParse(json[key]).success).map(
      (key) => `${key} must be true or false, and is ignored.`,
    ),
    ...unusable("claudeMdExcludes", isTame, "is not a pattern that can be used"),
    ...unusable("disabledMcpjsonServers", () => true, "is not text"),
    ...Object.entries(WITHOUT_EFFECT).flatMap(([key, why]) => (isGiven(key) ? `${key} ${why}.` : [])),
  ];
}

function unknownKeys(json: Json): string[] {
  const known: string[] = ["$schema", ...POLICY_KEYS, ...CONFIG_KEYS];
  return Object.keys(json).filter((key) => !known.includes(key));
}

export async function loadSettings(place: Place): Promise<Settings> {
  const read = SETTINGS_FILES.map(async (path) => ({ path, json: await place.json("settings", path) }));
  const files = (await Promise.all(read)).flatMap(({ path, json }) => (json ? { path, json } : []));
  for (const { path, json } of files) {
    const ignored = unknownKeys(json);
    const notes = ignored.length > 0 ? [`Not supported, and ignored: ${ignored.join(", ")}.`] : [];
    place.note("settings", path, path, "loaded", [...notes, ...unusedValues(json)]);
  }
  return new Settings(files);
}

/** Null for a file that is not there. */
async function readPolicyFile(
  files: FileSource,
  tree: Tree,
  path: string,
  readElsewhere: readonly string[],
  maxNotices?: number,
): Promise<SettingsFile | null> {
  const realPath = await tree.resolve(path);
  if (typeof realPath !== "string" && !realPath.isMissing)
    return { ok: false, message: `${path} cannot be read. ${realPath.why}` };
  if (typeof realPath !== "string" || !files.kinds.has(realPath)) return null;
  const limits = { fileBytes: SETTINGS_BYTES, totalBytes: SETTINGS_BYTES };
  const bytes = (await files.read([realPath], limits)).get(realPath);
  if (!bytes) return { ok: false, message: `${path} is larger than ${SETTINGS_BYTES / 1024} KiB.` };
  return readSettingsFile(path, bytes, readElsewhere, maxNotices);
}

export type SettingsFiles =
  { ok: true; settings: RepoSettings[]; notices: string[] } | { ok: false; message: string };

/** The policy's part. A file that cannot be read whole is a failure, since its denies would be lost. */
export async function readPolicyFiles(files: FileSource): Promise<SettingsFiles> {
  const found: SettingsFiles = { ok: true, settings: [], notices: [] };
  const tree = new Tree(files);
  for (const path of SETTINGS_FILES) {
    const read = await readPolicyFile(files, tree, path, CONFIG_KEYS);
    if (!read) continue;
    if (!read.ok) return read;
    found.settings.push(read.settings);
    found.notices.push(...read.notices);
  }
  return found;
}

/** Nothing else would say why a call is asked for, or a host refused, that the repo's file allows. */
export function noticesOnTrust(files: RepoSettings[], { trusted }: Pick<Repo, "trusted">): string[] {
  const allows = files.flatMap(({ permissions, sandbox }) => [
    permissions?.allow,
    permissions?.allowedTools,
    permissions?.network?.allow,
    sandbox?.network?.allowedDomains,
  ]);
  if (trusted || !allows.some((list) => list?.length)) return [];
  return [
    "The allow rules and allowed hosts in the repo's own settings count only once an admin marks the repo trusted.",
  ];
}

/** Adds to each settings file's item what the policy leaves out of it. */
export async function notePolicy(
  place: Place,
  settings: Settings,
  { files, trusted }: { files: FileSource; trusted: boolean },
): Promise<void> {
  const tree = new Tree(files);
  for (const { name: path, notes } of place.items.filter(({ kind }) => kind === "settings")) {
    const told = unknownKeys(settings.files.find((file) => file.path === path)?.json ?? {});
    const read = await readPolicyFile(files, tree, path, [...CONFIG_KEYS, ...told], MAX_NOTES);
    if (!read?.ok) continue;
    notes.push(
      ...read.notices.map((notice) => notice.replace(`${path}, line`, "Line")),
      ...noticesOnTrust([read.settings], { trusted }),
    );
  }
}
