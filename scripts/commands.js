import { join } from "node:path";
import { ROOT } from "./root.js";

/** @import { Machine } from "./machine.js" */
/** @import { ProgramName } from "./programs.js" */

/**
 * @typedef {object} Plan
 * @property {ProgramName[]} needed
 * @property {ProgramName[]} [optional] Without one of these, the tests that use it are skipped.
 * @property {string[]} [build] The packages to build.
 * @property {string[]} command
 * @property {string} [cwd]
 * @property {boolean} [lifeline] Gives the command a channel, by which it notices that the bootstrap has died.
 */

const EVERY_PACKAGE = ["@nightjar/*"];
const WITHOUT_WEB = ["@nightjar/store", "@nightjar/guest"];

/** @type {ProgramName[]} */
const BUBBLEWRAP = ["bubblewrap", "setpriv"];

/**
 * @param {Machine} machine
 * @returns {ProgramName[]}
 */
function sandboxPrograms({ env, platform, hasDocker }) {
  const choice = env.NIGHTJAR_SANDBOX?.trim() || "auto";
  const usesBubblewrap = choice === "bubblewrap" || (choice === "auto" && !hasDocker);
  return platform === "linux" && usesBubblewrap ? BUBBLEWRAP : [];
}

/**
 * @param {string[]} args
 * @param {Machine} machine
 * @returns {Plan}
 */
function planNightjar(args, machine) {
  const isHelp = args.some((arg) => ["-h", "--help", "-V", "--version"].includes(arg));
  const part = isHelp ? "help" : (args[0] ?? "help");
  const runsTasks = part === "up" || part === "worker";
  const servesWeb = part === "up" || part === "api";
  const usesStore = runsTasks || servesWeb || part === "reset-password";
  const embedsPostgres = usesStore && !machine.env.NIGHTJAR_DATABASE_URL?.trim();

  /** @type {ProgramName[]} */
  const needed = ["node"];
  if (embedsPostgres || part === "backup" || part === "restore") needed.push("postgres");
  if (runsTasks || servesWeb) needed.push("git");
  if (runsTasks) needed.push(...sandboxPrograms(machine));
  if (part === "up" && args.some((arg) => /^--local-model(=|$)/.test(arg))) needed.push("llama");
  return {
    needed,
    build: servesWeb ? EVERY_PACKAGE : usesStore ? WITHOUT_WEB : undefined,
    command: ["node", join(ROOT, "apps/cli/src/main.ts"), ...args],
    // npm moves to the checkout, but a relative path means one from where the person stood.
    cwd: machine.env.INIT_CWD,
    lifeline: true,
  };
}

/**
 * What an npm script needs, and then runs.
 * @param {string} script
 * @param {string[]} args
 * @param {Machine} machine
 * @returns {Plan}
 */
export function planFor(script, args, machine) {
  /** @type {ProgramName[]} */
  const stack = ["node", "git", "postgres", ...(machine.platform === "linux" ? BUBBLEWRAP : [])];
  /** @type {ProgramName[]} */
  const docker = machine.isRoot ? ["docker"] : [];
  switch (script) {
    case "nightjar":
      return planNightjar(args, machine);
    case "test": {
      /** @type {ProgramName[]} */
      const needed = [...stack, "curl", "openssl", "ps"];
      /** @type {ProgramName[]} */
      const optional = ["redis", "chromium", "font", "ssh", ...docker];
      const programs = machine.env.CI ? { needed: [...needed, ...optional] } : { needed, optional };
      return { ...programs, build: EVERY_PACKAGE, command: ["vitest", "run", ...args] };
    }
    case "chaos":
      return {
        needed: [...stack, "redis", "curl"],
        build: EVERY_PACKAGE,
        command: ["node", "chaos/run.ts", ...args],
      };
    case "lint":
      return { needed: ["node"], command: ["biome", "check", "--error-on-warnings", ...args] };
    case "typecheck":
      return {
        needed: ["node"],
        build: ["@nightjar/store"],
        command: ["sh", "-c", "tsc -p . && tsc -p apps/web"],
      };
    default:
      throw new Error(`There is no script named "${script}". \`npm run\` lists them.`);
  }
}
