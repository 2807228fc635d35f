import { isUtf8 } from "node:buffer";
import { INPUT_LIMITS, RepoSettings, requiredText } from "@nightjar/protocol";
import { getEncoding } from "encoding-sniffer/sniffer";
import { type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { quote } from "./judgements.ts";
import { SETTINGS_LISTS, type SettingsList } from "./settings.ts";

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

/** Reads a repo's `.claude/settings.json`. What would lose a deny or an ask is a failure, not a notice. */
export function readSettingsFile(path: string, bytes: Uint8Array): SettingsFile {
  const encoding = getEncoding(bytes, { userEncoding: "UTF-8" });
  const text = new TextDecoder(encoding).decode(bytes);
  const locate = (remark: Remark): string =>
    `${path}, line ${text.slice(0, remark.offset).split(/\r\n?|\n/).length}: ${remark.text}.`;
  try {
    if (encoding === "UTF-8" && !isUtf8(bytes)) {
      throw new UnreadableError(text.indexOf("\uFFFD"), "the file is not saved as UTF-8");
    }
    const remarks: Remark[] = [];
    const settings = text.trim() === "" ? {} : RepoSettings.parse(readObject(parseJson(text), [], remarks));
    const notices = remarks.slice(0, MAX_NOTICES).map(locate);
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

function readObject(node: Node, path: string[], remarks: Remark[]): Record<string, unknown> {
  if (node.type !== "object") {
    throw new UnreadableError(node.offset, `${path.join(".") || "the settings"} must be an object`);
  }
  const read: Record<string, unknown> = {};
  for (const { offset, children: [name, value] = [] } of node.children ?? []) {
    const key = String(name?.value);
    const inner = [...path, key];
    const list = SETTINGS_LISTS.find((known) => inner.every((part, index) => known.path[index] === part));
    if (key === "$schema" || value === undefined || value.type === "null") continue;
    if (list === undefined) {
      const meant = restrictionMeantBy(key);
      if (meant) throw new UnreadableError(offset, `${quote(inner.join("."))} is no setting: write ${meant}`);
      remarks.push({ offset, text: `${quote(inner.join("."))} is not supported, and was ignored` });
    } else if (key in read) {
      throw new UnreadableError(offset, `${inner.join(".")} is given twice`);
    } else {
      const isList = list.path.length === inner.length;
      read[key] = isList ? readList(value, list, remarks) : readObject(value, inner, remarks);
    }
  }
  return read;
}

/** For a key that is misspelt or misplaced, and would take its restrictions with it. */
function restrictionMeantBy(key: string): string | undefined {
  if (/^permissions?$/i.test(key)) return "permissions";
  const isMeant = ({ path, restricts }: SettingsList): boolean =>
    restricts && path.at(-1)?.toLowerCase() === key.toLowerCase();
  return SETTINGS_LISTS.find(isMeant)?.path.join(".");
}

function readList({ type, offset, children = [] }: Node, list: SettingsList, remarks: Remark[]): string[] {
  const name = list.path.join(".");
  if (type !== "array") throw new UnreadableError(offset, `${name} must be a list`);
  if (children.length > INPUT_LIMITS.rulesPerList) {
    throw new UnreadableError(offset, `${name} has more than ${INPUT_LIMITS.rulesPerList} entries`);
  }
  return children.flatMap((child, index) => {
    const problem = entryProblem(child, list);
    if (problem === null) return child.value as string;
    if (list.restricts)
      throw new UnreadableError(child.offset, `${name}.${index} cannot be enforced, since ${problem}`);
    remarks.push({ offset: child.offset, text: `${name}.${index} was dropped, since ${problem}` });
    return [];
  });
}

function entryProblem({ value }: Node, list: SettingsList): string | null {
  if (typeof value !== "string") return "it is not a string";
  const parsed = Entry.safeParse(value).error?.issues[0]?.message ?? list.parse(value);
  return typeof parsed === "string" ? `${quote(value)} ${parsed}`.toWellFormed() : null;
}
