import { z } from "zod";
import { INPUT_LIMITS } from "./limits.ts";
import { Name, requiredText } from "./primitives.ts";

export const DEFAULT_CHECK_MINUTES = 30;

const Command = requiredText(INPUT_LIMITS.commandChars);

/** In the syntax of .gitignore, from the repo's top. */
const Patterns = z.array(requiredText(INPUT_LIMITS.ruleChars).trim()).max(INPUT_LIMITS.pathPatterns);

export const Tier = z.enum(["quick", "full"]);
export type Tier = z.infer<typeof Tier>;

export const Check = z.strictObject({
  command: Command,
  name: Name.optional(),
  /** Where it runs, from the repo's top. */
  folder: requiredText(INPUT_LIMITS.ruleChars)
    .trim()
    .refine((path) => !/^\/|(^|\/)\.\.(\/|$)|\p{Cc}/u.test(path), "must be a folder inside the repo")
    .optional(),
  /** With any, the proof runs it only for a change that touches one of them. */
  paths: Patterns.optional(),
  timeoutMinutes: z.number().positive().max(720).optional(),
  /** `full` ones run only once the `quick` ones, which is the default, have passed. */
  tier: Tier.optional(),
});
export type Check = z.infer<typeof Check>;

/** A text is a check that has only a command. Each is given back in the form in which it was saved. */
export const Checks = z.array(z.union([Command, Check])).max(INPUT_LIMITS.checks);
export type Checks = z.infer<typeof Checks>;

export function asCheck(entry: string | Check): Check {
  return typeof entry === "string" ? { command: entry } : entry;
}

/** How a repo's changes are proved and pushed. */
export const ProofSettings = z.object({
  /** Times in a turn that failing checks go back to the agent. */
  repairRounds: z.int().min(0).max(10),
  /** Read after the defaults, so that `!` takes one back. */
  testPaths: Patterns,
  checkConfigPaths: Patterns,
  pushNeedsApproval: z.boolean(),
});
export type ProofSettings = z.infer<typeof ProofSettings>;

/** They mostly set up a reporter, and would crowd out what is run. */
const LEADING_VARIABLES = /^(\w+=("[^"]*"|[^\s"'$(`]*) +)+/;
const LABEL_CHARS = 200;

export function shortCommand(command: string): string {
  return command.replace(LEADING_VARIABLES, "").slice(0, LABEL_CHARS).toWellFormed();
}

export function checkLabel({ name, command }: Check): string {
  return name ?? shortCommand(command);
}
