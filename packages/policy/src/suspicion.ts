import { posix } from "node:path";
import { pathsOf, sweepsUp } from "./judge-shell-files.ts";
import { quote } from "./judgements.ts";
import { isProtected } from "./places.ts";
import { isDefault, isReadDeny, type LayerRule, nameRule, type Rulebook } from "./rulebook.ts";
import type { Analysis, FileUse } from "./shell/analysis.ts";
import type { Spelling } from "./shell/command-pattern.ts";
import { isDynamic, type Word } from "./shell/word.ts";

/** With one of these in the line, what it names cannot be told by reading it. */
const DECODER = /^(base64|base32|basenc|xxd|rev|uudecode)$/;

/** Their arguments are patterns, and `props.key` there is no private key. */
const MATCHER = /^([ef]?grep|rg|sed|[gm]?awk|jq|yq|git)$/;

/** A rule that the command may break in a part that cannot be seen. */
export interface Suspicion {
  rule: LayerRule;
  reason: string;
}

export function suspect(analysis: Analysis, line: string, cwd: string, book: Rulebook): Suspicion | null {
  return suspectCommands(analysis, line, cwd, book) ?? suspectFiles(analysis, book);
}

/**
 * Under a rule that somebody wrote, all that cannot be seen is suspect. The defaults hold for every task, and the
 * kernel backs Read denies, so those two need a sign: the line must spell out what they name.
 */
function suspectCommands(analysis: Analysis, line: string, cwd: string, book: Rulebook): Suspicion | null {
  const { commands, programs, doubt } = analysis;
  if (doubt === null && !programs.some(({ words }) => words.some(isDynamic))) return null;
  const mentioned = mentionsIn([line, ...analysis.words.map(({ text }) => text)].join(" "));
  const isEncoded = programs.some((program) => runs(DECODER, program));
  const mayHide = (rule: LayerRule): boolean => {
    if (rule.command) return !isDefault(rule) || isEncoded || rule.command.isSpelledOut(mentioned, programs);
    if (!isReadDeny(rule)) return rule.tool === "Read" || rule.tool === "Edit";
    // `event.key` in a script is no private key.
    const names = [...mentioned].filter((word) => !(isDefault(rule) && /^\w+(\.\w+)+$/.test(word)));
    return names.some((name) => book.covers(rule, posix.resolve(cwd, name)));
  };
  const rules = [...book.rules.deny, ...book.rules.ask];
  const atStake = doubt === null ? undefined : rules.find(mayHide);
  if (atStake) {
    const reason = `This command cannot be checked against rules such as ${nameRule(atStake)}: ${doubt}.`;
    return { rule: atStake, reason };
  }
  for (const rule of rules) {
    const { command: pattern } = rule;
    if (pattern === undefined) continue;
    const isSpelledOut = pattern.isSpelledOut(mentioned, programs);
    const found = commands.find((command) =>
      isSpelledOut && pattern.mayLeadTo(command) ? true : !isDefault(rule) && pattern.mayRestrict(command),
    );
    if (found) {
      return {
        rule,
        reason: `Once it is expanded, ${quote(found.written)} may fall under the rule ${nameRule(rule)}.`,
      };
    }
  }
  return null;
}

function runs(names: RegExp, { words: [name] }: Spelling): boolean {
  return names.test(posix.basename(name?.shape ?? ""));
}

/** The words of a line at any depth of quoting, with what they may stand for. */
function mentionsIn(text: string): Set<string> {
  const words = text
    .replace(/\\[nt]\b|\\\n/g, " ")
    .replace(/['"\\]/g, "")
    .split(/[\s;&|<>(){}`=,]+|:-/);
  return new Set(
    words.filter(Boolean).flatMap((word) => {
      const forces = /^-[a-z]*f[a-z]*$|^\+[a-zA-Z]/.test(word);
      return [word, posix.basename(word), ...(forces ? ["--force", "-f"] : [])];
    }),
  );
}

/** A path known only at run time is suspect when the command line names a restricted one anywhere. */
function suspectFiles(analysis: Analysis, book: Rulebook): Suspicion | null {
  const matchers = analysis.programs.filter((program) => runs(MATCHER, program));
  const patterns = new Set(matchers.flatMap(({ words }) => words.map(({ text }) => text)));
  for (const use of possibleUses(analysis)) {
    const paths = pathsOf(use);
    const rule = [...book.onPaths("deny", use.access), ...book.onPaths("ask", use.access)]
      .filter((each) => each.path && !(patterns.has(use.word.text) && isDefault(each)))
      .find((each) => paths.some((path) => book.covers(each, path)) || sweepsUp(use, paths, each));
    if (rule) {
      return {
        rule,
        reason: `This command may reach ${quote(use.word.text)}, which falls under the rule ${nameRule(rule)}.`,
      };
    }
  }
  return null;
}

export function suspectProtected(analysis: Analysis): string | null {
  const use = possibleUses(analysis).find(
    (each) => each.access === "edit" && pathsOf(each).some(isProtected),
  );
  return use ? `This command may change the protected path ${quote(use.word.text)}.` : null;
}

/** Each word that an unknown path could turn out to be, with each access that is made to one. */
function possibleUses({ files, words }: Analysis): FileUse[] {
  const unknown = files.filter(({ word }) => isDynamic(word));
  const folders = [...new Set(unknown.flatMap((use) => use.folders))];
  const judged = new Set(files.filter(({ word }) => !isDynamic(word) && !word.glob).map(({ word }) => word));
  const candidates = words
    .filter(
      (word, index) => !judged.has(word) && !/\s|^(-|!|PATH=)/.test(word.shape) && !isLeftOut(words, index),
    )
    .map((word) => ({ ...word, shape: word.shape.replace(/^\w+=/, "") }));
  const accesses = [...new Set(unknown.map(({ access }) => access))];
  return accesses.flatMap((access) => candidates.map((word) => ({ access, word, folders })));
}

/** Named so that a search skips it, as in `-not -path './.git/*'`. */
function isLeftOut(words: Word[], index: number): boolean {
  const at = (offset: number): string => words[index + offset]?.shape ?? "";
  return (
    /^--exclude/.test(at(-1)) ||
    (/^[ef]?grep$/.test(at(-2)) && /^-\w*v/.test(at(-1))) ||
    (/^-i?(path|name|wholename)$/.test(at(-1)) && (/^(-not|!)$/.test(at(-2)) || at(1) === "-prune"))
  );
}
