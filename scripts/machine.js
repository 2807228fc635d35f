import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

/**
 * @typedef {object} Machine
 * @property {NodeJS.ProcessEnv} env
 * @property {NodeJS.Platform} platform
 * @property {string} arch
 * @property {boolean} isRoot
 * @property {boolean} canAsk Whether a person is at the terminal.
 * @property {boolean} hasDocker Whether this user seems to have an engine. The service tries it.
 * @property {string} cacheDir Holds the programs that the bootstrap installs.
 * @property {(program: string) => boolean} has
 */

/**
 * @param {string} path
 * @param {number} mode
 * @returns {boolean}
 */
function mayUse(path, mode) {
  try {
    accessSync(path, mode);
    return !statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/**
 * @param {string} program
 * @param {string[]} [otherFolders]
 * @returns {boolean}
 */
export function isOnPath(program, otherFolders = []) {
  const folders = [...(process.env.PATH ?? "").split(delimiter).filter(Boolean), ...otherFolders];
  return folders.some((folder) => mayUse(join(folder, program), constants.X_OK));
}

/**
 * @param {Pick<Machine, "env" | "platform" | "isRoot">} machine
 * @returns {string}
 */
function cacheDirFor({ env, platform, isRoot }) {
  if (platform === "darwin") return join(homedir(), "Library/Caches/nightjar/programs");
  // Root runs Postgres and sandboxes under other accounts, which cannot enter its home.
  if (isRoot) return "/var/cache/nightjar/programs";
  const chosen = env.XDG_CACHE_HOME ?? "";
  return join(isAbsolute(chosen) ? chosen : join(homedir(), ".cache"), "nightjar/programs");
}

/** @returns {Machine} */
export function thisMachine() {
  const { env, platform, arch } = process;
  const isRoot = process.getuid?.() === 0;
  const dockerHost = env.DOCKER_HOST || "unix:///var/run/docker.sock";
  return {
    env,
    platform,
    arch,
    isRoot,
    canAsk: Boolean(process.stdin.isTTY && process.stderr.isTTY),
    hasDocker:
      !dockerHost.startsWith("unix://") || mayUse(dockerHost.slice("unix://".length), constants.W_OK),
    cacheDir: cacheDirFor({ env, platform, isRoot }),
    has: isOnPath,
  };
}
