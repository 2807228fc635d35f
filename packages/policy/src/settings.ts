import type { RepoSettings } from "@nightjar/protocol";
import { parsePathEntry, parseToolEntry, type Slash } from "./entries.ts";
import { parseHostPattern } from "./hosts.ts";
import { parseRule, RULE_LISTS } from "./rule.ts";

export interface SettingsProblem {
  /** A dotted path within the settings, such as `permissions.allow.2`. */
  field: string;
  message: string;
}

export interface SettingsKey {
  path: string[];
  /** Losing it, or one of its entries, would let more through. */
  restricts: boolean;
  /** For a list. A string says why the entry is unusable. */
  parse?(entry: string): object | string;
  /** For any other value: what it must be. */
  expected?: string;
}

function list(key: string, restricts: boolean, parse: SettingsKey["parse"]): SettingsKey {
  return { path: key.split("."), restricts, parse };
}

function value(key: string, expected: string): SettingsKey {
  return { path: key.split("."), restricts: true, expected };
}

const host: SettingsKey["parse"] = (entry) => parseHostPattern(entry, "leading");

function paths(slash: Slash): SettingsKey["parse"] {
  return (entry) => parsePathEntry(entry, slash, true);
}

export const SETTINGS_KEYS: readonly SettingsKey[] = [
  ...RULE_LISTS.map((name) =>
    list(`permissions.${name}`, name !== "allow", (entry) => parseRule(entry, name)),
  ),
  list("permissions.readExceptions", false, paths("workspace")),
  list("permissions.allowedTools", true, parseToolEntry),
  ...["read", "write", "deny"].map((name) => list(`permissions.fileAccess.${name}`, true, paths("both"))),
  list("permissions.network.allow", false, host),
  list("permissions.network.deny", true, host),
  value("permissions.bash", '["enabled"] or ["disabled"]'),
  ...["bash", "mcp", "fileIo"].map((name) =>
    value(`permissions.timeouts.${name}`, "a number of seconds, above 0 and up to a day"),
  ),
  value("permissions.disableBypassPermissionsMode", '"disable"'),
  value("permissions.disableAutoMode", '"disable"'),
  list("sandbox.network.allowedDomains", false, host),
  list("sandbox.network.deniedDomains", true, host),
  value("sandbox.network.strictAllowlist", "true or false"),
  ...["denyRead", "denyWrite"].map((name) => list(`sandbox.filesystem.${name}`, true, paths("root"))),
];

/** Malformed rules and unusable entries, which would silently match nothing. */
export function settingsProblems(settings: RepoSettings): SettingsProblem[] {
  return SETTINGS_KEYS.flatMap(({ path, parse }) => {
    const entries = path.reduce<unknown>((group, key) => Object(group)[key], settings);
    if (parse === undefined || !Array.isArray(entries)) return [];
    return entries.flatMap((entry: string, index) => {
      const parsed = parse(entry);
      if (typeof parsed !== "string") return [];
      return { field: [...path, index].join("."), message: `${JSON.stringify(entry)} ${parsed}` };
    });
  });
}
