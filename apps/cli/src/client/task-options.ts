import { type DecisionRequest, Mode, Priority, type TaskStatus, type Verdict } from "@nightjar/protocol";
import { type Command, InvalidArgumentError, Option } from "commander";
import { z } from "zod";
import type { ServerOptions } from "./server-options.ts";

const UNATTENDED = ["wait", "deny", "exit"] as const;
const Moment = z.iso.datetime({ local: true, offset: true });

/** What becomes of an approval that is not asked in the terminal. */
export type Unattended = (typeof UNATTENDED)[number];

export interface CommonOptions extends ServerOptions {
  json?: boolean;
}

export interface WatchOptions extends CommonOptions {
  onApproval?: Unattended | "ask";
  quiet?: boolean;
  progress?: boolean;
}

interface AgentOptions {
  mode?: Mode;
  model?: string;
  priority?: Priority;
  maxUsd?: number;
}

export interface RunOptions extends WatchOptions, AgentOptions {
  repo?: string;
  base?: string;
  changes?: boolean;
  attach?: string[];
  allowHost?: string[];
  maxSteps?: number;
  maxMinutes?: number;
  detach?: boolean;
  local?: boolean;
  localModel?: string | true;
  setup?: string;
  check?: string[];
}

export interface SendOptions extends WatchOptions {
  attach?: string[];
  follow?: boolean;
}

export interface LogsOptions extends WatchOptions {
  follow?: boolean;
  verbose?: boolean;
}

export interface ListOptions extends CommonOptions {
  status?: TaskStatus;
  verdict?: Verdict;
  repo?: string;
  here?: boolean;
  mine?: boolean;
  needsPerson?: boolean;
  limit: number;
}

export interface DecideOptions extends CommonOptions, Pick<DecisionRequest, "scope" | "note" | "mode"> {
  answer?: string[];
}

export interface BatchOptions extends CommonOptions, AgentOptions {
  name?: string;
  repo?: string;
  team?: string;
  csv?: boolean;
  start?: When;
  deadline?: When;
  maxRunning?: number;
  maxToReview?: number;
  rehearse: boolean;
  dryRun?: boolean;
  wait?: boolean;
}

/** A time of day means its next turn after the given moment. */
type When = (after: Date) => Date;

export function when(text: string): When {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  if (hours === undefined) {
    if (Moment.safeParse(text).success) return () => new Date(text);
    throw new InvalidArgumentError(
      "Write a time of day such as 18:00, or a moment such as 2030-01-31T18:00.",
    );
  }
  return (after) => {
    const on = (days: number): Date =>
      new Date(after.getFullYear(), after.getMonth(), after.getDate() + days, Number(hours), Number(minutes));
    return on(0) > after ? on(0) : on(1);
  };
}

export function amount(text: string): number {
  const value = Number(text);
  if (Number.isFinite(value) && value > 0) return value;
  throw new InvalidArgumentError("It must be a number above 0, such as 2.50.");
}

export function count(text: string): number {
  if (/^\d+$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("It must be a whole number above 0.");
}

/** For a flag that can be repeated. A variadic one would swallow the prompt after it. */
export function each(value: string, before: string[] = []): string[] {
  return [...before, value];
}

export function choice(flags: string, description: string, choices: readonly string[]): Option {
  return new Option(flags, description).choices(choices);
}

export function approvalOption(otherwise: string): Option {
  const description = `what to do when the task needs a person (default: ask in a terminal, else ${otherwise})`;
  return choice("--on-approval <action>", description, ["ask", ...UNATTENDED]);
}

export function withProgressOptions(command: Command): Command {
  return command
    .addOption(new Option("-q, --quiet", "show no progress").conflicts("progress"))
    .option("--progress", "show progress even when standard error is not a terminal");
}

export function withAgentOptions(command: Command): Command {
  return command
    .addOption(choice("--mode <mode>", "what the agent may do unasked", Mode.options))
    .option("--model <name>", "one of the server's models")
    .addOption(choice("--priority <priority>", "its place in the queue", Priority.options));
}
