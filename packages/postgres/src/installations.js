// Plain JavaScript without dependencies: the bootstrap runs it before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/**
 * @typedef {object} Installation
 * @property {string} binDir
 * @property {number} major
 */

export const OLDEST_MAJOR = 14;
const NEEDED_PROGRAMS = ["postgres", "initdb", "pg_dump", "pg_restore", "psql"];

/** Where package managers keep servers that are not on PATH. */
const VERSIONED_FOLDERS = [
  { parent: "/usr/lib/postgresql", prefix: "" },
  { parent: "/usr", prefix: "pgsql-" },
  { parent: "/usr/libexec", prefix: "postgresql" },
  { parent: "/opt/homebrew/opt", prefix: "postgresql" },
  { parent: "/usr/local/opt", prefix: "postgresql" },
];

/** @returns {string[]} */
function candidateFolders() {
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const versioned = VERSIONED_FOLDERS.filter(({ parent }) => existsSync(parent)).flatMap(
    ({ parent, prefix }) =>
      readdirSync(parent)
        .filter((name) => name.startsWith(prefix))
        .flatMap((name) => [join(parent, name, "bin"), join(parent, name)]),
  );
  // PATH often holds links to only some of the programs. The rest are beside the link's target.
  const servers = [...onPath, ...versioned].map((folder) => join(folder, "postgres")).filter(existsSync);
  return [...new Set(servers.map((server) => dirname(realpathSync(server))))];
}

/**
 * Every complete Postgres on this machine, newest first.
 * @returns {Installation[]}
 */
export function findInstallations() {
  return candidateFolders()
    .filter((binDir) => NEEDED_PROGRAMS.every((name) => existsSync(join(binDir, name))))
    .map((binDir) => {
      const options = { cwd: "/", timeout: 30_000, ...serverAccount() };
      const { stdout } = spawnSync(join(binDir, "postgres"), ["--version"], options);
      return { binDir, major: Number(/\(PostgreSQL\) (\d+)/.exec(String(stdout))?.[1]) };
    })
    .filter(({ major }) => major >= OLDEST_MAJOR)
    .sort((a, b) => b.major - a.major);
}

/**
 * Postgres refuses to run as root, and `initdb` needs an account that exists.
 * @returns {{uid: number, gid: number} | undefined} Nothing where the server can run as this user.
 */
export function serverAccount() {
  if (process.getuid?.() !== 0) return undefined;
  for (const name of ["postgres", "nobody"]) {
    const id = spawnSync("/usr/bin/id", [name], { encoding: "utf8", env: {} });
    const [, uid, gid] = /^uid=(\d+)\S* gid=(\d+)/.exec(id.stdout ?? "") ?? [];
    if (uid && gid) return { uid: Number(uid), gid: Number(gid) };
  }
  throw new Error(
    "Postgres cannot run as root, and there is no `postgres` or `nobody` account to run it as.",
  );
}
