import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runStep } from "./processes.js";

/** @typedef {Record<string, {version?: string, integrity?: string, optional?: boolean}>} Packages */

/** A build with nothing to do ends sooner, and goes unmentioned. */
const SILENT_BUILD_MS = 2000;

/**
 * @param {string} lockfile
 * @returns {Packages | undefined}
 */
function packagesIn(lockfile) {
  try {
    return JSON.parse(readFileSync(lockfile, "utf8")).packages;
  } catch {
    return undefined;
  }
}

/**
 * Compares the lockfile with the record that npm writes last in any install, so that a pull and an
 * interrupted install are both noticed, and a developer's own `npm install` is not done again.
 * @param {string} root
 * @returns {boolean}
 */
function hasDependencies(root) {
  const wanted = packagesIn(join(root, "package-lock.json"));
  const present = packagesIn(join(root, "node_modules/.package-lock.json"));
  if (!wanted || !present) return false;
  const paths = Object.keys({ ...wanted, ...present }).filter((path) => path.includes("node_modules/"));
  return paths.every((path) => {
    const [want, have] = [wanted[path], present[path]];
    // Most optional packages are for other platforms.
    if (!want || !have) return want?.optional;
    return want.version === have.version && want.integrity === have.integrity;
  });
}

/**
 * @param {string} root
 * @returns {Promise<void>}
 */
export async function installDependencies(root) {
  if (hasDependencies(root)) return;
  // The build needs its tools even where NODE_ENV is production, and errors must show under `npm run -s`.
  // An `npm install --global` from git passes its settings down to this one.
  const flags = ["--include=dev", "--include=optional", "--loglevel=error", "--global=false"];
  await runStep("Installing npm packages", ["npm", "ci", ...flags], { cwd: root });
}

/**
 * @param {string} root
 * @param {string[]} packages
 * @returns {Promise<void>}
 */
export function build(root, packages) {
  const filters = packages.map((name) => `--filter=${name}`);
  return runStep("Building", ["turbo", "run", "build", "--output-logs=errors-only", ...filters], {
    cwd: root,
    silentForMs: SILENT_BUILD_MS,
  });
}
