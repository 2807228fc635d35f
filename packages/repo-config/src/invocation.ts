import { split } from "shlex";
import type { Skill } from "./agent-config.ts";
import { CONFIG_LIMITS } from "./limits.ts";
import { splitAtFences } from "./markdown.ts";

const INLINE_COMMAND = /(?<=^|\s)!`([^`\n]+)`/m;
const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d+)|([A-Za-z_]\w*)|\{CLAUDE_SESSION_ID\})/g;
/** With one of these an argument could turn the skill's command into a command of the caller's own. */
const SHELL_SYNTAX = /[;&|<>$`\\(){}\n]/;

/** A command's output takes its place. */
export type Part = { text: string } | { command: string };

/** Null for a message that does not start with `/name`. */
export function parseSlash(message: string): { name: string; args: string } | null {
  const [, name, args = ""] = /^\s*\/(\S+)(.*)$/s.exec(message) ?? [];
  return name ? { name, args: args.trim() } : null;
}

export function partsOf(body: string): Part[] {
  return splitAtFences(body).flatMap(({ text, fence }, index): Part[] => {
    const gap = index > 0 ? [{ text: "\n" }] : [];
    if (fence?.info === "!") return [...gap, { command: fence.code }];
    return [
      ...gap,
      ...text.split(INLINE_COMMAND).map((piece, at) => (at % 2 ? { command: piece } : { text: piece })),
    ];
  });
}

function wordsOf(args: string): string[] {
  try {
    return split(args);
  } catch {
    // Prose has apostrophes, which a shell takes for a quote left open.
    return args.split(/\s+/);
  }
}

/** Commands are found before arguments go in, so no argument can add one. Gives the reason when it cannot be used. */
export function invoke(skill: Skill, args: string, sessionId: string): Part[] | string {
  const words = wordsOf(args);
  let usesAll = false;
  const lookUp = (index?: string, name?: string): string | undefined => {
    if (index !== undefined) return words[Number(index)];
    if (name === undefined) return sessionId;
    if (name === "ARGUMENTS") return args;
    const position = skill.argumentNames.indexOf(name);
    return position < 0 ? undefined : (words[position] ?? "");
  };
  const fill = (text: string, used: string[] = []): string =>
    text.replace(
      PLACEHOLDER,
      (whole, backslash: string, inBrackets?: string, digits?: string, name?: string) => {
        const value = lookUp(inBrackets ?? digits, name);
        if (backslash) return name && value === undefined ? whole : whole.slice(1);
        usesAll ||= name === "ARGUMENTS";
        used.push(value ?? "");
        return value ?? whole;
      },
    );
  const inCommands: string[] = [];
  const parts = partsOf(skill.body).map((part) =>
    "text" in part ? { text: fill(part.text) } : { command: fill(part.command, inCommands) },
  );
  if (parts.filter((part) => "command" in part).length > CONFIG_LIMITS.inlineCommands)
    return `It has more than ${CONFIG_LIMITS.inlineCommands} inline commands.`;
  const syntax = SHELL_SYNTAX.exec(inCommands.join(" "))?.[0];
  if (syntax) return `It puts its arguments into a command, so they cannot hold ${JSON.stringify(syntax)}.`;
  return usesAll || args === "" ? parts : [...parts, { text: `\n\nARGUMENTS: ${args}` }];
}
