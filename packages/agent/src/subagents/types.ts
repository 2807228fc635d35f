import type { AddOn, AgentType } from "../add-on.ts";
import { clipMiddle } from "../clip.ts";

const MAX_DESCRIPTION_CHARS = 1500;
const FOR_READING = ["Read", "Glob", "Grep", "Bash", "WebFetch", "WebSearch"];

export const DEFAULT_TYPE = "general-purpose";

const BUILT_IN: AgentType[] = [
  {
    name: DEFAULT_TYPE,
    description: "Has your tools.",
    prompt:
      "You are a coding agent. Read the code before you change it, make the smallest change that does the whole " +
      "job, and run the tests or the program to verify it. Never weaken a test to make it pass.",
  },
  {
    name: "Explore",
    description: "Only reads: finds code and answers questions.",
    prompt:
      "You search a codebase to answer a question, and change nothing. Search widely, read only what you need, " +
      "and give the paths and line numbers behind each finding.",
    tools: FOR_READING,
    permissionMode: "plan",
    skipsInstructions: true,
  },
  {
    name: "Plan",
    description: "Only reads: designs a change.",
    prompt:
      "You design a change to a codebase, and change nothing. Read the code that it touches, then give the steps " +
      "in order, the files for each, the risks, and how to verify the result.",
    tools: FOR_READING,
    permissionMode: "plan",
    skipsInstructions: true,
  },
];

export const BUILT_IN_TYPES = BUILT_IN.map(({ name, description }) => `${name}: ${description}`).join(" ");

export async function agentTypesOf(addOns: readonly AddOn[]): Promise<Map<string, AgentType>> {
  const added = await Promise.all(addOns.map((addOn) => addOn.agentTypes?.() ?? []));
  return new Map([...BUILT_IN, ...added.flat()].map((type) => [type.name, type]));
}

/** For the briefing, so that the Agent tool is the same in every repo. */
export function describeOwnTypes(types: AgentType[]): string | undefined {
  const lines = types
    .filter((type) => !BUILT_IN.includes(type))
    .map(({ name, description }) => `- ${name}: ${clipMiddle(description, MAX_DESCRIPTION_CHARS)}`);
  return lines.length > 0
    ? ["More values for the Agent tool's subagent_type:", ...lines].join("\n")
    : undefined;
}
