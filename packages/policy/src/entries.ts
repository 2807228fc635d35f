import { PathPattern, pathPatternProblem } from "./path-pattern.ts";
import { isToolName, LOOKALIKE_PROBLEM, looksAlike, parseRule, type Rule } from "./rule.ts";
import { CommandPattern } from "./shell/command-pattern.ts";

/** What a leading `/` stands for in a list of paths. */
export type Slash = "workspace" | "root" | "both";

/** An entry of a list of paths, such as `fileAccess.deny`. Gives the reason when it is unusable. */
export function parsePathEntry(written: string, slash: Slash, restricts: boolean): PathPattern[] | string {
  const text = written.trim();
  if (looksAlike(text)) return LOOKALIKE_PROBLEM;
  if (/^(Read|Edit|Write)\(.*\)$/s.test(text)) return "is a rule: give the path alone";
  if (/^[A-Za-z]:\\|\w\\\w/.test(text)) return "has a backslash: separate folders with /";
  const problem = pathPatternProblem(text);
  if (problem !== null) return problem;
  const spellings = { workspace: [text], root: [`/${text}`], both: [text, `/${text}`] };
  const relative = restricts ? text : text.replace(/^\.\//, "/");
  const specifiers = /^\/(?!\/)/.test(text) ? spellings[slash] : [text === "~" ? "~/" : relative];
  return specifiers.map((specifier) => new PathPattern(specifier, restricts));
}

/** An entry of `allowedTools`: a program, perhaps with its first arguments, or else an allow rule. */
export function parseToolEntry(written: string): (Rule & { isProgram: boolean }) | string {
  const text = written.trim();
  if (/[()]/.test(text) || isToolName(text)) {
    const rule = parseRule(text, "allow");
    return typeof rule === "string" ? rule : { ...rule, isProgram: false };
  }
  if (looksAlike(text)) return LOOKALIKE_PROBLEM;
  if (/[,;&|<>$`'"\n]/.test(text)) return "is not a program: give one name in each entry, such as git";
  const specifier = text.endsWith("*") ? text : `${text} *`;
  return { text, tool: "Bash", specifier, command: new CommandPattern(specifier), isProgram: true };
}
