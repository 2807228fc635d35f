import { type ConfigItem, type ConfigKind, isRecord, WORKSPACE_DIR } from "@nightjar/protocol";
import { getNodeValue, type ParseError, parseTree } from "jsonc-parser";
import { joinPath, type Tree, type Unread } from "./tree.ts";

export const PLUGINS_DIR = "/var/nightjar/plugins";

export type Json = Record<string, unknown>;

export function listOf(value: unknown): unknown[] {
  return value === undefined || value === null ? [] : [value].flat();
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function pluginRoot(name: string): string {
  return `${PLUGINS_DIR}/${name}/root`;
}

/** Comments and trailing commas are let through. */
export async function readJson(tree: Tree, path: string): Promise<{ json: Json } | Unread> {
  const file = await tree.text(path);
  if ("why" in file) return file;
  if (file.text.trim() === "") return { json: {} };
  try {
    const errors: ParseError[] = [];
    const root = parseTree(file.text, errors, { allowTrailingComma: true });
    const line = errors[0] && file.text.slice(0, errors[0].offset).split("\n").length;
    if (line) return { why: `It is not valid JSON, from line ${line}.` };
    const json: unknown = root && getNodeValue(root);
    return isRecord(json) ? { json } : { why: "It must hold a JSON object." };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { why: "Its values nest too deeply." };
  }
}

/** A repo or a plugin, and what became of each thing in it. */
export class Place {
  readonly tree: Tree;
  readonly plugin: string | null;
  readonly items: ConfigItem[] = [];

  constructor(tree: Tree, plugin: string | null = null) {
    this.tree = tree;
    this.plugin = plugin;
  }

  /** For a path or a name: a plugin's have its own name in front. */
  qualified(name: string): string {
    return this.plugin ? `${this.plugin}:${name}` : name;
  }

  inSandbox(path: string): string {
    return joinPath(this.plugin ? pluginRoot(this.plugin) : WORKSPACE_DIR, path);
  }

  withPlaces(text: string): string {
    const inRepo = text.replace(/\$\{CLAUDE_PROJECT_DIR\}/g, WORKSPACE_DIR);
    if (!this.plugin) return inRepo;
    const root = pluginRoot(this.plugin);
    return inRepo.replace(/\$\{CLAUDE_PLUGIN_(ROOT|DATA)\}/g, (_, which) =>
      which === "ROOT" ? root : `${root}.data`,
    );
  }

  note(kind: ConfigKind, name: string, path: string, status: ConfigItem["status"], notes: string[]): void {
    this.items.push({ kind, name, source: this.qualified(path), status, tokens: 0, notes });
  }

  skip(kind: ConfigKind, path: string, why: string, name = path): void {
    this.note(kind, name, path, "skipped", [why]);
  }

  /** Null for a file that is not there, or that is skipped. */
  async json(kind: ConfigKind, path: string): Promise<Json | null> {
    const read = await readJson(this.tree, path);
    if ("json" in read) return read.json;
    if (!read.isMissing) this.skip(kind, path, read.why);
    return null;
  }

  async list(kind: ConfigKind, folder: string): Promise<string[]> {
    const { files, unread } = await this.tree.list(folder);
    for (const { path, why } of unread) this.skip(kind, path, why);
    return files.filter((path) => !/(^|\/)\.(git\w*|keep|DS_Store)$/.test(path));
  }

  async listMarkdown(kind: ConfigKind, folder: string): Promise<string[]> {
    const { true: markdown = [], false: others = [] } = Object.groupBy(
      await this.list(kind, folder),
      (path) => (/\.md$/i.test(path) ? "true" : "false"),
    );
    for (const path of others) this.skip(kind, path, "Only .md files are read from this folder.");
    return markdown;
  }
}
