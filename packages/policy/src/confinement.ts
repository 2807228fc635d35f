import type { LayerName, RuleSource } from "@nightjar/protocol";
import { parsePathEntry, parseToolEntry } from "./entries.ts";
import type { PathPattern } from "./path-pattern.ts";
import { isManifest, isScratch, isToolchain, isWithin } from "./places.ts";
import type { PolicyLayer } from "./policy.ts";
import type { Access } from "./rulebook.ts";
import type { Spelling } from "./shell/command-pattern.ts";
import { isBuiltin, withoutSystemFolder } from "./shell/programs.ts";

const MAX_LISTED_CHARS = 300;

/** A list outside which all is denied. Each layer's holds by itself, so one layer cannot widen another's. */
export interface Confinement<Subject> extends RuleSource {
  admits(subject: Subject): boolean;
}

export function fileConfinement({ name, settings }: PolicyLayer, access: Access): Confinement<string> | null {
  const { read, write } = settings.permissions?.fileAccess ?? {};
  const listed = access === "read" ? read : write;
  if (listed === undefined) return null;
  const entries = access === "read" ? [...listed, ...(write ?? [])] : listed;
  const patterns = usable<PathPattern[]>(entries.map((entry) => parsePathEntry(entry, "both", false))).flat();
  return {
    ...sourceOf(access === "read" ? "fileAccess.read" : "fileAccess.write", listed, name),
    admits: (path) =>
      // The folders on the way to a listed path are needed to reach it.
      patterns.some((pattern) => isWithin(path, pattern.base) || pattern.matches(path)) ||
      isScratch(path) ||
      (access === "read" && (isToolchain(path) || isManifest(path))),
  };
}

/** Null when `allowedTools` is absent, or holds only rules. */
export function programConfinement({ name, settings }: PolicyLayer): Confinement<Spelling> | null {
  const listed = settings.permissions?.allowedTools;
  if (listed === undefined) return null;
  const entries = usable(listed.map(parseToolEntry));
  if (entries.length > 0 && !entries.some(({ isProgram }) => isProgram)) return null;
  return {
    ...sourceOf("allowedTools", listed, name),
    admits: (spelling) =>
      isBuiltin(spelling) ||
      [spelling, withoutSystemFolder(spelling)].some((each) =>
        entries.some(({ command }) => command?.allows(each, false)),
      ),
  };
}

/** Malformed entries were refused or reported when they were read. */
export function usable<Parsed extends object>(parsed: (Parsed | string)[]): Parsed[] {
  return parsed.filter((entry) => typeof entry !== "string");
}

function sourceOf(key: string, entries: string[], layer: LayerName): RuleSource {
  const all = entries.join(", ");
  const shown = all.length > MAX_LISTED_CHARS ? `${all.slice(0, MAX_LISTED_CHARS)}…`.toWellFormed() : all;
  return { text: `${key}: [${shown}]`, layer };
}
