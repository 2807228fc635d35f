import { spawnSync } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stopping, tell } from "./processes.js";

const RETRY_MS = 200;
const SILENT_TRIES = 10;
const HELD_BY_ANOTHER = 1;

/**
 * Whoever can open the file can lock it, so only its owner may.
 * @param {string} folder
 * @returns {number | null} Null where this user cannot write, and so has nothing to guard.
 */
function openLockFile(folder) {
  try {
    mkdirSync(folder, { recursive: true });
    return openSync(join(folder, ".set-up.lock"), "a", 0o600);
  } catch {
    return null;
  }
}

/**
 * Keeps two bootstraps from changing one folder at once. `flock` locks a file that this process keeps open, so the
 * lock ends with this process however that ends. Systems with no `flock`, such as macOS, go without.
 * @param {string} folder
 * @param {() => Promise<void>} work
 * @returns {Promise<void>}
 */
export async function withLock(folder, work) {
  const file = openLockFile(folder);
  if (file === null) return work();
  const tryLock = () => spawnSync("flock", ["-n", "0"], { stdio: [file, "ignore", "ignore"] }).status;
  try {
    for (let tries = 1; tryLock() === HELD_BY_ANOTHER; tries++) {
      if (tries === SILENT_TRIES) tell(`Waiting for another set-up in ${folder}...`);
      await sleep(RETRY_MS, undefined, { signal: stopping });
    }
    await work();
  } finally {
    closeSync(file);
  }
}
