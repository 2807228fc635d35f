import { isRecord } from "@nightjar/protocol";
import { parseDocument } from "yaml";
import { z } from "zod";
import { CONFIG_LIMITS } from "./limits.ts";
import { type Json, listOf } from "./place.ts";
import type { Tree, Unread } from "./tree.ts";

const OPENING = /^\s*-{3,}[^\S\n]*\n/;
const CLOSING = /^(-{3,}|\.{3})[^\S\n]*$/m;
const KEY_LINE = /^([A-Za-z][\w-]*)[^\S\n]*:(?!\/\/)(.*)$/;
/** Descriptions run on over lines such as `user: "..."`, so only these end one. */
const KNOWN_KEYS = new Set(
  `name description tools allowedtools disallowedtools model color paths argumenthint arguments whentouse
  disablemodelinvocation userinvocable context agent hooks skills permissionmode maxturns isolation mcpservers
  memory background effort license version metadata`.split(/\s+/),
);
/** They are for people and catalogues, and change nothing that an agent does. */
export const DESCRIPTIVE_KEYS: ReadonlySet<string> = new Set(
  `name description title license version author metadata compatibility tags keywords category
  homepage`.split(/\s+/),
);

function folded(key: string): string {
  return key.replace(/[-_]/g, "").toLowerCase();
}

/** Every scalar stays text, so that `name: 2024` and `description: no` mean what they say. */
function parseYaml(text: string): Json | null {
  const document = parseDocument(text, { schema: "failsafe", uniqueKeys: false, logLevel: "silent" });
  if (document.errors.length > 0) return null;
  try {
    // An alias can make a value hold itself.
    const value: unknown = document.toJS({ maxAliasCount: 0 }) ?? {};
    return isRecord(value) ? value : null;
  } catch {
    // A glob such as *.ts reads as an alias that nothing defines.
    return null;
  }
}

function unquoted(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/s, "$2");
}

function looseValue([first = "", ...others]: string[]): unknown {
  const filled = others.filter((line) => line.trim() !== "" && !/^\s*#/.test(line));
  if (first.trim() === "" && filled.every((line) => /^\s*- /.test(line)))
    return filled.map((line) => unquoted(line.replace(/^\s*- /, "")));
  return unquoted([first.replace(/^\s*[|>][+-]?\s*$/, ""), ...others.map((line) => line.trim())].join("\n"));
}

/** Each key by itself, so that one which is not YAML, such as `description: Use when: x`, costs no other. */
function parseLoosely(text: string): Json {
  const chunks: { key: string; lines: string[] }[] = [];
  const indent = /^[ \t]*/.exec(text.replace(/^\n+/, ""))?.[0] ?? "";
  for (const line of text
    .split("\n")
    .map((each) => (each.startsWith(indent) ? each.slice(indent.length) : each))) {
    const [, key, rest = ""] = KEY_LINE.exec(line) ?? [];
    const last = chunks.at(-1);
    if (key && (KNOWN_KEYS.has(folded(key)) || folded(last?.key ?? "") !== "description"))
      chunks.push({ key, lines: [rest] });
    else last?.lines.push(line);
  }
  return Object.fromEntries(
    chunks.map(({ key, lines }) => {
      const parsed = parseYaml(`${key}: ${lines.join("\n")}`);
      return [key, parsed && Object.keys(parsed).length === 1 ? parsed[key] : looseValue(lines)];
    }),
  );
}

/** Splits at separators that no bracket encloses, as in `Bash(git add *), Read` and `*.{ts,js}, docs/**`. */
function splitList(text: string, separator: RegExp): string[] {
  const parts = [""];
  let depth = 0;
  for (const character of text.replace(/^\[(.*)\]$/s, "$1")) {
    if ("({".includes(character)) depth++;
    if (")}".includes(character)) depth = Math.max(depth - 1, 0);
    if (depth === 0 && separator.test(character)) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts.map(unquoted).filter(Boolean);
}

/** YAML takes `[file]` for a list and `Bash(a: b)` for a map, where people mean text. */
function asText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(asText).join(", ")}]`;
  if (!isRecord(value)) return String(value ?? "").trim();
  return Object.entries(value)
    .map(([key, inner]) => `${key}: ${asText(inner)}`)
    .join(" ");
}

/** A Markdown file with front matter. It knows which of its fields nobody has asked for. */
export class Document {
  readonly realPath: string;
  readonly body: string;
  readonly #notes: string[];
  readonly #fields: Map<string, { key: string; value: unknown }>;
  readonly #asked = new Set(DESCRIPTIVE_KEYS);

  constructor(realPath: string, fields: Json, body: string, notes: string[]) {
    this.realPath = realPath;
    this.body = body.trim();
    this.#notes = [...notes];
    const given = Object.entries(fields).filter(([, value]) => !/^(|null|~)$/.test(asText(value)));
    this.#fields = new Map(given.map(([key, value]) => [folded(key), { key, value }]));
  }

  get notes(): string[] {
    const unasked = [...this.#fields].filter(([name]) => !this.#asked.has(name));
    if (unasked.length === 0) return this.#notes;
    return [...this.#notes, `Not supported, and ignored: ${unasked.map(([, { key }]) => key).join(", ")}.`];
  }

  remark(note: string): void {
    this.#notes.push(note);
  }

  text(key: string): string | null {
    return asText(this.#value(key)) || null;
  }

  list(key: string, separator = /[,\s]/): string[] | null {
    const value = this.#value(key);
    return value === undefined ? null : listOf(value).flatMap((entry) => splitList(asText(entry), separator));
  }

  flag(key: string): boolean | null {
    return this.choice(key, z.stringbool(), "true or false");
  }

  choice<Value>(key: string, schema: z.ZodType<Value>, expected: string): Value | null {
    const text = this.text(key);
    if (text === null) return null;
    const parsed = schema.safeParse(text);
    if (!parsed.success) this.remark(`Its ${key} must be ${expected}, and is ignored.`);
    return parsed.data ?? null;
  }

  #value(key: string): unknown {
    this.#asked.add(folded(key));
    return this.#fields.get(folded(key))?.value;
  }
}

export async function readDocument(tree: Tree, path: string): Promise<Document | Unread> {
  const file = await tree.text(path);
  if ("why" in file) return file;
  const { realPath, text, notes } = file;
  const rest = text.replace(OPENING, "");
  const firstLine = rest.split("\n", 50).find((line) => !/^\s*(#|$)/.test(line)) ?? "";
  const closing = CLOSING.exec(rest);
  // Otherwise the dashes are a rule across the page.
  const hasFields = rest !== text && (KEY_LINE.test(firstLine.trim()) || /^\s*[{"']/.test(firstLine));
  if (!hasFields) {
    const isBlank = rest !== text && closing && rest.slice(0, closing.index).trim() === "";
    return new Document(realPath, {}, isBlank ? rest.slice(closing.index + closing[0].length) : text, notes);
  }
  if (!closing) return { why: "Its front matter has no closing line of three dashes." };
  if (closing.index > CONFIG_LIMITS.frontMatterChars)
    return { why: `Its front matter is longer than ${CONFIG_LIMITS.frontMatterChars} characters.` };
  const head = rest.slice(0, closing.index);
  const body = rest.slice(closing.index + closing[0].length);
  return new Document(realPath, parseYaml(head) ?? parseLoosely(head), body, notes);
}
