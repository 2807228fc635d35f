import type { Mode } from "@nightjar/protocol";
import {
  criticalRemoval,
  pathsOf,
  protectedWrite,
  restrictFiles,
  unapprovedWrites,
} from "./judge-shell-files.ts";
import {
  allow,
  ask,
  byRule,
  deniedBy,
  deny,
  describeAccess,
  quote,
  refuseInPlan,
  review,
  runsFreely,
  under,
} from "./judgements.ts";
import type { Action, Judgement } from "./policy.ts";
import { type LayerRule, nameRule, type Rulebook } from "./rulebook.ts";
import { type Analysis, analyse, type Need } from "./shell/analysis.ts";
import type { Grammar } from "./shell/grammar.ts";
import { suspect, suspectProtected } from "./suspicion.ts";

type ShellAction = Action & { kind: "shell" };

export function judgeShell(action: ShellAction, mode: Mode, book: Rulebook, grammar: Grammar): Judgement {
  const analysis = analyse(action.command, action.cwd, grammar);
  const restrict = (list: "deny" | "ask"): Judgement | null => {
    const whole = book.forCall(list, action);
    if (whole) return byRule(whole, "This command", mode);
    return restrictCommands(analysis, book.rules[list], mode) ?? restrictFiles(analysis, list, mode, book);
  };
  const restricted =
    restrict("deny") ??
    confinePrograms(analysis, book) ??
    (mode === "plan" ? gatePlan(analysis) : null) ??
    restrict("ask");
  if (restricted) return restricted;
  const suspicion = suspect(analysis, action.command, action.cwd, book);
  if (suspicion) return under(suspicion.rule, ask(mode, suspicion.reason));
  const concern =
    criticalRemoval(analysis, action.cwd) ??
    (mode === "bypassPermissions" ? null : (protectedWrite(analysis) ?? suspectProtected(analysis)));
  if (concern !== null) return review(mode, concern);
  if (runsFreely(mode)) return allow("Commands run in the sandbox without approval in this mode.");
  const unclear = analysis.doubt ?? analysis.dynamic;
  if (unclear !== null)
    return ask(mode, `This command needs approval, and no rule can allow it: ${unclear}.`);
  return judgeNeeds(analysis, action, mode, book);
}

function confinePrograms({ programs, doubt }: Analysis, book: Rulebook): Judgement | null {
  for (const list of book.programLists) {
    const unlisted = programs.find((program) => !list.admits(program));
    if (unlisted) return deniedBy(list, quote(unlisted.written));
    if (doubt === null) continue;
    const reason = `This command cannot be checked against ${nameRule(list)}: ${doubt}. Spell out what it runs.`;
    return under(list, deny(reason));
  }
  return null;
}

/** It refuses and never asks, so that the plan is what a person finds waiting. No allow rule opens it. */
function gatePlan({ files, needs, doubt, dynamic }: Analysis): Judgement | null {
  const write = files.find((use) => use.access === "edit" && pathsOf(use).length > 0);
  if (write) return refuseInPlan(`${describeAccess("edit", write.word.text)} is refused.`);
  const need = needs.find(({ readOnly }) => !readOnly);
  if (need) return refuseInPlan(`${quote(suggest(need).text)} is not known to be read-only.`);
  const unclear = doubt ?? dynamic;
  return unclear === null ? null : refuseInPlan(`This command is not known to be read-only: ${unclear}.`);
}

function restrictCommands({ commands, scripts }: Analysis, rules: LayerRule[], mode: Mode): Judgement | null {
  for (const rule of rules) {
    const { command: pattern } = rule;
    if (pattern === undefined) continue;
    const found =
      commands.find((command) => pattern.restricts(command))?.written ??
      scripts.find((line) => pattern.restrictsScript(line));
    if (found !== undefined) return byRule(rule, quote(found), mode);
  }
  return null;
}

function judgeNeeds(analysis: Analysis, action: ShellAction, mode: Mode, book: Rulebook): Judgement {
  const ruleFor = ({ spellings, exactOnly }: Need): LayerRule | undefined =>
    book.forCall("allow", action) ??
    book.rules.allow.find(({ command }) =>
      spellings.some((spelling) => command?.allows(spelling, exactOnly)),
    );
  const needs = analysis.needs
    .filter(({ readOnly }) => !readOnly)
    .map((need) => ({ need, rule: ruleFor(need) }));
  const missing = [
    ...needs.filter(({ rule }) => rule === undefined).map(({ need }) => suggest(need)),
    ...unapprovedWrites(analysis, book),
  ];
  const [first] = missing;
  if (first === undefined) {
    const rule = needs[0]?.rule;
    return rule
      ? byRule(rule, "This command", mode)
      : allow("This command only reads, or writes where it may.");
  }
  const rules = missing.map(({ rule }) => rule);
  const reason = `${quote(first.text)} is not read-only, and no rule allows it.`;
  return ask(mode, reason, rules.every((rule) => rule !== null) ? rules : []);
}

function suggest({ spellings, exactOnly }: Need): { text: string; rule: string | null } {
  const innermost = spellings.at(-1);
  const rule = innermost?.rule ?? null;
  return { text: innermost?.written ?? "", rule: exactOnly && rule?.endsWith(" *)") ? null : rule };
}
