import { type Command, Option } from "commander";
import { define, JSON_FLAG, perform } from "./define.ts";
import {
  amount,
  approvalOption,
  count,
  each,
  type RunOptions,
  withAgentOptions,
  withProgressOptions,
} from "./task-options.ts";

const EXIT_CODES = `Exit codes:
  0 verified, no new failures or no change    5 not checked
  1 the command itself failed                 6 the task failed
  2 the command line is wrong                 7 cancelled
  3 needs review, or was not pushed           8 needs a person
  4 the checks fail                           130 interrupted`;

const SERVER_ONLY = ["url", "token", "repo", "detach", "model", "priority"];

export function addRunCommand(program: Command, signal: AbortSignal): void {
  const command = define(program.command("run"), {
    description: "start a task on this checkout's repo, and follow it",
    examples: [
      'nightjar run "Fix the rounding in the cart"',
      'nightjar run --changes --attach shot.png "Finish this form"',
      'npm test 2>&1 | nightjar run "Fix these failures" -',
      "nightjar run --detach --repo shop < prompt.md",
      'nightjar run --local --check "npm test" "Add a --version flag"',
    ],
    notes: EXIT_CODES,
  })
    .argument("[prompt...]", "what to do; - or none reads standard input")
    .option("-r, --repo <repo>", "a repo's name, id or URL (default: this checkout's)")
    .option("-b, --base <branch>", "where to start (default: your branch, if the repo has it)")
    .option("-c, --changes", "take uncommitted changes and unpushed commits along")
    .option("-a, --attach <file>", "attach a file or an image; repeat for more", each)
    .option("-d, --detach", "print the task's id, and do not follow it")
    .addOption(approvalOption("exit, or with --local deny"))
    .option(...JSON_FLAG);
  withAgentOptions(withProgressOptions(command).optionsGroup("The task:"))
    .option("--allow-host <host>", "let the sandbox reach a host unasked; repeat for more", each)
    .option("--max-usd <amount>", "pause at this spend", amount)
    .option("--max-steps <count>", "pause after this many steps", count)
    .option("--max-minutes <amount>", "pause after running this long", amount)
    .optionsGroup("With no server:")
    .addOption(new Option("--local", "run everything here, and leave a local branch").conflicts(SERVER_ONLY))
    .addOption(
      new Option("--local-model [choice]", "as --local, with a small open model that needs no key")
        .conflicts(SERVER_ONLY)
        .implies({ local: true }),
    )
    .option("--setup <command>", 'prepares the sandbox; "" for none (default: proposed)')
    .option("--check <command>", 'proves the work; repeat for more, or "" for none (default: proposed)', each)
    .action((words: string[], options: RunOptions) =>
      options.local
        ? perform(async () => (await import("./run-local.ts")).runLocal(words, options, signal), signal, true)
        : perform(async () => (await import("./run.ts")).run(words, options, signal), signal),
    );
}
