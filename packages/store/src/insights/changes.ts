import { isDeepStrictEqual } from "node:util";
import { type AuditChange, isRecord, NOT_RECORDED } from "@nightjar/protocol";

/** A longer list of objects is only counted. */
const LISTED_OBJECTS = 20;
const EMPTY_LIST = "(empty list)";
const NOT_SET = "(not set)";
const EVERY_TEAM = "(every team)";

function names(...lines: string[]): Set<string> {
  return new Set(lines.flatMap((line) => line.split(" ")));
}

/**
 * Text is recorded only under one of these names, inside known groups alone, so a field that is added later is safe
 * until someone has looked at it. Commands, prompts, variables and headers are left out here: people put secrets in them.
 */
const PLAIN_TEXTS = names(
  "name email role scopes teams kind kinds type",
  "teamId teamIds repoId userId taskId batchId scheduleId credentialId mutedTeams",
  "url apiUrl host header scheme path region project location appId security from until",
  "allow ask deny readExceptions allowedTools read write bash disableBypassPermissionsMode disableAutoMode",
  "allowedDomains deniedDomains denyRead denyWrite",
  "image setupInputs testPaths checkConfigPaths triggers label mention event matcher",
  "mode model classifierModel baseBranch priority period timeZone cron startAt deadline",
);
const KNOWN_GROUPS = names(
  "settings permissions fileAccess network timeouts sandbox filesystem",
  "credential auth teams prices limits quietHours",
);

function holdsText(value: unknown): boolean {
  return typeof value === "object" ? Object.values(value ?? {}).some(holdsText) : typeof value === "string";
}

/** A login, a path or a query can each be the secret, as in a chat's webhook. */
function hostOf(url: string): string {
  return (url.includes("://") && URL.parse(url)?.host) || NOT_RECORDED;
}

function inWords(field: string, value: unknown): string | null {
  if (value === undefined || value === null) return null;
  if (Array.isArray(value)) return value.map((item) => inWords(field, item)).join("\n") || null;
  if (typeof value !== "string") return JSON.stringify(value);
  return /url$/i.test(field) ? hostOf(value) : value;
}

function without(list: unknown, others: unknown): unknown {
  return Array.isArray(list) && Array.isArray(others) ? list.filter((item) => !others.includes(item)) : list;
}

function hidden(value: unknown): string | null {
  if (value === undefined || value === null) return null;
  return Array.isArray(value) ? `A list of ${value.length}` : NOT_RECORDED;
}

function hasParts(value: unknown): boolean {
  return isRecord(value) || (Array.isArray(value) && value.length <= LISTED_OBJECTS && value.every(isRecord));
}

function changesAt(path: string[], before: unknown, after: unknown): AuditChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  const field = path.join(".");
  const name = path.at(-1) ?? "";
  if (name === "teamIds" && (before === null || after === null)) {
    const [from, to] = [before, after].map((side) => (side === null ? [EVERY_TEAM] : side));
    return changesAt(path, from, to);
  }
  const sides = [before, after].filter((side) => side !== undefined && side !== null);
  // An empty list can admit nothing, where no list admits everything.
  const isLoneList = sides.length === 1 && Array.isArray(sides[0]);
  const isLifted = isLoneList && Array.isArray(before);
  if (isLoneList && sides.flat().length === 0)
    return [isLifted ? { field, from: EMPTY_LIST, to: NOT_SET } : { field, from: null, to: EMPTY_LIST }];
  const isHarmless = !sides.some(holdsText);
  if (
    sides.length > 0 &&
    sides.every(hasParts) &&
    (isHarmless || KNOWN_GROUPS.has(name) || /^\d+$/.test(name))
  ) {
    const [from, to] = [Object(before), Object(after)];
    return Object.keys({ ...from, ...to }).flatMap((part) =>
      changesAt([...path, part], from[part], to[part]),
    );
  }
  const isFlat = sides.flat().every((item) => typeof item !== "object");
  if (!isFlat || !(isHarmless || PLAIN_TEXTS.has(name)))
    return [{ field, from: hidden(before), to: hidden(after) }];
  const [from, to] = [inWords(field, without(before, after)), inWords(field, without(after, before))];
  if (isLifted) return [{ field, from, to: NOT_SET }];
  // Null for a value that was not known before says that it was cleared.
  return from === null && to === null && after !== null ? [] : [{ field, from, to }];
}

/** How two sets of fields differ, without any text that could be a secret. */
export function changesBetween(before: object, after: object): AuditChange[] {
  const [from, to] = JSON.parse(JSON.stringify([before, after]));
  return Object.keys({ ...from, ...to }).flatMap((name) => changesAt([name], from[name], to[name]));
}
