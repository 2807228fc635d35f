import type { Mode } from "@nightjar/protocol";
import { guardFiles, restrictFiles, suspectFiles, unapprovedWrites } from "./judge-shell-files.ts";
import { allow, ask, byRule, quote } from "./judgements.ts";
import type { Action, Judgement } from "./policy.ts";
import { type LayerRule, nameRule, type Rulebook } from "./rulebook.ts";
import { type Analysis, analyse, type Need } from "./shell/analysis.ts";
import type { Grammar } from "./shell/grammar.ts";

type ShellAction = Action & { kind: "shell" };

export function judgeShell(action: ShellAction, mode: Mode, book: Rulebook, grammar: Grammar): Judgement {
  const analysis = analyse(action.command, action.cwd, grammar);
  for (const list of ["deny", "ask"] as const) {
    const whole = book.forCall(list, action);
    if (whole) return byRule(whole, "This command", mode);
    const restricted =
      restrictCommands(analysis, book.rules[list], mode) ?? restrictFiles(analysis, list, mode, book);
    if (restricted) return restricted;
  }
  const concern =
    guardFiles(analysis, action.cwd) ?? suspectCommands(analysis, book) ?? suspectFiles(analysis, book);
  if (concern !== null) return ask(mode, concern);
  if (mode === "acceptEdits")
    return allow("Commands run in the sandbox without approval in acceptEdits mode.");
  const unclear = analysis.doubt ?? analysis.dynamic;
  if (unclear !== null)
    return ask(mode, `This command needs approval, and no rule can allow it: ${unclear}.`);
  return judgeNeeds(analysis, action, mode, book);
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

/** What cannot be seen must not slip past a rule, in any mode. */
function suspectCommands({ commands, doubt }: Analysis, book: Rulebook): string | null {
  const rules = [...book.rules.deny, ...book.rules.ask];
  const atStake = rules.find(
    (rule) => rule.command !== undefined || rule.tool === "Read" || rule.tool === "Edit",
  );
  if (doubt !== null && atStake) {
    return `This command cannot be checked against rules such as ${nameRule(atStake)}: ${doubt}.`;
  }
  for (const rule of rules) {
    const found = commands.find((command) => rule.command?.mayRestrict(command));
    if (found)
      return `Once it is expanded, ${quote(found.written)} may fall under the rule ${nameRule(rule)}.`;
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
