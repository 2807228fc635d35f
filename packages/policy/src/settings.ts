import type { RepoSettings } from "@nightjar/protocol";
import { parseHostPattern } from "./hosts.ts";
import { parseRule, RULE_LISTS } from "./rule.ts";

export interface SettingsProblem {
  /** A dotted path within the settings, such as `permissions.allow.2`. */
  field: string;
  message: string;
}

export interface SettingsList {
  path: string[];
  /** Losing one of its entries would let more through. */
  restricts: boolean;
  entriesOf(settings: RepoSettings): string[] | undefined;
  /** A string says why the entry is unusable. */
  parse(entry: string): object | string;
}

export const SETTINGS_LISTS: readonly SettingsList[] = [
  ...RULE_LISTS.map(
    (list): SettingsList => ({
      path: ["permissions", list],
      restricts: list !== "allow",
      entriesOf: (settings) => settings.permissions?.[list],
      parse: (entry) => parseRule(entry, list),
    }),
  ),
  ...(["allowedDomains", "deniedDomains"] as const).map(
    (key): SettingsList => ({
      path: ["sandbox", "network", key],
      restricts: key === "deniedDomains",
      entriesOf: (settings) => settings.sandbox?.network?.[key],
      parse: (entry) => parseHostPattern(entry, "leading"),
    }),
  ),
];

/** Malformed rules and unusable host entries, which would silently match nothing. */
export function settingsProblems(settings: RepoSettings): SettingsProblem[] {
  return SETTINGS_LISTS.flatMap(({ path, entriesOf, parse }) =>
    (entriesOf(settings) ?? []).flatMap((entry, index) => {
      const parsed = parse(entry);
      if (typeof parsed !== "string") return [];
      return { field: [...path, index].join("."), message: `${JSON.stringify(entry)} ${parsed}` };
    }),
  );
}
