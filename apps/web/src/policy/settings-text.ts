import { type RepoSettings, StoredSettings } from "@nightjar/protocol";
import { findNodeAtLocation, type ParseError, parseTree } from "jsonc-parser";
import { isDeepEqual, isPlainObject, mapValues, omitBy, unique } from "remeda";
import { type FieldError, FieldsError } from "../lib/field-errors.ts";

/** The lists that have a field of their own, named by their place in a request. */
export const LIST_FIELDS = [
  "settings.permissions.deny",
  "settings.permissions.ask",
  "settings.permissions.allow",
  "settings.permissions.readExceptions",
  "settings.sandbox.network.allowedDomains",
  "settings.sandbox.network.deniedDomains",
] as const;
export type ListField = (typeof LIST_FIELDS)[number];
/** Holds all that the lists' fields do not. */
export const JSON_FIELD = "settings.json";
export type SettingsTexts = Record<string, string>;

function pathOf(field: string): (string | number)[] {
  return field
    .split(".")
    .slice(1)
    .map((part) => (/^\d+$/.test(part) ? Number(part) : part));
}

function valueAt(settings: unknown, field: string): unknown {
  return pathOf(field).reduce(
    (value, key) => (value as Record<string, unknown> | undefined)?.[key],
    settings,
  );
}

function listAt(settings: unknown, field: ListField): string[] {
  const list = valueAt(settings, field);
  return Array.isArray(list) ? list : [];
}

/** An empty list is left out, and so is a group that it leaves empty. */
function withList(value: unknown, [key, ...rest]: (string | number)[], list: string[]): unknown {
  if (key === undefined) return list.length > 0 ? list : undefined;
  const group = isPlainObject(value) ? value : {};
  return nonEmpty({ ...group, [key]: withList(group[key], rest, list) });
}

function nonEmpty(group: Record<string, unknown>): object | undefined {
  const kept = omitBy(group, (value) => value === undefined);
  return Object.keys(kept).length > 0 ? kept : undefined;
}

export function withEntries(settings: RepoSettings, field: ListField, entries: string[]): RepoSettings {
  if (entries.length === 0) return settings;
  return withList(settings, pathOf(field), unique([...listAt(settings, field), ...entries])) ?? {};
}

function linesOf(text = ""): string[] {
  return text.split("\n").map((line) => line.trim());
}

