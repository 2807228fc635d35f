import { isDeepStrictEqual } from "node:util";
import { type AuditChange, NOT_RECORDED } from "@nightjar/protocol";

/** A longer list of objects is only counted. */
const LISTED_OBJECTS = 20;

/**
 * Text is recorded only if every name on its path is here, so a field that is added later is safe until someone
 * has looked at it. Commands, prompts, variables and headers are left out on purpose: people put secrets in them.
 */
const PLAIN_FIELDS = new Set(
  [
    "name email role scopes teams members kind type expiresAt",
    "teamId teamIds repoId repoIds userId taskId taskIds batchId scheduleId",
    "url apiUrl host header scheme path region project location credential auth appId",
    "settings permissions allow ask deny readExceptions allowedTools fileAccess read write network timeouts bash",
    "disableBypassPermissionsMode disableAutoMode sandbox allowedDomains deniedDomains filesystem denyRead denyWrite",
    "image setupInputs testPaths checkConfigPaths triggers label mention",
    "mode model models classifierModel prices limits baseBranch priority",
    "period timeZone cron startAt deadline event events matcher from until",
  ].flatMap((line) => line.split(" ")),
);

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function holdsText(value: unknown): boolean {
  return typeof value === "object" ? Object.values(value ?? {}).some(holdsText) : typeof value === "string";
}

/** A login, a path or a query can each be the secret, as in a chat's webhook. */
function hostOf(url: string): string {
  return (url.includes("://") && URL.parse(url)?.host) || NOT_RECORDED;
}

function inWords(field: string, value: unknown): string | null {
  if (value === undefined || value === null) return null;
  if (Array.isArray(value)) {
    if (value.some(isObject)) return `A list of ${value.length}`;
    return value.map((item) => inWords(field, item)).join("\n") || null;
  }
  if (typeof value !== "string") return JSON.stringify(value);
  return /url$/i.test(field) ? hostOf(value) : value;
}

function without(list: unknown, others: unknown): unknown {
  return Array.isArray(list) && Array.isArray(others) ? list.filter((item) => !others.includes(item)) : list;
}

function changesAt(path: string[], before: unknown, after: unknown): AuditChange[] {
  if (isDeepStrictEqual(before, after)) return [];
  const field = path.join(".");
  const sides = [before, after].filter((side) => side !== undefined && side !== null);
  const isPlain = path.every((name) => PLAIN_FIELDS.has(name) || /^\d+$/.test(name));
  if (!isPlain && sides.some(holdsText)) {
    const hidden = (side: unknown): string | null =>
      side === undefined || side === null ? null : NOT_RECORDED;
    return [{ field, from: hidden(before), to: hidden(after) }];
  }
  const hasParts = (side: unknown): boolean =>
    isObject(side) || (Array.isArray(side) && side.length <= LISTED_OBJECTS && side.every(isObject));
  if (sides.length > 0 && sides.every(hasParts)) {
    const [from, to] = [Object(before), Object(after)];
    return Object.keys({ ...from, ...to }).flatMap((name) =>
      changesAt([...path, name], from[name], to[name]),
    );
  }
  // An object beside a plain value has fields that nobody has looked at.
  if (sides.some(isObject)) return [{ field, from: NOT_RECORDED, to: NOT_RECORDED }];
  const [from, to] = [inWords(field, without(before, after)), inWords(field, without(after, before))];
  // Null for a value that was not known before says that it was cleared.
  return from === null && to === null && after !== null ? [] : [{ field, from, to }];
}

/** How two sets of fields differ, without any text that could be a secret. */
export function changesBetween(before: object, after: object): AuditChange[] {
  const [from, to] = JSON.parse(JSON.stringify([before, after]));
  return Object.keys({ ...from, ...to }).flatMap((name) => changesAt([name], from[name], to[name]));
}
