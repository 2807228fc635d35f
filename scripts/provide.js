import { stopping, tell } from "./processes.js";
import { installFromCondaForge, installFromNpm, useCached, withCache } from "./program-cache.js";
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
 * @param {ProgramName[]} names
 * @param {Machine} machine
 * @returns {Promise<string>} How to get those that are still missing, if any.
 */
async function install(names, machine) {
  /** @type {Record<ProgramName, Program>} */
  const programs = PROGRAMS;
  let missing = names;
  const findMissing = () => (missing = missing.filter((name) => !programs[name].isInstalled()));
  const missingPrograms = () => findMissing().map((name) => programs[name]);

  // Even beside an installed one: a data folder may have been made by the cached Postgres.
  for (const name of names) useCached(name, programs[name], machine);
  // A command that lacks nothing must not wait for another command's install.
  if (findMissing().length === 0) return "";
  await withCache(machine, async () => {
    // Whoever had the lock may have installed some.
    for (const name of missing) useCached(name, programs[name], machine);
    for (const name of findMissing()) await attempt(installFromCondaForge(name, programs[name], machine));
    await attempt(installFromSystem(missingPrograms(), machine));
    for (const name of findMissing()) await attempt(installFromNpm(name, programs[name], machine));
  });
  return adviceFor(missingPrograms(), machine);
}

/**
 * In two rounds, so that an optional package which is declined or conflicts does not take the rest with it.
 * @param {Pick<Plan, "needed" | "optional" | "withoutOptional">} plan
 * @param {Machine} machine
 * @returns {Promise<void>}
 */
export async function provide({ needed, optional = [], withoutOptional = "" }, machine) {
  const lacking = await install(needed, machine);
  if (lacking) throw new Error(lacking);
  const advice = await install(optional, machine);
  if (advice) tell(`${withoutOptional} ${advice}`.trim());
}