/** An entry that a line could not hold as it is, such as a rule for a command of two lines, stays JSON. */
export function textsOf(settings: RepoSettings, fields: readonly ListField[]): SettingsTexts {
  const fitsLine = (entry: string): boolean => entry === entry.trim() && !/[\r\n]/.test(entry);
  const texts: SettingsTexts = {};
  let rest: unknown = settings;
  for (const field of fields) {
    const entries = listAt(settings, field);
    const others = entries.filter((entry) => !fitsLine(entry));
    texts[field] = entries.filter(fitsLine).join("\n");
    rest = withList(rest, pathOf(field), others);
  }
  return { ...texts, [JSON_FIELD]: rest === undefined ? "" : JSON.stringify(rest, null, 2) };
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** The line of a value in the JSON, or of the nearest one that holds it. */
function lineInJson(json: string, path: (string | number)[]): number {
  const root = parseTree(json);
  const nodes = path.map((_, index) => root && findNodeAtLocation(root, path.slice(0, index + 1)));
  const node = nodes.findLast(Boolean);
  return lineAt(json, (node?.parent?.type === "property" ? node.parent : node)?.offset ?? 0);
}

/** The docs name keys such as fileAccess without the group that holds them. */
function unknownKeyInWords(place: (string | number)[], settings: unknown): string {
  const name = place.join(".");
  const moved = { [String(place.at(-1))]: valueAt(settings, `settings.${name}`) };
  const group = ["permissions", "sandbox"].find(
    (each) => StoredSettings.safeParse({ [each]: moved }).success,
  );
  return group ? `${name} belongs inside "${group}": { … }` : `${name} is not a setting`;
}

function parseJson(json: string): RepoSettings {
  const refuse = (offset: number, message: string): never => {
    throw new FieldsError([{ field: JSON_FIELD, message, line: lineAt(json, offset) }]);
  };
  if (json.trim() === "") return {};
  const errors: ParseError[] = [];
  const root = parseTree(json, errors, { disallowComments: true });
  if (errors[0] || !root)
    return refuse(
      errors[0]?.offset ?? 0,
      "this is not JSON. Check the quotes, commas and brackets up to here",
    );
  if (root.type !== "object") refuse(root.offset, "the settings must be an object");
  const nodes = [root];
  for (const { type, children = [] } of nodes) {
    // JSON.parse would keep the last, and drop the others without a word.
    const keys = type === "object" ? children.map((property) => property.children?.[0]) : [];
    const twice = keys.find((key, index) => keys.findIndex((other) => other?.value === key?.value) < index);
    if (twice) refuse(twice.offset, `${twice.value} is given twice`);
    nodes.push(...children);
  }
  const { $schema: _, ...settings } = JSON.parse(json);
  const checked = StoredSettings.safeParse(settings);
  if (checked.success) return checked.data;
  throw new FieldsError(
    checked.error.issues.flatMap((issue) => {
      const path = issue.path as (string | number)[];
      const isUnknown = issue.code === "unrecognized_keys";
      return (isUnknown ? issue.keys.map((key) => [...path, key]) : [path]).map((place) => ({
        field: JSON_FIELD,
        line: lineInJson(json, place),
        message: isUnknown ? unknownKeyInWords(place, settings) : `${place.join(".")}: ${issue.message}`,
      }));
    }),
  );
}

/** A list may be in the JSON too, as when a whole settings file is pasted. Both then count. */
export function settingsOf(texts: SettingsTexts): RepoSettings {
  return LIST_FIELDS.reduce(
    (settings, field) => withEntries(settings, field, linesOf(texts[field]).filter(Boolean)),
    parseJson(texts[JSON_FIELD] ?? ""),
  );
}

function merge(base: unknown, mine: unknown, theirs: unknown): unknown {
  const versions = [base, mine, theirs];
  if (versions.some(isPlainObject)) {
    const [b = {}, m = {}, t = {}] = versions as (Record<string, unknown> | undefined)[];
    return nonEmpty(mapValues({ ...t, ...m }, (_, key) => merge(b[key], m[key], t[key])));
  }
  if (isDeepEqual(base, mine)) return theirs;
  if (!Array.isArray(theirs ?? base) || isDeepEqual(base, theirs)) return mine;
  const [b = [], m = [], t = []] = versions as (string[] | undefined)[];
  const merged = unique([...m, ...t]).filter(
    (each) => !b.includes(each) || (m.includes(each) && t.includes(each)),
  );
  return merged.length > 0 ? merged : mine && [];
}

/** Makes the edits that turned `base` into `mine` on `theirs`, which approvals and admins may have changed since. */
export function mergeSettings(base: RepoSettings, mine: RepoSettings, theirs: RepoSettings): RepoSettings {
  return merge(base, mine, theirs) ?? {};
}

/** Turns the service's place of an error in what was `sent` into the field and line where it was typed. */
export function atItsLine(error: FieldError, sent: RepoSettings, texts: SettingsTexts): FieldError {
  if (!/^settings(\.|$)/.test(error.field)) return error;
  const list = error.field.replace(/\.\d+$/, "");
  const entry = valueAt(sent, error.field);
  if (list === error.field && list in texts) return error;
  const index = list in texts ? linesOf(texts[list]).indexOf(String(entry)) : -1;
  if (index >= 0) return { ...error, field: list, line: index + 1 };
  const json = texts[JSON_FIELD] ?? "";
  const typed = valueAt(parseJson(json), list);
  const path = [...pathOf(list), ...(Array.isArray(typed) ? [typed.indexOf(entry)] : [])];
  const message = `${pathOf(list).join(".")}: ${error.message}`;
  return { field: JSON_FIELD, message, line: typed === undefined ? undefined : lineInJson(json, path) };
}
