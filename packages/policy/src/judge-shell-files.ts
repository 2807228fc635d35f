import { type Mode, type RuleSource, WORKSPACE_DIR } from "@nightjar/protocol";
import { editRule } from "./judge-file.ts";
import { ask, byRule, deniedBy, deny, describeAccess, quote, under } from "./judgements.ts";
import { isCritical, isProtected, isStream, isTemporary, PROTECTED_NAMES } from "./places.ts";
import type { Judgement } from "./policy.ts";
import { isReadDeny, type LayerRule, nameRule, type Rulebook } from "./rulebook.ts";
import type { Analysis, FileUse } from "./shell/analysis.ts";
import { resolveShape } from "./shell/folders.ts";
import { isDynamic, type Word } from "./shell/word.ts";
import { ANY, hasUnknown, knownParts, matches } from "./wildcards.ts";

const MAX_GLOB_GUESSES = 256;

/** Deny and ask rules on paths, applied to redirects and to the files of recognised programs. */
export function restrictFiles(
  analysis: Analysis,
  list: "deny" | "ask",
  mode: Mode,
  book: Rulebook,
): Judgement | null {
  for (const use of analysis.files) {
    const paths = pathsOf(use);
    const what = describeAccess(use.access, use.word.text);
    for (const rule of paths.length === 0 ? [] : book.onPaths(list, use.access)) {
      if (paths.some((path) => book.covers(rule, path))) return byRule(rule, what, mode);
      if (!sweepsUp(use, paths, rule)) continue;
      const reason = `${what} could take in files under the rule ${nameRule(rule)}.`;
      return under(rule, list === "deny" ? deny(`${reason} Name the files.`) : ask(mode, reason));
    }
    const confining = list === "deny" ? confiningList(use, book) : undefined;
    if (confining) return deniedBy(confining, what);
  }
  return null;
}

/** Only a path that is sure to be left out counts. The sandbox and delivery see to the rest. */
function confiningList({ access, word, folders }: FileUse, book: Rulebook): RuleSource | undefined {
  if (word.glob && access === "read") return undefined;
  const lists = folders
    .map((folder) => resolveShape(folder, word.shape))
    .map((path) => (hasUnknown(path) ? undefined : book.confining(access, path)));
  return lists.every(Boolean) ? lists[0] : undefined;
}

export function criticalRemoval({ files }: Analysis, cwd: string): string | null {
  const found = files.find((use) => use.removes && isCriticalRemoval(use, cwd));
  return found ? `Removing ${quote(found.word.text)} always needs approval.` : null;
}

export function protectedWrite({ files }: Analysis): string | null {
  for (const use of files.filter(({ access }) => access === "edit")) {
    const { text, shape, glob } = use.word;
    const guesses = glob && /(^|\/)\./.test(shape) ? globGuesses(use, PROTECTED_NAMES) : [];
    if ([...pathsOf(use), ...guesses].some(isProtected)) {
      return `${describeAccess("edit", text)} needs approval, since the path is protected.`;
    }
  }
  return null;
}

/** The redirects that write where no rule allows it. `rule` is null when none could. */
export function unapprovedWrites(
  { files }: Analysis,
  book: Rulebook,
): { text: string; rule: string | null }[] {
  return files
    .filter(({ isRedirect, access }) => isRedirect && access === "edit")
    .flatMap(({ word, folders }) =>
      folders
        .map((folder) => resolveShape(folder, word.shape))
        .map((path) => (word.glob || hasUnknown(path) ? null : path))
        .filter(
          (path) =>
            path === null || !(isStream(path) || isTemporary(path) || book.forPath("allow", "edit", path)),
        )
        .map((path) => ({ text: `> ${word.text}`, rule: path === null ? null : editRule(path) })),
    );
}

/** Where a word may point. What is unknown becomes a plain name, or at the start, the workspace. */
export function pathsOf({ word, folders }: Pick<FileUse, "word" | "folders">): string[] {
  return folders.map((folder) => concrete(folder, word.shape)).filter((path) => !isStream(path));
}

function concrete(folder: string, shape: string): string {
  const rooted = (path: string): string =>
    hasUnknown(path[0] ?? "") && /^.(\/|$)/.test(path) ? WORKSPACE_DIR + path.slice(1) : path;
  const path = resolveShape(rooted(folder), shape.length > 1 ? rooted(shape) : shape);
  return knownParts(path).join("x");
}

/** Whether a glob or a walk through a folder could reach what a rule names. What Read denies is not there to reach. */
export function sweepsUp(
  use: Pick<FileUse, "word" | "folders" | "recursive">,
  paths: string[],
  rule: LayerRule,
): boolean {
  const { path: pattern } = rule;
  if (pattern === undefined || isReadDeny(rule)) return false;
  const guesses = use.word.glob ? globGuesses(use, pattern.sampleNames) : [];
  if (guesses.some((path) => pattern.matches(path))) return true;
  return !!use.recursive && [...paths, ...guesses].some((path) => pattern.liesBelow(path));
}

/** The paths that a glob would give if files with these names existed. */
function globGuesses(
  { word, folders }: Pick<FileUse, "word" | "folders">,
  names: readonly string[],
): string[] {
  let shapes: string[][] = [[]];
  for (const segment of word.shape.split("/")) {
    const choices = [segment, ...names.filter((name) => globMatches(segment, name))];
    shapes = shapes.flatMap((start) => choices.map((choice) => [...start, choice])).slice(-MAX_GLOB_GUESSES);
  }
  return shapes.flatMap((parts) => folders.map((folder) => concrete(folder, parts.join("/"))));
}

function globMatches(segment: string, name: string): boolean {
  if (!/[*?[]/.test(segment) || (name.startsWith(".") && !segment.startsWith("."))) return false;
  return matches(segment.replace(/\[[^\][]*\]|[*?]/g, ANY), name);
}

function isCriticalRemoval({ word, folders }: FileUse, cwd: string): boolean {
  const { shape } = word;
  // If the variable is empty, `"$X"/*` is all of the root.
  if (isDynamic(word))
    return (hasUnknown(shape[0] ?? "") && /^\/\*?$/.test(knownParts(shape).join(""))) || isPwd(word);
  const emptied = /^(\/|~|\$)/.test(word.text) ? shape.replace(/\/\*$/, "/") : shape;
  return folders
    .map((folder) => resolveShape(folder, emptied))
    .some((path) => !hasUnknown(path) && isCritical(path, cwd));
}

function isPwd({ text }: Word): boolean {
  return /^(\$PWD|\$\{PWD\}|\$\(pwd\)|`pwd`)(\/\.\.)*\/?$/.test(text);
}
