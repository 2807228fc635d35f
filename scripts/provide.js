import { stopping, tell } from "./processes.js";
import { installFromCondaForge, installFromNpm, useCached } from "./program-cache.js";
import { PROGRAMS } from "./programs.js";
import { adviceFor, installFromSystem } from "./system-packages.js";

/** @import { Plan } from "./commands.js" */
/** @import { Machine } from "./machine.js" */
/** @import { Program, ProgramName } from "./programs.js" */

/**
 * A source that fails is no reason not to try the next.
 * @param {Promise<void>} installing
 * @returns {Promise<void>}
 */
function attempt(installing) {
  return installing.catch((/** @type {Error} */ error) => {
    stopping.throwIfAborted();
    tell(error.message);
  });
}

/**
 * Leaves the programs on PATH, each from the first source that has it.
 * @param {Pick<Plan, "needed" | "optional">} plan
 * @param {Machine} machine
 * @returns {Promise<void>}
 */
export async function provide({ needed, optional = [] }, machine) {
  /** @type {Record<ProgramName, Program>} */
  const programs = PROGRAMS;
  let missing = [...needed, ...optional];
  const findMissing = () => (missing = missing.filter((name) => !programs[name].isInstalled()));

  // Even beside an installed one: a data folder may have been made by the cached Postgres.
  for (const name of missing) useCached(name, programs[name], machine);
  for (const name of findMissing()) await attempt(installFromCondaForge(name, programs[name], machine));
  const fromSystem = findMissing().map((name) => programs[name]);
  await attempt(installFromSystem(fromSystem, machine));
  for (const name of findMissing()) await attempt(installFromNpm(name, programs[name], machine));

  if (findMissing().length === 0) return;
  const advice = adviceFor(
    missing.map((name) => programs[name]),
    machine,
  );
  if (missing.some((name) => needed.includes(name))) throw new Error(advice);
  tell(`Some tests will be skipped. ${advice}`);
}
