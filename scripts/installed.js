// The bootstrap of an installed package, which has nothing to build. Like the other, it must work on Node 20.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { planFor } from "./commands.js";
import { thisMachine } from "./machine.js";
import { exitWith, releaseSignals, runInForeground } from "./processes.js";
import { NODE_MAJOR } from "./programs.js";
import { provide } from "./provide.js";
import { ROOT } from "./root.js";

const MAIN = join(ROOT, "apps/cli/src/main.js");
const args = process.argv.slice(2);
const canRunHere = Number.parseInt(process.versions.node, 10) >= NODE_MAJOR;

try {
  const machine = thisMachine();
  const plan = planFor("nightjar", args, machine);
  const needed = plan.needed.filter((name) => name !== "node" || !canRunHere);
  await provide({ ...plan, needed }, machine);
  if (!canRunHere) {
    process.exit(await runInForeground(["node", MAIN, ...args], { cwd: process.cwd(), lifeline: true }));
  }
  releaseSignals();
} catch (error) {
  exitWith(error);
}
await import(pathToFileURL(MAIN).href);
