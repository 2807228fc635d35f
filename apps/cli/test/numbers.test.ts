import { Command } from "commander";
import { expect, test } from "vitest";
import { addEvalCommands } from "../src/eval/commands.ts";

function evalLimits(text: string): object {
  const program = new Command().exitOverride().configureOutput({ writeErr: () => {} });
  addEvalCommands(program, new AbortController().signal);
  const run = program.commands[0]?.commands.find((command) => command.name() === "run") as Command;
  run.parseOptions([`--max-usd=${text}`, `--max-minutes=${text}`]);
  return run.opts();
}

test.each([
  ["2.50", 2.5],
  [".5", 0.5],
  ["5.", 5],
  ["5e-05", 0.00005],
])("an eval's limit of %s is %d", (text, value) => {
  expect(evalLimits(text)).toMatchObject({ maxUsd: value, maxMinutes: value });
});

test.each(["", "0", "-1", "2,50", "lots", "Infinity", "1e999"])("a limit of %j is refused", (text) => {
  expect(() => evalLimits(text)).toThrow("a number above 0");
});
