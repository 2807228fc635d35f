import { type Mode, RepoSettings, type RuleSource } from "@nightjar/protocol";
import type { Judgement } from "./policy.ts";
import { parseRule } from "./rule.ts";
import { type LayerRule, nameRule, sourceOf } from "./rulebook.ts";

const MAX_QUOTED_CHARS = 200;

export function allow(reason: string): Judgement {
  return { decision: "allow", reason, rules: [] };
}

export function deny(reason: string): Judgement {
  return { decision: "deny", reason, rules: [] };
}

/** In `dontAsk`, nobody is there to answer. `rules` are offered only if all of them can be saved. */
export function ask(mode: Mode, reason: string, rules: string[] = []): Judgement {
  if (mode === "dontAsk") return deny(`${reason} This task runs in dontAsk mode, so it is refused.`);
  const allowed = [...new Set(rules)];
  const savable =
    RepoSettings.safeParse({ permissions: { allow: allowed } }).success &&
    allowed.every((rule) => typeof parseRule(rule, "allow") !== "string");
  return { decision: "ask", reason, rules: savable ? allowed : [] };
}

/** A question that no rule demands, which in `auto` goes to the classifier first. */
export function review(mode: Mode, reason: string, rules: string[] = []): Judgement {
  const asked = ask(mode, reason, rules);
  return mode === "auto" ? { ...asked, decision: "classify" } : asked;
}

/** Whether edits and commands run unless something speaks against them. */
export function runsFreely(mode: Mode): boolean {
  return mode === "acceptEdits" || mode === "auto" || mode === "bypassPermissions";
}

export const PLAN_REFUSAL =
  "In plan mode only reading is allowed: present your plan with the ExitPlanMode tool first.";

export function refuseInPlan(reason: string): Judgement {
  return deny(`${reason} ${PLAN_REFUSAL}`);
}

export function under(rule: RuleSource, judgement: Judgement): Judgement {
  return { ...judgement, rule: sourceOf(rule) };
}

/** `what` starts the sentence, as in "Reading `.env`". */
export function deniedBy(rule: RuleSource, what: string): Judgement {
  return under(rule, deny(`${what} is denied by the rule ${nameRule(rule)}.`));
}

export function byRule(rule: LayerRule, what: string, mode: Mode): Judgement {
  if (rule.list === "deny") return deniedBy(rule, what);
  if (rule.list === "allow") return under(rule, allow(`${what} is allowed by the rule ${nameRule(rule)}.`));
  return under(rule, ask(mode, `${what} needs approval under the rule ${nameRule(rule)}.`));
}

/** A command or a path inside a reason: one short line that can be stored. */
export function quote(text: string): string {
  const line = text.replace(/[\p{Cc}\uFFFF]+/gu, " ");
  return `\`${line.length > MAX_QUOTED_CHARS ? `${line.slice(0, MAX_QUOTED_CHARS)}…` : line}\``.toWellFormed();
}

export function describeAccess(access: "read" | "edit", path: string): string {
  return `${access === "read" ? "Reading" : "Changing"} ${quote(path)}`;
}
