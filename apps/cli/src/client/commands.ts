import { ApprovalScope, Mode, TaskStatus, Verdict } from "@nightjar/protocol";
import type { Command } from "commander";
import { addBatchCommands } from "./batch-commands.ts";
import { define, JSON_FLAG, perform, TASK, withHelp } from "./define.ts";
import { addRunCommand } from "./run-command.ts";
import type { ServerOptions } from "./server-options.ts";
import {
  approvalOption,
  type CommonOptions,
  choice,
  count,
  type DecideOptions,
  each,
  type ListOptions,
  type LogsOptions,
  type SendOptions,
  withProgressOptions,
} from "./task-options.ts";

const APPROVAL = ["[id]", "an approval's id, or its task's; none lists what is pending"] as const;

function addLoginCommands(program: Command, signal: AbortSignal): void {
  withHelp(program.command("login"), {
    description: "check a token for a server, and save it",
    examples: ["nightjar login", "nightjar login https://nightjar.example.com < token.txt"],
  })
    .argument("[url]", "the server (default: NIGHTJAR_URL, else the latest login, else this machine's)")
    .option("--url <url>", "the same")
    .option(
      "--token <token>",
      "an API token (default: NIGHTJAR_TOKEN, else it is asked for or read from a pipe)",
    )
    .action((url: string | undefined, options: ServerOptions) =>
      perform(
        async () => (await import("./login.ts")).login({ ...options, url: url ?? options.url }, signal),
        signal,
      ),
    );

  withHelp(program.command("logout"), { description: "forget a saved token", examples: ["nightjar logout"] })
    .argument("[url]", "the server (default: the one in use)")
    .action((url: string | undefined) =>
      perform(async () => (await import("./login.ts")).logout({ url }), signal),
    );
}

function addReadingCommands(program: Command, signal: AbortSignal): void {
  define(program.command("ls"), {
    description: "list tasks, newest first",
    examples: [
      "nightjar ls --here",
      "nightjar ls --needs-person",
      "nightjar ls --verdict failing --json cart",
    ],
  })
    .argument("[words...]", "to search prompts and branches for")
    .option("--here", "only this checkout's repo")
    .option("-r, --repo <repo>", "only this repo")
    .option("--mine", "only those that you asked for")
    .option("--needs-person", "only those that wait for someone")
    .addOption(choice("--status <status>", "only this status", TaskStatus.options))
    .addOption(choice("--verdict <verdict>", "only this verdict", Verdict.options))
    .option("-n, --limit <count>", "how many", count, 20)
    .option(...JSON_FLAG)
    .action((words: string[], options: ListOptions) =>
      perform(async () => (await import("./read-tasks.ts")).list(words, options), signal),
    );

  define(program.command("show"), {
    description: "show a task, its proof and what it waits for",
    examples: ["nightjar show 3f9a1c2e", "nightjar show 3f9a --json"],
  })
    .argument(...TASK)
    .option(...JSON_FLAG)
    .action((task: string, options: CommonOptions) =>
      perform(async () => (await import("./read-tasks.ts")).show(task, options), signal),
    );

  define(program.command("logs"), {
    description: "print what a task has done",
    examples: ["nightjar logs -f 3f9a1c2e", "nightjar logs --json 3f9a1c2e > events.jsonl"],
  })
    .argument(...TASK)
    .option("-f, --follow", "go on until the task ends, and exit as `run` does")
    .option("-v, --verbose", "show whole outputs and edits")
    .addOption(approvalOption("wait"))
    .option("--json", "print each event as a line of JSON")
    .action((task: string, options: LogsOptions) =>
      perform(async () => (await import("./logs.ts")).logs(task, options, signal), signal),
    );

  define(program.command("diff"), {
    description: "print a task's changes",
    examples: ["nightjar diff 3f9a1c2e", "nightjar diff 3f9a1c2e | git apply"],
  })
    .argument(...TASK)
    .option("--last-turn", "only what the latest turn changed")
    .action((task: string, options: ServerOptions) =>
      perform(async () => (await import("./diff.ts")).diff(task, options), signal),
    );

  define(program.command("checkout"), {
    description: "fetch a task's branch, and switch to it",
    examples: ["nightjar checkout 3f9a1c2e"],
    notes: "It stops rather than overwrite a file or drop a commit of yours.",
  })
    .argument(...TASK)
    .action((task: string, options: ServerOptions) =>
      perform(async () => (await import("./checkout.ts")).checkout(task, options), signal),
    );
}

function addSteeringCommands(program: Command, signal: AbortSignal): void {
  const deciding = (decision: "allow" | "deny") => (id: string | undefined, options: DecideOptions) =>
    perform(async () => (await import("./decide.ts")).decide(id, { ...options, decision }, signal), signal);

  define(program.command("approve"), {
    description: "allow what a task waits for, or answer its question",
    examples: [
      "nightjar approve",
      "nightjar approve 3f9a1c2e --scope task",
      "nightjar approve 3f9a1c2e --answer Postgres",
    ],
  })
    .argument(...APPROVAL)
    .addOption(choice("--scope <scope>", "how long it holds; repo needs an admin", ApprovalScope.options))
    .option("--answer <text>", "for a question; repeat for each, in their order", each)
    .addOption(choice("--mode <mode>", "for a plan: the mode to go on in", Mode.exclude(["plan"]).options))
    .option("--note <text>", "words for the agent")
    .option(...JSON_FLAG)
    .action(deciding("allow"));

  define(program.command("deny"), {
    description: "refuse what a task waits for",
    examples: ['nightjar deny 3f9a1c2e --note "Use the copy in vendor/"'],
  })
    .argument(...APPROVAL)
    .option("--note <text>", "why, or what to do instead")
    .option(...JSON_FLAG)
    .action(deciding("deny"));

  const send = define(program.command("send"), {
    description: "steer a running task, or continue one that has ended",
    examples: ['nightjar send 3f9a1c2e "Add a test for it too"', "nightjar send -f 3f9a1c2e < review.md"],
  })
    .argument(...TASK)
    .argument("[message...]", "- or none reads standard input")
    .option("-a, --attach <file>", "attach a file or an image; repeat for more", each)
    .option("-f, --follow", "follow the task, and exit as `run` does")
    .addOption(approvalOption("exit"))
    .option(...JSON_FLAG);
  withProgressOptions(send).action((task: string, words: string[], options: SendOptions) =>
    perform(async () => (await import("./steer.ts")).send([task, words], options, signal), signal),
  );

  define(program.command("cancel"), {
    description: "stop a task, and keep its work so far",
    examples: ["nightjar cancel 3f9a1c2e"],
  })
    .argument(...TASK)
    .option(...JSON_FLAG)
    .action((task: string, options: CommonOptions) =>
      perform(async () => (await import("./steer.ts")).cancel(task, options), signal),
    );
}

export function addClientCommands(program: Command, signal: AbortSignal): void {
  addLoginCommands(program, signal);
  addRunCommand(program, signal);
  addReadingCommands(program, signal);
  addSteeringCommands(program, signal);
  addBatchCommands(program, signal);
}
