import { existsSync } from "node:fs";
import {
  chmod,
  lchown,
  mkdir,
  mkdtemp,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  writeFile,
} from "node:fs/promises";
import { userInfo } from "node:os";
import { join } from "node:path";
import { PostgresError } from "./errors.ts";
import { findInstallations, type Installation, OLDEST_MAJOR, serverAccount } from "./installations.js";
import { launch } from "./launch.ts";

export const ROLE = "nightjar";
const DRAFT_PREFIX = "draft-";

export interface Cluster extends Installation {
  clusterDir: string;
}

export function hasCluster(folder: string): boolean {
  return existsSync(join(folder, "cluster"));
}

/** The newest installation, or the one of exactly the given major version. */
function chooseInstallation(major?: number): Installation {
  const installations = findInstallations();
  const chosen = installations.find((found) => major === undefined || found.major === major);
  if (chosen) return chosen;
  if (major === undefined) {
    throw new PostgresError(
      `Postgres ${OLDEST_MAJOR} or newer is not installed. Run \`npm start\`, which installs it.`,
    );
  }
  const found = installations.map((other) => other.major).join(", ") || "none";
  throw new PostgresError(
    `This data folder was made by Postgres ${major}, and no other version can open it (installed: ${found}). ` +
      `Install Postgres ${major}, or restore a backup into an empty data folder.`,
  );
}

/** Also covers a folder that was copied here, or that another account used to run. */
async function giveToServer(clusterDir: string): Promise<void> {
  await chmod(clusterDir, 0o700);
  const account = serverAccount();
  if (!account || (await stat(clusterDir)).uid === account.uid) return;
  // The folder itself comes last, so that an interrupted pass is done again.
  for (const name of [...(await readdir(clusterDir, { recursive: true })), "."]) {
    await lchown(join(clusterDir, name), account.uid, account.gid);
  }
}

/** Works in a draft, so that neither a crash nor a second process ever sees half a cluster. */
async function createCluster(folder: string): Promise<void> {
  const { binDir } = chooseInstallation();
  const draft = await mkdtemp(join(folder, DRAFT_PREFIX));
  const locale = process.platform === "linux" ? "C.UTF-8" : "en_US.UTF-8";
  const args = [`--username=${ROLE}`, "--auth=reject", "--encoding=UTF8", `--locale=${locale}`];
  try {
    await giveToServer(draft);
    const initdb = launch(join(binDir, "initdb"), args, { clusterDir: draft });
    if ((await initdb.exited) !== 0) {
      throw new PostgresError(`Cannot create the database in ${folder}:\n${initdb.lastLines()}`);
    }
    await rename(draft, join(folder, "cluster"));
  } catch (error) {
    await rm(draft, { recursive: true, force: true });
    if (!hasCluster(folder)) throw error;
  }
}

async function removeDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    // A process that lost the race may still be writing its draft, and then removes it itself.
    if (name.startsWith(DRAFT_PREFIX)) await rm(join(folder, name), { recursive: true }).catch(() => {});
  }
}

/** Lets only this user in, which the kernel vouches for, so there is no password to keep. */
export async function admitOnlyThisUser(clusterDir: string): Promise<void> {
  await writeFile(join(clusterDir, "pg_hba.conf"), `local all ${ROLE} peer map=owner\n`);
  await writeFile(join(clusterDir, "pg_ident.conf"), `owner "${userInfo().username}" ${ROLE}\n`);
}

export async function openCluster(folder: string): Promise<Cluster> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (!hasCluster(folder)) await createCluster(folder);
  await removeDrafts(folder);
  const clusterDir = join(folder, "cluster");
  const major = Number(await readFile(join(clusterDir, "PG_VERSION"), "utf8"));
  const installation = chooseInstallation(major);
  await giveToServer(clusterDir);
  return { ...installation, clusterDir };
}
