import { isUtf8 } from "node:buffer";
import { INPUT_LIMITS, RepoSettings, requiredText } from "@nightjar/protocol";
import { getEncoding } from "encoding-sniffer/sniffer";
import {
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { parseToolEntry } from "./entries.ts";
import { quote } from "./judgements.ts";
import { nearestOf } from "./misspellings.ts";
import { isToolName } from "./rule.ts";
import { SETTINGS_KEYS, type SettingsKey } from "./settings.ts";

const MAX_DEPTH = 64;
const MAX_NOTICES = 20;
const Entry = requiredText(INPUT_LIMITS.ruleChars);

const CAUSES: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: "unexpected text (JSON needs straight double quotes around names and strings)",
  InvalidCommentToken: "JSON allows no comments",
  InvalidEscapeCharacter: "a backslash in a string must be doubled",
  PropertyNameExpected: "a name is missing (JSON allows no comma after the last entry)",
  ValueExpected: "a value is missing (JSON allows no comma after the last entry)",
  CommaExpected: "a comma is missing",
  ColonExpected: "a colon is missing",
  CloseBraceExpected: 'a "}" is missing',
  CloseBracketExpected: 'a "]" is missing',
  UnexpectedEndOfString: "a string is not closed",
  EndOfFileExpected: "there is text after the end of the settings",
};

export type SettingsFile =
  { ok: true; settings: RepoSettings; notices: string[] } | { ok: false; message: string };

interface Remark {
  offset: number;
  text: string;
}

class UnreadableError extends Error {
  readonly offset: number;

  constructor(offset: number, cause: string) {
    super(cause);
    this.offset = offset;
  }
}

/**
 * Reads a repo's `.claude/settings.json`. What would lose a deny or an ask is a failure, not a notice.
 * `readElsewhere` are keys at the top that the caller has a use for.
 */
export function readSettingsFile(
  path: string,
  bytes: Uint8Array,
  readElsewhere: readonly string[] = [],
  maxNotices = MAX_NOTICES,
): SettingsFile {
  const encoding = getEncoding(bytes, { userEncoding: "UTF-8" });
  const text = new TextDecoder(encoding).decode(bytes);
  const locate = (remark: Remark): string =>
    `${path}, line ${text.slice(0, remark.offset).split(/\r\n?|\n/).length}: ${remark.text}.`;
  try {
    if (encoding === "UTF-8" && !isUtf8(bytes)) {
      throw new UnreadableError(text.indexOf("\uFFFD"), "the file is not saved as UTF-8");
    }
    const remarks: Remark[] = [];
    const settings =
      text.trim() === ""
        ? {}
        : RepoSettings.parse(readObject(without(readElsewhere, parseJson(text)), [], remarks));
    const notices = remarks.slice(0, maxNotices).map(locate);
    const unshown = remarks.length - notices.length;
    if (unshown > 0) notices.push(`${path}: ${unshown} more keys or entries were ignored.`);
    return { ok: true, settings, notices };
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return { ok: false, message: locate({ offset: error.offset, text: error.message }) };
  }
}

function parseJson(text: string): Node {
  let depth = 0;
  const enter = (offset: number): void => {
    if (++depth > MAX_DEPTH) throw new UnreadableError(offset, `values nest deeper than ${MAX_DEPTH} levels`);
  };
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  const [first] = errors;
  if (first === undefined && root !== undefined) return root;
  const cause = first && CAUSES[printParseErrorCode(first.error)];
  throw new UnreadableError(first?.offset ?? 0, cause ?? "this is not valid JSON");
}

function without(keys: readonly string[], root: Node): Node {
  return { ...root, children: root.children?.filter(({ children }) => !keys.includes(children?.[0]?.value)) };
}

function readObject(node: Node, path: string[], remarks: Remark[]): Record<string, unknown> {
  if (node.type !== "object") {
    throw new UnreadableError(node.offset, `${path.join(".") || "the settings"} must be an object`);
  }
  const read: Record<string, unknown> = {};
  for (const { offset, children: [label, value] = [] } of node.children ?? []) {
    const key = String(label?.value);
    const inner = [...path, key];
    const name = inner.join(".");
    const known = SETTINGS_KEYS.find((each) => inner.every((part, index) => each.path[index] === part));
    if (key === "$schema" || value === undefined || value.type === "null") continue;
    if (known === undefined) {
      const meant = restrictionMeantBy(inner, value) ?? restrictionNear(path, key);
      if (meant) throw new UnreadableError(offset, `${quote(name)} is no setting: write ${meant}`);
      remarks.push({ offset, text: `${quote(name)} is not supported, and was ignored` });
    } else if (key in read) {
      throw new UnreadableError(offset, `${name} is given twice`);
    } else if (key === "readExceptions") {
      remarks.push({ offset, text: `${name} was ignored, since only an admin can set it, in Nightjar` });
    } else if (known.path.length > inner.length) {
      read[key] = readObject(value, inner, remarks);
    } else {
      read[key] = known.parse ? readList(value, known, remarks) : readValue(value, known);
    }
  }
  return read;
}

