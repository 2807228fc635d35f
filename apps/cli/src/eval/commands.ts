import { type Command, Option } from "commander";
import { amount, count, each } from "../client/task-options.ts";
import type { ReportOptions } from "./report.ts";
import type { RunOptions } from "./run.ts";
import type { BuildOptions, Selection } from "./suites.ts";

const SUITE_HELP = "a suite's folder (default: the 20 tasks that come with Nightjar)";

function withSelection(command: Command): Command {
  return command
    .argument("[suite]", SUITE_HELP)
    .option("--task <id>", "only this task (repeatable)", each)
    .option("--tag <tag>", "only tasks with this tag (repeatable: they need all)", each);
}

function withReport(command: Command): Command {
  return command
    .option("--against <run>", "an earlier run's folder or run.json, to compare with")
    .option("--json", "print the report as JSON")
    .addHelpText(
      "after",
      "\nExit codes: 0 no regression, 1 an error or results are missing, 3 a regression.",
    );
}

export function addEvalCommands(program: Command, signal: AbortSignal): void {
  const group = program
    .command("eval")
    .description("measure how well models solve a suite of tasks with hidden checks")
    .addHelpText("after", "\n`nightjar eval` alone is `nightjar eval run`, whose --help lists the options.");

  const run = group
    .command("run", { isDefault: true })
    .description("run a suite, save the run, and report on it");
  withReport(withSelection(run))
    .option("--model <name>", "a model at NIGHTJAR_MODEL's provider, in its place (repeatable)", each)
    .addOption(
      new Option("--models <file>", "a YAML or JSON list of models, with their keys and prices").conflicts(
        "model",
      ),
    )
    .addOption(
      new Option("--local-model [choice]", "download and serve a small open model").conflicts([
        "model",
        "models",
      ]),
    )
    .option("--instructions <file>", "give every agent this text as its team's instructions")
    .option("--repeats <count>", "attempts at each task with each model", count, 1)
    .option("--parallel <count>", "attempts at once (default: NIGHTJAR_CONCURRENCY)", count)
    .option("--max-steps <count>", "for each attempt, in place of the suite's limit", count)
    .option("--max-minutes <minutes>", "the same for time", amount)
    .option("--max-usd <dollars>", "the same for spend", amount)
    .option("--out <folder>", "where the run is saved (default: a new folder under eval-runs)")
    .option("--resume", "go on with the run in --out")
    .action(async (suite: string | undefined, options: RunOptions) =>
      (await import("./run.ts")).runEval(suite, options, signal),
    );

  withReport(group.command("report"))
    .description("report on a saved run")
    .argument("<run>", "its folder or run.json")
    .action(async (path: string, options: ReportOptions) =>
      (await import("./report.ts")).report(path, options),
    );

  withSelection(group.command("check"))
    .description("show that each task fails untouched, and passes with its reference solution")
    .action(async (suite: string | undefined, options: Selection) =>
      (await import("./suites.ts")).checkSuite(suite, options, signal),
    );

  group
    .command("build")
    .description("make a suite from a repo's commits that changed code and tests")
    .argument("<repo>", "a clone's folder")
    .requiredOption("--out <folder>", "a new folder for the suite")
    .option("--setup <command>", "installs what the tests need (default: proposed from the repo's files)")
    .option("--check <command>", "runs the tests (repeatable; default: proposed too)", each)
    .option("--allow-host <host>", "a host that setup may reach (repeatable)", each)
    .option("--commits <count>", "how far back to look", count, 200)
    .option("--tasks <count>", "stop once this many are kept", count, 20)
    .action(async (repo: string, options: BuildOptions) =>
      (await import("./suites.ts")).buildFromHistory(repo, options, signal),
    );
}
