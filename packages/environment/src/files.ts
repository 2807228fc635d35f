import { posix } from "node:path";
import { getEncoding } from "encoding-sniffer/sniffer";
import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import type { RepoFiles } from "./contract.ts";

/** The message names the file, and the line where that is known. */
export class BrokenFileError extends Error {}

export function decode(bytes: Buffer): string {
  return new TextDecoder(getEncoding(bytes, { userEncoding: "UTF-8" })).decode(bytes).replace(/\r\n?/g, "\n");
}

export async function readText(files: RepoFiles, path: string): Promise<string | null> {
  const bytes = files.ids.has(path) ? await files.read(path) : null;
  return bytes && decode(bytes);
}

export function brokenAt(path: string, text: string, offset: number, cause: string): BrokenFileError {
  return new BrokenFileError(`${path}, line ${text.slice(0, offset).split("\n").length}: ${cause}.`);
}

/** Comments and trailing commas are allowed. */
export function parseJsonTree(path: string, text: string): Node {
  const errors: ParseError[] = [];
  const tree = explained(path, () => parseTree(text, errors, { allowTrailingComma: true }));
  const [first] = errors;
  if (tree && !first) return tree;
  if (!first || text.trim() === "") throw brokenAt(path, text, 0, "the file is empty");
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
  throw brokenAt(path, text, first.offset, cause.toLowerCase());
}

/** Reads YAML, TOML or else JSON, by the file's name. Undefined when there is nothing to read. */
async function readData(files: RepoFiles, path: string): Promise<unknown> {
  const text = await readText(files, path);
  if (text === null) return undefined;
  if (/\.ya?ml$/.test(path))
    return explained(path, () => parseYaml(text, { merge: true, uniqueKeys: false, logLevel: "error" }));
  if (/(\.toml|Pipfile|rust-toolchain)$/.test(path))
    return explained(path, () => parseToml(text, { integersAsBigInt: "asNeeded" }));
  return explained(path, () => getNodeValue(parseJsonTree(path, text)));
}

/** Like `readData`, but a broken file is undefined too, and `report` hears why. */
export async function tryData(
  files: RepoFiles,
  path: string,
  report: (message: string) => void = () => {},
): Promise<unknown> {
  try {
    return await readData(files, path);
  } catch (error) {
    if (!(error instanceof BrokenFileError)) throw error;
    report(error.message);
    return undefined;
  }
}

function explained<T>(path: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (error instanceof BrokenFileError || !(error instanceof Error)) throw error;
    const line = at(error, "line") ?? at(error, "linePos", "0", "line");
    const cause = error.message.split("\n")[0]?.replace(/( at line \d+, column \d+)?[:.]?$/, "");
    throw new BrokenFileError(`${path}${line ? `, line ${line}` : ""}: ${cause}.`);
  }
}

/** What parsed data holds at a path of keys, whatever its shape turned out to be. */
export function at(data: unknown, ...keys: string[]): unknown {
  let value = data;
  for (const key of keys) value = isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return value;
}

export function textAt(data: unknown, ...keys: string[]): string | undefined {
  const value = at(data, ...keys);
  return typeof value === "string" ? value : undefined;
}

export function entriesAt(data: unknown, ...keys: string[]): [string, unknown][] {
  const value = at(data, ...keys);
  return isObject(value) ? Object.entries(value) : [];
}

/** A list's strings, or a lone string as a list. */
export function textsAt(data: unknown, ...keys: string[]): string[] {
  return [at(data, ...keys)].flat().filter((item) => typeof item === "string");
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** "" is the repo's top. */
export function folderOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

export function inFolder(folder: string, path: string): string {
  return posix.join(folder, path).replace(/\/$/, "").replace(/^\.$/, "");
}

export async function submodulePaths(files: RepoFiles): Promise<string[]> {
  const text = (await readText(files, ".gitmodules")) ?? "";
  return [...text.matchAll(/^[ \t]*path[ \t]*=[ \t]*(?:"([^"\n]*)"|([^#;\n]*))/gim)]
    .map(([, quoted, bare]) => inFolder("", quoted ?? bare?.trim() ?? ""))
    .filter((path) => files.ids.has(path));
}