/** For a slip in the name of a restriction, or of a group that holds some. */
function restrictionNear(group: string[], key: string): string | undefined {
  const names = SETTINGS_KEYS.filter(
    ({ path, restricts }) => restricts && group.every((part, index) => path[index] === part),
  ).flatMap(({ path }) => path[group.length] ?? []);
  const meant = nearestOf(key.replace(/^deni(ed|es)$/, "deny"), names);
  return meant && [...group, meant].join(".");
}

/** For a key that is spelt another way or misplaced, and would take its restrictions with it. */
function restrictionMeantBy(path: string[], value: Node): string | undefined {
  const key = folded(path.at(-1));
  if (/^permissions?$/.test(key)) return "permissions";
  // Older files list allow rules under this name, at the top.
  if (key === "allowedtools" && !value.children?.some(namesProgram)) return undefined;
  if (/^(disallowed|denied|blocked)tools$/.test(key))
    return value.children?.length ? "permissions.deny" : undefined;
  const restricting = SETTINGS_KEYS.filter(({ restricts }) => restricts).map((each) => each.path);
  const named = (name: string): string[][] => restricting.filter((each) => folded(each.at(-1)) === name);
  if (value.type !== "object") {
    const siblings = named(key).filter((each) => each.at(-2) === path.at(-2));
    return (siblings[0] ?? named(key)[0])?.join(".");
  }
  const held = (value.children ?? []).flatMap(({ children }) => named(folded(children?.[0]?.value)));
  const inGroup = held.find((each) => each.some((part) => folded(part) === key));
  return (inGroup ?? (path[0] === "permissions" ? held.find((each) => each.length > 2) : undefined))?.join(
    ".",
  );
}

function folded(key: string | undefined): string {
  return (key ?? "").replace(/[\s_-]/g, "").toLowerCase();
}

function namesProgram({ value }: Node): boolean {
  const entry = parseToolEntry(String(value));
  return typeof entry !== "string" && entry.isProgram;
}

function readValue(node: Node, { path, expected }: SettingsKey): unknown {
  const value: unknown = getNodeValue(node);
  const alone = path.reduceRight((inner, key) => ({ [key]: inner }), value);
  if (RepoSettings.safeParse(alone).success) return value;
  throw new UnreadableError(node.offset, `${path.join(".")} must be ${expected}`);
}

function readList({ type, offset, children = [] }: Node, list: SettingsKey, remarks: Remark[]): string[] {
  const name = list.path.join(".");
  if (type !== "array") throw new UnreadableError(offset, `${name} must be a list`);
  if (children.length > INPUT_LIMITS.rulesPerList) {
    throw new UnreadableError(offset, `${name} has more than ${INPUT_LIMITS.rulesPerList} entries`);
  }
  return children.flatMap((child, index) => {
    const problem = entryProblem(child, list);
    if (problem === null) {
      const tool = /^permissions\.(deny|ask)$/.test(name) && /^\s*([\w-]+)(\(|\s*$)/.exec(child.value)?.[1];
      if (tool && !isToolName(tool))
        remarks.push({
          offset: child.offset,
          text: `${name}.${index} restricts nothing, since there is no tool ${quote(tool)}`,
        });
      return child.value as string;
    }
    if (list.restricts && !restrictsNothing(child, list))
      throw new UnreadableError(child.offset, `${name}.${index} cannot be enforced, since ${problem}`);
    remarks.push({ offset: child.offset, text: `${name}.${index} was dropped, since ${problem}` });
    return [];
  });
}

/** A comment, an exception, or a folder beside the checkout, which a sandbox does not have. */
function restrictsNothing({ value }: Node, { path }: SettingsKey): boolean {
  const denies = /^(deny|ask)/.test(path.at(-1) ?? "");
  return denies && typeof value === "string" && /^\s*(#|\/\/\s|((Read|Edit|Write)\()?(!|\.\.\/))/.test(value);
}

function entryProblem({ value }: Node, list: SettingsKey): string | null {
  if (typeof value !== "string") return "it is not a string";
  const parsed = Entry.safeParse(value).error?.issues[0]?.message ?? list.parse?.(value);
  return typeof parsed === "string" ? `${quote(value)} ${parsed}`.toWellFormed() : null;
}
