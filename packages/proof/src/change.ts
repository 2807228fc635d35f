import { folderOf, type RepoFiles, readText } from "@nightjar/environment";
import type { Check, ProofSettings } from "@nightjar/protocol";
import { driversAmong } from "./drivers.ts";
import { type InlineTests, inlineTestsOf } from "./inline-tests.ts";
import { type Line, linesOnlyIn } from "./lines.ts";
import { compareManifest, isManifest } from "./manifests.ts";
import { BUILD_FILES, CHECK_CONFIG, DEPENDENCY_LISTS, matcherOf, TESTS } from "./paths.ts";

/** Tests come first, so that a large change cannot crowd them out. */
const READ_FILES = 500;
const ABOUT_CHECKS =
  /test|surefire|failsafe|skip|exclude|ignore|lint|check|enforcer|flake8|mypy|addopts|^- *["']!/i;
const DECLARES_A_DEPENDENCY =
  /^\w*(Implementation|CompileOnly|RuntimeOnly|Api)\b|^(implementation|api|<PackageReference)\b|^<(scope|groupId|artifactId)>(?!.*plugin)/;
/** In a Maven, Gradle, pnpm, Go or CMake workspace. */
const NAMES_A_MEMBER = /^(<module>|include\b|- *["']?[\w.*/-]+["']?$|(use +)?\.\/|add_subdirectory\b)/;

export interface ChangedFile {
  path: string;
  status: "added" | "changed" | "deleted";
  /** It is gone, and its content is at a new path. */
  isMoved: boolean;
  isTest: boolean;
  isCheckConfig: boolean;
  changesDependencies: boolean;
  /** For a manifest: what it holds once the base's check configuration is back in it. */
  withBaseChecks: string | null;
  inlineTests: InlineTests | null;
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
  /** All that differ, if only in their mode. */
  paths: string[];
}

type Settings = Pick<ProofSettings, "testPaths" | "checkConfigPaths">;
type Content = Pick<ChangedFile, "added" | "removed" | "inlineTests">;

const UNREAD: Content = { added: [], removed: [], inlineTests: null };

async function contentOf(path: string, { base, change }: Commits): Promise<Content> {
  const [before, after] = await Promise.all([readText(base, path), readText(change, path)]);
  return {
    added: linesOnlyIn(after ?? "", before ?? ""),
    removed: linesOnlyIn(before ?? "", after ?? ""),
    inlineTests:
      path.endsWith(".rs") && before !== null && after !== null ? inlineTestsOf(before, after) : null,
  };
}

function tunesChecks({ added, removed }: Content): boolean {
  const isAboutChecks = ({ text }: Line): boolean =>
    ABOUT_CHECKS.test(text) && !DECLARES_A_DEPENDENCY.test(text);
  const dropsMember = ({ text }: Line): boolean =>
    NAMES_A_MEMBER.test(text) && !added.some((line) => line.text.startsWith(text.replace(/\)$/, "")));
  return [...added, ...removed].some(isAboutChecks) || removed.some(dropsMember);
}

/** A manifest that comes or goes with its whole folder is a new or removed package, and changes no other's checks. */
function isInLastingFolder(path: string, { base, change }: Commits): boolean {
  const start = folderOf(path) && `${folderOf(path)}/`;
  return [base, change].every(({ ids }) => ids.keys().some((other) => other.startsWith(start)));
}

export async function readChange(commits: Commits, checks: Check[], settings: Settings): Promise<Change> {
  const { base, change, paths } = commits;
  const configuring = new Set<string>();
  const isTest = matcherOf([...TESTS, ...settings.testPaths]);
  const isCheckConfig = matcherOf([...CHECK_CONFIG, ...settings.checkConfigPaths], (path) =>
    configuring.has(path),
  );
  const [isBuildFile, isDependencyList] = [matcherOf(BUILD_FILES), matcherOf(DEPENDENCY_LISTS)];
  const others = paths.filter((path) => !isTest(path));
  const toRead = new Set([...paths.filter(isTest), ...others].slice(0, READ_FILES));
  const newContent = new Set(paths.flatMap((path) => (base.ids.has(path) ? [] : change.ids.get(path))));
  const drivers = (await driversAmong(others, checks, base)).union(
    await driversAmong(others, checks, change),
  );

  const files: ChangedFile[] = [];
  for (const path of paths) {
    const status = !base.ids.has(path) ? "added" : change.ids.has(path) ? "changed" : "deleted";
    const content = toRead.has(path) || isBuildFile(path) ? await contentOf(path, commits) : UNREAD;
    const manifest = await compareManifest(path, base, change);
    const changesChecks = isManifest(path)
      ? manifest?.withBaseChecks !== null
      : isBuildFile(path) && tunesChecks(content);
    if (drivers.has(path) || (changesChecks && isInLastingFolder(path, commits))) configuring.add(path);
    files.push({
      ...{ path, status, ...content },
      isMoved: status === "deleted" && newContent.has(base.ids.get(path)),
      isTest: isTest(path),
      isCheckConfig: isCheckConfig(path),
      changesDependencies: manifest?.changesDependencies ?? isDependencyList(path),
      withBaseChecks: status === "deleted" ? null : (manifest?.withBaseChecks ?? null),
    });
  }
  return { files, baseHasTests: base.ids.keys().some(isTest) };
}
