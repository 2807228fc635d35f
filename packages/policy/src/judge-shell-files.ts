import type { Mode } from "@nightjar/protocol";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { editRule } from "./judge-file.ts";
import { ask, byRule, deny, describeAccess, quote } from "./judgements.ts";
import { isCritical, isProtected, isStream, isTemporary, PROTECTED_NAMES } from "./places.ts";
import type { Judgement } from "./policy.ts";
import { type LayerRule, nameRule, type Rulebook } from "./rulebook.ts";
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
      if (paths.some((path) => rule.path?.matches(path) ?? true)) return byRule(rule, what, mode);
      if (!sweepsUp(use, paths, rule)) continue;
      const reason = `${what} could take in files under the rule ${nameRule(rule)}.`;
      const advice =
        use.access === "read" ? "Name the files, or search with the Grep tool." : "Name the files.";
      return list === "deny" ? deny(`${reason} ${advice}`) : ask(mode, reason);
    }
  }
  return null;
}

/** A path known only at run time is suspect when the command line names a restricted one anywhere. */
export function suspectFiles({ files, words }: Analysis, book: Rulebook): string | null {
  const unknown = files.filter(({ word }) => isDynamic(word));
  const folders = [...new Set(unknown.flatMap((use) => use.folders))];
  for (const access of new Set(unknown.map((use) => use.access))) {
    const rules = [...book.onPaths("deny", access), ...book.onPaths("ask", access)];
    for (const word of words.filter((each) => !/\s/.test(each.shape))) {
      const use = { access, word: { ...word, shape: word.shape.replace(/^\w+=/, "") }, folders };
      const paths = pathsOf(use);
      const rule = rules.find(
        (each) => paths.some((path) => each.path?.matches(path)) || sweepsUp(use, paths, each),
      );
      if (rule)
        return `This command may reach ${quote(word.text)}, which falls under the rule ${nameRule(rule)}.`;
      if (access === "edit" && paths.some(isProtected))
        return `This command may change the protected path ${quote(word.text)}.`;
    }
  }
  return null;
}

/** Protected paths and critical removals, which no rule can allow. */
export function guardFiles({ files }: Analysis, cwd: string): string | null {
  for (const use of files.filter(({ access }) => access === "edit")) {
    const { text, shape } = use.word;
    if (use.removes && isCriticalRemoval(use, cwd)) return `Removing ${quote(text)} always needs approval.`;
    const guesses = use.word.glob && /(^|\/)\./.test(shape) ? globGuesses(use, PROTECTED_NAMES) : [];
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
function pathsOf({ word, folders }: Pick<FileUse, "word" | "folders">): string[] {
  return folders.map((folder) => concrete(folder, word.shape)).filter((path) => !isStream(path));
}

function concrete(folder: string, shape: string): string {
  const rooted = (path: string): string =>
    hasUnknown(path[0] ?? "") && /^.(\/|$)/.test(path) ? WORKSPACE_DIR + path.slice(1) : path;
  const path = resolveShape(rooted(folder), shape.length > 1 ? rooted(shape) : shape);
  return knownParts(path).join("x");
}

/** Whether a glob or a walk through a folder could reach what a rule names. */
function sweepsUp(
  use: Pick<FileUse, "word" | "folders" | "recursive">,
  paths: string[],
  { path: pattern }: LayerRule,
): boolean {
  if (pattern === undefined) return false;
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
