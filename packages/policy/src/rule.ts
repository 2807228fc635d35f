import { type HostPattern, parseHostPattern } from "./hosts.ts";
import { nearestOf } from "./misspellings.ts";
import { PathPattern, pathPatternProblem } from "./path-pattern.ts";
import { parseRequestPattern, type RequestPattern } from "./request-pattern.ts";
import { CommandPattern } from "./shell/command-pattern.ts";

export const RULE_LISTS = ["deny", "ask", "allow"] as const;
export type RuleList = (typeof RULE_LISTS)[number];

/** A rule with none of the optional fields covers every use of its tool. */
export interface Rule {
  text: string;
  /** May hold stars. */
  tool: string;
  specifier?: string;
  command?: CommandPattern;
  path?: PathPattern;
  host?: HostPattern;
  request?: RequestPattern;
  input?: { name: string; value: string };
}

/** The tools that a rule on Read or Edit also governs. */
export const GOVERNED_BY: ReadonlyMap<string, string> = new Map([
  ["Grep", "Read"],
  ["Glob", "Read"],
  ["LS", "Read"],
  ["NotebookRead", "Read"],
  ["Write", "Edit"],
  ["MultiEdit", "Edit"],
  ["NotebookEdit", "Edit"],
]);
const WITHOUT_SPECIFIER = [
  "WebSearch",
  "TodoWrite",
  "AskUserQuestion",
  "ExitPlanMode",
  "BashOutput",
  "KillShell",
];
const KNOWN_TOOLS = [
  ...["Bash", "Read", "Edit", "WebFetch", "Http", "Agent", "Skill", "Memory"],
  ...GOVERNED_BY.keys(),
  ...WITHOUT_SPECIFIER,
];
/** Older names, and tools that Nightjar lacks. Taken for a program, one in `allowedTools` would shut out all others. */
const OTHER_TOOLS = `Task TaskOutput TodoRead SlashCommand EnterPlanMode ToolSearch LSP PowerShell REPL
  View Replace GlobTool GrepTool WebFetchTool`.split(/\s+/);
const PRIMARY_FIELDS = ["command", "file_path", "path", "notebook_path", "url"];
export const LOOKALIKE_PROBLEM =
  "holds a no-break or invisible space: type a plain one, or a wildcard if it is meant";

/** Copied from a web page, these look like a space or like nothing, and the rule would never match. */
export function looksAlike(text: string): boolean {
  return /(?! )[\p{Zs}\u200B\u2060\uFEFF]/u.test(text);
}

export function isToolName(text: string): boolean {
  return KNOWN_TOOLS.includes(text) || OTHER_TOOLS.includes(text) || text.startsWith("mcp__");
}

/** Gives the reason when the rule is malformed or could never apply. */
export function parseRule(written: string, list: RuleList): Rule | string {
  const text = written.trim();
  if (looksAlike(text)) return LOOKALIKE_PROBLEM;
  const [, name, inner] = /^([\w*-]+)(?:\((.*)\))?$/s.exec(text) ?? [];
  if (name === undefined) return "is not a rule: write Tool or Tool(specifier), such as Bash(npm test)";
  const problem = toolProblem(name, list);
  if (problem !== null) return problem;
  const tool = name === "Task" ? "Agent" : name.replace(/^mcp__(?!.*(__|\*)).+$/, "$&__*");
  // A space that is escaped is part of a file's name.
  const specifier = inner?.replace(/^\s+/, "").replace(/(?<![\\\s])\s+$/, "");
  if (specifier === undefined || specifier === "*") {
    const isTooWide = tool === "Http" && list === "allow";
    return isTooWide
      ? "is too wide: give a method and a host, as in Http(POST api.example.com)"
      : { text, tool };
  }
  if (specifier === "") return "has nothing between its parentheses";
  const input = list === "allow" ? undefined : inputOf(specifier);
  // Many files hold a deny such as `Write(.env)`, whose meaning is plain.
  const ruled = list !== "allow" && input === undefined ? (GOVERNED_BY.get(tool) ?? tool) : tool;
  const target = parseSpecifier(ruled, specifier, list);
  return typeof target === "string" ? target : { text, tool: ruled, specifier, input, ...target };
}

function toolProblem(name: string, list: RuleList): string | null {
  const meant = isToolName(name) || name.includes("*") ? undefined : nearestOf(name, KNOWN_TOOLS);
  if (meant !== undefined) return `names no tool: write ${meant}, if that is meant`;
  if (list === "allow" && name.includes("*") && !/^mcp__[^*]+__/.test(name)) {
    return "is too wide: an allow rule may use * in a tool's name only after mcp__<server>__";
  }
  return null;
}

function inputOf(specifier: string): Rule["input"] {
  const [, name, value = ""] = /^([\w-]+):\s*(.+)$/s.exec(specifier) ?? [];
  return name === undefined || PRIMARY_FIELDS.includes(name) ? undefined : { name, value };
}

function parseSpecifier(tool: string, specifier: string, list: RuleList): Partial<Rule> | string {
  const governor = GOVERNED_BY.get(tool);
  const namesInput = list !== "allow" && inputOf(specifier) !== undefined;
  if (tool === "Bash") return { command: new CommandPattern(specifier) };
  if (tool === "Read" || tool === "Edit") {
    return pathPatternProblem(specifier) ?? { path: new PathPattern(specifier, list !== "allow") };
  }
  if (tool === "WebFetch") {
    if (!specifier.startsWith("domain:")) return "must name a host, as in WebFetch(domain:example.com)";
    const host = parseHostPattern(specifier.slice("domain:".length), "anywhere");
    return typeof host === "string" ? host : { host };
  }
  if (tool === "Http") {
    const request = parseRequestPattern(specifier);
    return typeof request === "string" ? request : { request };
  }
  if (namesInput) return {};
  if (governor !== undefined) return `would never be consulted: write ${governor}(${specifier})`;
  return WITHOUT_SPECIFIER.includes(tool) || /\*|^mcp__/.test(tool)
    ? `takes no specifier: write ${tool}`
    : {};
}
