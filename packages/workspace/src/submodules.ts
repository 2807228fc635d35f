import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { ANY_NAME, type Hides } from "./hidden-files.ts";
import type { TaskStore } from "./task-store.ts";
import {
  displayPath,
  filesAt,
  fromRecords,
  listPaths,
  type RawPath,
  rawPath,
  SUBMODULE_MODE,
} from "./trees.ts";

export interface Submodule {
  path: RawPath;
  commit: string;
  /** Its entry in .gitmodules. */
  settings: Record<string, string>;
}

const FUNCTIONS = readFileSync(new URL("scripts/fetch-submodules.sh", import.meta.url), "utf8");
const MODULES_FILE = ".gitmodules";

/** As a bash word of plain ASCII, whatever bytes it holds. */
function quote(raw: string): string {
  return `$'${raw.replace(/[^\w ./:@=+~-]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`)}'`;
}

/** The base's, less the hidden ones. */
export async function submodulesOf(
  { objects, mirror, start }: TaskStore,
  hides: Hides,
): Promise<Submodule[]> {
  const links = (await filesAt(mirror, start.head)).filter(
    ({ mode, path }) => mode === SUBMODULE_MODE && !hides(path) && !hides(`${path}/${ANY_NAME}`),
  );
  if (links.length === 0) return [];
  const listed = await objects.tryGit([
    "config",
    "-z",
    "--no-includes",
    "--list",
    `--blob=${start.tree}:${MODULES_FILE}`,
  ]);
  const entries = new Map<string, Submodule["settings"]>();
  for (const record of listed.ok && !hides(MODULES_FILE) ? fromRecords(listed.stdout) : []) {
    const [, name, key = "", value = ""] = /^submodule\.(.+)\.(\w+)\n(.*)$/s.exec(record) ?? [];
    if (name) entries.set(name, { ...entries.get(name), [key]: value });
  }
  const byPath = new Map(entries.values().map((settings) => [settings.path, settings]));
  return links.map(({ path, id }) => ({ path, commit: id, settings: byPath.get(path) ?? {} }));
}

function isReachable({ settings: { url = "" } }: Submodule, repoUrl: string): boolean {
  if (/^\.\.?\//.test(url)) return !isAbsolute(repoUrl);
  return /^[^/]+:/.test(url) && !url.startsWith("file:");
}

export function submoduleWarnings(submodules: Submodule[], repoUrl: string): string[] {
  const lost = submodules.filter((one) => one.settings.update !== "none" && !isReachable(one, repoUrl));
  if (lost.length === 0) return [];
  return [
    `These submodules stay empty: ${listPaths(lost.map(({ path }) => displayPath(path)))}. A sandbox cannot reach a path, or a URL relative to one. Give each an HTTPS or SSH URL in .gitmodules, or register the repo by its URL.`,
  ];
}

/** It names each commit and URL, so that it changes when they do, and only then. */
export function submoduleScript(submodules: Submodule[], repoUrl: string): string | null {
  const wanted = submodules.filter((one) => one.settings.update !== "none" && isReachable(one, repoUrl));
  if (wanted.length === 0) return null;
  const url = isAbsolute(repoUrl) ? "/" : rawPath(repoUrl);
  return [
    "(",
    "set +eu",
    FUNCTIONS,
    ...wanted.map(({ commit, settings }) => `# ${commit} ${quote(settings.url ?? "")}`),
    `cd ${WORKSPACE_DIR} || exit`,
    `fetch_all "$(web_url ${quote(url)} '')" '' ${wanted.map(({ path }) => quote(path)).join(" ")}`,
    'exit "$failed"',
    ")",
  ].join("\n");
}
