// What every root npm script runs. This folder must work on Node 20, with nothing installed.
import { delimiter, join } from "node:path";
import { planFor } from "./commands.js";
import { build, installDependencies } from "./dependencies.js";
import { withLock } from "./lock.js";
import { thisMachine } from "./machine.js";
import { exitWith, runInForeground } from "./processes.js";
import { provide } from "./provide.js";
import { ROOT } from "./root.js";

const NO_TELEMETRY = {
  NEXT_TELEMETRY_DISABLED: "1",
  TURBO_TELEMETRY_DISABLED: "1",
  CHECKPOINT_DISABLE: "1",
};

/** @returns {Promise<number>} The exit code. */
async function main() {
  const [script = "", ...args] = process.argv.slice(2);
  const machine = thisMachine();
  const plan = planFor(script, args, machine);
  Object.assign(process.env, NO_TELEMETRY);
  process.env.PATH = [join(ROOT, "node_modules/.bin"), process.env.PATH].join(delimiter);

  await provide(plan, machine);
  await withLock(ROOT, async () => {
    await installDependencies(ROOT);
    if (plan.build) await build(ROOT, plan.build);
  });
  return runInForeground(plan.command, { cwd: plan.cwd ?? ROOT, lifeline: plan.lifeline });
}

try {
  process.exit(await main());
} catch (error) {
  exitWith(error);
}
