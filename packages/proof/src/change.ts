import { namedFiles, type RepoFiles, readText } from "@nightjar/environment";
import type { Check, ProofSettings } from "@nightjar/protocol";
import { type Line, linesOnlyIn } from "./lines.ts";
import { compareManifest, isManifest } from "./manifests.ts";
import {
  isBuildFile,
  isCheckConfigByDefault,
  isDependencyList,
  isTestByDefault,
  matcherOf,
} from "./paths.ts";

/** Tests come first, so that a large change cannot crowd them out. */
const READ_FILES = 500;
const ABOUT_CHECKS = /test|surefire|failsafe|skip|exclude|ignore|lint|check|enforcer|flake8|mypy|addopts/i;
/** Of the files that a check's command names, these drive it. The others are what it looks at. */
const DRIVES_A_CHECK =
  /(makefile|justfile|taskfile\.ya?ml|\.mk|mvnw|gradlew)$|(^|\/)(scripts?|tools|hack|\.?ci)\/|(test|check|lint|verify|smoke|\bci\b)[^/]*$/i;

export interface ChangedFile {
  path: string;
  status: "added" | "changed" | "deleted";
  /** It is gone, and its content is at a new path. */
  isMoved: boolean;
  isTest: boolean;
  isCheckConfig: boolean;
  changesDependencies: boolean;
  /** For a manifest: what it holds once the base's check configuration is back in it. */
  withBaseChecks?: string;
  added: Line[];
  removed: Line[];
}

/** A commit against its base, as a proof sees it. */
export interface Change {
  files: ChangedFile[];
  baseHasTests: boolean;
}

export interface Commits {
  base: RepoFiles;
  change: RepoFiles;
}

type Settings = Pick<ProofSettings, "testPaths" | "checkConfigPaths">;

async function driversOf(checks: Check[], { base, change }: Commits): Promise<Set<string>> {
  const commands = checks.map(({ folder = ".", command }) => `cd '${folder}'\n${command}`).join("\n");
  const named = (await namedFiles(base, commands)).union(await namedFiles(change, commands));
  return new Set(named.values().filter((path) => DRIVES_A_CHECK.test(path)));
}

async function linesOf(
  path: string,
  { base, change }: Commits,
): Promise<Pick<ChangedFile, "added" | "removed">> {
  const [before, after] = await Promise.all([readText(base, path), readText(change, path)]);
  return { added: linesOnlyIn(after ?? "", before ?? ""), removed: linesOnlyIn(before ?? "", after ?? "") };
}

export async function readChange(commits: Commits, checks: Check[], settings: Settings): Promise<Change> {
  const { base, change } = commits;
  const isTest = matcherOf(settings.testPaths, isTestByDefault);
  const paths = [...new Set([...base.ids.keys(), ...change.ids.keys()])]
    .filter((path) => base.ids.get(path) !== change.ids.get(path))
    .sort();
  const toRead = new Set([...paths.filter(isTest), ...paths].slice(0, READ_FILES));
  const newContent = new Set(paths.flatMap((path) => (base.ids.has(path) ? [] : change.ids.get(path))));
  const drivers = await driversOf(checks, commits);
  const configuring = new Set<string>();
  const isCheckConfig = matcherOf(settings.checkConfigPaths, (path) => configuring.has(path));

  const files: ChangedFile[] = [];
  for (const path of paths) {
    const status = !base.ids.has(path) ? "added" : change.ids.has(path) ? "changed" : "deleted";
    const isRead = toRead.has(path) || isBuildFile(path);
    const lines = isRead ? await linesOf(path, commits) : { added: [], removed: [] };
    const manifest = await compareManifest(path, base, change);
    const tunesChecks =
      status === "changed" &&
      isBuildFile(path) &&
      [...lines.added, ...lines.removed].some(({ text }) => ABOUT_CHECKS.test(text));
    const isOpaque = status === "changed" && isManifest(path) && !manifest;
    const drives = drivers.has(path) && !isTest(path);
    if (tunesChecks || isOpaque || drives || manifest?.withBaseChecks || isCheckConfigByDefault(path))
      configuring.add(path);
    files.push({
      ...{ path, status, ...lines },
      isMoved: status === "deleted" && newContent.has(base.ids.get(path)),
      isTest: isTest(path),
      isCheckConfig: isCheckConfig(path),
      changesDependencies: manifest?.changesDependencies ?? isDependencyList(path),
      withBaseChecks: manifest?.withBaseChecks ?? undefined,
    });
  }
  return { files, baseHasTests: base.ids.keys().some(isTest) };
}
