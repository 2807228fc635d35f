import { readSettingsFile } from "@nightjar/policy";
import type { RepoSettings } from "@nightjar/protocol";
import { z } from "zod";
import { isJson, type Json, listOf, type Place } from "./place.ts";
import { type FileSource, Tree } from "./tree.ts";

/** The later one wins. */
const SETTINGS_FILES = [".claude/settings.json", ".claude/settings.local.json"];
const SETTINGS_BYTES = 256 * 1024;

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
        const pairs = isJson(given)
          ? Object.entries(given)
          : listOf(given).map((name) => [String(name), true] as const);
        return pairs.map(([name, value]) => [name, { path, value }] as const);
      }),
    );
  }
}

export async function loadSettings(place: Place): Promise<Settings> {
  const read = SETTINGS_FILES.map(async (path) => ({ path, json: await place.json("settings", path) }));
  const files = (await Promise.all(read)).flatMap(({ path, json }) => (json ? { path, json } : []));
  const known: string[] = ["$schema", ...POLICY_KEYS, ...CONFIG_KEYS];
  for (const { path, json } of files) {
    const ignored = Object.keys(json).filter((key) => !known.includes(key));
    const notes = ignored.length > 0 ? [`Not supported, and ignored: ${ignored.join(", ")}.`] : [];
    place.note("settings", path, path, "loaded", notes);
  }
  return new Settings(files);
}

export type SettingsFiles =
  { ok: true; settings: RepoSettings[]; notices: string[] } | { ok: false; message: string };

/** The policy's part. A file that cannot be read whole is a failure, since its denies would be lost. */
export async function readPolicyFiles(files: FileSource): Promise<SettingsFiles> {
  const found: SettingsFiles = { ok: true, settings: [], notices: [] };
  const tree = new Tree(files);
  for (const path of SETTINGS_FILES) {
    const realPath = await tree.resolve(path);
    if (typeof realPath !== "string" && !realPath.isMissing)
      return { ok: false, message: `${path} cannot be read. ${realPath.why}` };
    if (typeof realPath !== "string" || !files.kinds.has(realPath)) continue;
    const limits = { fileBytes: SETTINGS_BYTES, totalBytes: SETTINGS_BYTES };
    const bytes = (await files.read([realPath], limits)).get(realPath);
    if (!bytes) return { ok: false, message: `${path} is larger than ${SETTINGS_BYTES / 1024} KiB.` };
    const read = readSettingsFile(path, bytes, CONFIG_KEYS);
    if (!read.ok) return read;
    found.settings.push(read.settings);
    found.notices.push(...read.notices);
  }
  return found;
}
