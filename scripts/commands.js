import { join } from "node:path";
import { ROOT } from "./root.js";

/** @import { Machine } from "./machine.js" */
/** @import { ProgramName } from "./programs.js" */

/**
 * @typedef {object} Plan
 * @property {ProgramName[]} needed
 * @property {ProgramName[]} [optional] The command runs without these too.
 * @property {string} [withoutOptional] What it means when one of those is missing.
 * @property {string[]} [build] The packages to build.
 * @property {string[]} command
 * @property {string} [cwd]
 * @property {boolean} [lifeline] Gives the command a channel, by which it notices that the bootstrap has died.
 */

const EVERY_PACKAGE = ["@nightjar/*"];
const WITHOUT_WEB = ["@nightjar/store", "@nightjar/guest"];

/** @type {ProgramName[]} */
const BUBBLEWRAP = ["bubblewrap", "setpriv"];

/** @type {ProgramName[]} */
const TOOLCHAINS = ["pip", "go", "cargo", "maven"];

/**
 * QEMU's microvm machine exists for x86 alone. Elsewhere the driver and its tests say so.
 * @param {Machine} machine
 * @returns {ProgramName[]}
 */
function microvmPrograms({ platform, arch }) {
  return platform === "linux" && arch === "x64" ? ["qemu", "mke2fs", "setpriv"] : [];
}

/**
 * @param {Machine} machine
 * @returns {ProgramName[]}
 */
function sandboxPrograms(machine) {
  const { env, platform, hasDocker } = machine;
  const choice = env.NIGHTJAR_SANDBOX?.trim() || "auto";
  if (choice === "microvm") return microvmPrograms(machine);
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
  const servesModel = args.some((arg) => /^--local-model(=|$)/.test(arg));
  const runsAlone =
    (part === "eval" && args[1] !== "report") ||
    (part === "run" && (servesModel || args.includes("--local")));
  const runsTasks = part === "up" || part === "worker" || runsAlone;
  const servesWeb = part === "up" || part === "api";
  const usesStore = runsTasks || servesWeb || part === "reset-password";
  const embedsPostgres = runsAlone || (usesStore && !machine.env.NIGHTJAR_DATABASE_URL?.trim());

  /** @type {ProgramName[]} */
  const needed = ["node"];
  if (embedsPostgres || part === "backup" || part === "restore") needed.push("postgres");
  if (runsTasks || servesWeb || part === "run" || part === "checkout") needed.push("git");
  if (runsTasks) needed.push(...sandboxPrograms(machine));
  if (runsTasks && servesModel) needed.push("llama");
  if (part === "build-microvm") needed.push(...microvmPrograms(machine));
  const usesGuest = part === "doctor" || part === "build-microvm";
  return {
    needed,
    // What is missing is for the doctor to report, with all else.
    optional: part === "doctor" ? ["git", ...sandboxPrograms(machine)] : [],
    withoutOptional: "The configured sandbox lacks a program.",
    build: servesWeb ? EVERY_PACKAGE : usesStore ? WITHOUT_WEB : usesGuest ? ["@nightjar/guest"] : undefined,
    command: ["node", join(ROOT, "apps/cli/src/main.ts"), ...args],
    // npm moves to the checkout, but a relative path means one from where the person stood.
    cwd: machine.env.INIT_CWD,
    lifeline: true,
  };
}

/**
 * @param {string} file
 * @param {string[]} args
 * @returns {Plan}
 */
function planPackaging(file, args) {
  // Node's function for stripping types warns that it is experimental.
  const command = [
    "node",
    "--disable-warning=ExperimentalWarning",
    join(ROOT, "scripts/package", file),
    ...args,
  ];
  return { needed: ["node"], build: EVERY_PACKAGE, command };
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
  const asRoot = machine.isRoot ? ["docker", "runsc", "cc", "ip", "nginx"] : [];
  switch (script) {
    case "nightjar":
      return planNightjar(args, machine);
    case "test": {
      /** @type {ProgramName[]} */
      const needed = [...stack, "curl", "openssl", "ps"];
      /** @type {ProgramName[]} */
      const optional = ["redis", "gitea", "actionlint", "chromium", "font", "ssh", ...asRoot, ...TOOLCHAINS];
      if (machine.isRoot && machine.env.ALL_TESTS === "1") optional.push("compose", "debootstrap");
      optional.push(...microvmPrograms(machine).filter((name) => !needed.includes(name)));
      const programs = machine.env.CI ? { needed: [...needed, ...optional] } : { needed, optional };
      const withoutOptional = "Some tests will be skipped.";
      return { ...programs, withoutOptional, build: EVERY_PACKAGE, command: ["vitest", "run", ...args] };
    }
    case "chaos":
      return {
        needed: [...stack, "redis", "curl"],
        build: EVERY_PACKAGE,
        command: ["node", "chaos/run.ts", ...args],
      };
    case "bench":
      return {
        needed: stack,
        optional: ["chromium", "font"],
        withoutOptional: "The web app will not be measured.",
        build: EVERY_PACKAGE,
        command: ["node", "bench/run.ts", ...args],
      };
    case "package":
      return { ...planPackaging("tarballs.ts", args), cwd: machine.env.INIT_CWD };
    case "assemble":
      return planPackaging("assemble.ts", args);
    case "new-migration":
      return {
        needed: ["node"],
        build: ["@nightjar/store"],
        command: ["node", "packages/store/scripts/new-migration.ts", ...args],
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
