import type { Command } from "commander";
import { define, JSON_FLAG, perform, withHelp } from "./define.ts";
import {
  amount,
  type BatchOptions,
  type CommonOptions,
  count,
  when,
  withAgentOptions,
} from "./task-options.ts";

const WAIT = ["-w, --wait", "wait for its end, and exit with the highest of its tasks' codes"] as const;
const BATCH = ["<batch>", "a batch's id, short id or page"] as const;
const EXAMPLES = [
  "nightjar batch tasks.txt --dry-run",
  "nightjar batch tasks.csv --start 18:00 --deadline 7:00 --max-usd 40",
  "nightjar batch --wait --repo shop < tasks.txt",
];

export function addBatchCommands(program: Command, signal: AbortSignal): void {
  const run = (work: (batches: typeof import("./batch.ts")) => Promise<void>): Promise<void> =>
    perform(async () => work(await import("./batch.ts")), signal);
  const batch = withHelp(program.command("batch"), {
    description: "queue many tasks from a list or a CSV file",
    examples: EXAMPLES,
    notes: "`nightjar batch FILE` is short for `nightjar batch start FILE`, whose --help has the options.",
  });

  const start = define(batch.command("start", { isDefault: true }), {
    description: "queue a batch",
    examples: EXAMPLES,
  })
    .argument("[file]", "a task on each line, or a .csv or .tsv file; - or none reads standard input")
    .option("--csv", "read it as CSV, whatever its name")
    .option("--name <name>", "the batch's name (default: the file's)")
    .option("-r, --repo <repo>", "for tasks that name none (default: this checkout's)")
    .option("--team <team>", "whose repos the tasks may name (default: that repo's)")
    .option("--start <time>", "such as 18:00 or 2030-01-31T18:00 (default: now)", when)
    .option("--deadline <time>", "start no task after this", when)
    .option("--max-usd <amount>", "the budget of all its tasks together", amount)
    .option("--max-running <count>", "how many tasks run at once", count)
    .option("--max-to-review <count>", "how many results may wait for review", count)
    .option("--no-rehearse", "do not try each repo's setup and checks first")
    .option("-n, --dry-run", "show the tasks as they were read, and queue nothing")
    .option(...WAIT)
    .option(...JSON_FLAG);
  withAgentOptions(start).action((file: string | undefined, options: BatchOptions) =>
    run(({ startBatch }) => startBatch(file, options, signal)),
  );

  define(batch.command("ls"), { description: "list the latest batches", examples: ["nightjar batch ls"] })
    .option("-n, --limit <count>", "how many, up to 200", count, 20)
    .option(...JSON_FLAG)
    .action((options: CommonOptions & { limit: number }) => run(({ listBatches }) => listBatches(options)));

  define(batch.command("show"), {
    description: "show a batch and its tasks",
    examples: ["nightjar batch show 7be04d15"],
  })
    .argument(...BATCH)
    .option(...WAIT)
    .option(...JSON_FLAG)
    .action((id: string, options: CommonOptions) => run(({ showBatch }) => showBatch(id, options, signal)));

  define(batch.command("cancel"), {
    description: "cancel a batch's tasks that have not ended",
    examples: ["nightjar batch cancel 7be04d15"],
  })
    .argument(...BATCH)
    .option(...JSON_FLAG)
    .action((id: string, options: CommonOptions) => run(({ cancelBatch }) => cancelBatch(id, options)));
}
