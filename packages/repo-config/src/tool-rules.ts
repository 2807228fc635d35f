import { settingsProblems } from "@nightjar/policy";
import type { Document } from "./front-matter.ts";

const FORMER_NAMES = new Map([
  ["Task", "Agent"],
  ["MultiEdit", "Edit"],
  ["SlashCommand", "Skill"],
  ["LS", "Glob"],
]);

export function toolOf(rule: string): string {
  const name = rule.replace(/\(.*/s, "");
  return FORMER_NAMES.get(name) ?? name;
}

/** The rules that the policy can use. The others are remarked on. */
export function usableRules(document: Document, list: "allow" | "deny", rules: string[]): string[] {
  return rules.filter((rule) => {
    const [problem] = settingsProblems({ permissions: { [list]: [rule] } });
    if (problem) document.remark(`The rule ${problem.message}. It is ignored.`);
    return !problem;
  });
}
