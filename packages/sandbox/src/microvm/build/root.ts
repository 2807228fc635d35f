import { existsSync } from "node:fs";
import { chmod, mkdir, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { HOME_DIR, STATE_DIR, WORKSPACE_DIR } from "@nightjar/protocol";
import { AGENT_ID, OWN_PROGRAMS_DIR } from "../image.ts";
import { run } from "../programs.ts";
import type { Build } from "./image.ts";

const NEEDED_PROGRAMS = ["bash", "du", "env", "git", "mkfifo", "node", "rg", "setpriv"];
const EMPTY_FOLDERS = ["/dev", "/proc", "/sys", "/tmp", "/run/nightjar", WORKSPACE_DIR, STATE_DIR];
const MAX_LINKS = 40;

/** Makes an unpacked Linux ready for the init. None of its programs is run, and none of its links leads out. */
export async function adaptRoot(root: string, searchPath: string): Promise<void> {
  const programs = await findPrograms(root, [OWN_PROGRAMS_DIR, ...searchPath.split(":")]);
  const makeFolder = async (path: string): Promise<string> => {
    if (path === "/") return root;
    const folder = join(await makeFolder(dirname(path)), posix.basename(path));
    if (await readlink(folder).catch(() => null))
      throw new Error(`In the root filesystem, ${path} must not be a link.`);
    if (await mkdir(folder, { recursive: true })) await chmod(folder, 0o755);
    return folder;
  };
  const vacate = async (path: string): Promise<string> => {
    const place = join(await makeFolder(dirname(path)), posix.basename(path));
    await rm(place, { recursive: true, force: true });
    return place;
  };
  const write = async (path: string, content: Buffer | string, mode: number): Promise<void> => {
    const file = await vacate(path);
    await writeFile(file, content);
    await chmod(file, mode);
  };
  const read = async (path: string): Promise<Buffer> => readFile(join(root, await resolveIn(root, path)));

  await chmod(root, 0o755);
  for (const path of EMPTY_FOLDERS) await vacate(path).then(() => makeFolder(path));
  await makeFolder(HOME_DIR);
  await symlink("/tmp", await vacate("/var/tmp"));
  // A process whose program is unreadable cannot be traced, nor its descriptors taken, by its own user.
  for (const [name, copy] of Object.entries({ node: "guest", env: "env", setpriv: "setpriv" })) {
    await write(`${OWN_PROGRAMS_DIR}/${copy}`, await read(programs.get(name) ?? ""), 0o711);
  }
  // Some builds of Node load shared libraries from ../lib.
  const libraries = posix.join(programs.get("node") ?? "", "../../lib");
  const ownLibraries = posix.join(OWN_PROGRAMS_DIR, "../lib");
  if (libraries !== ownLibraries) await symlink(libraries, await vacate(ownLibraries));

  const accounts = {
    "/etc/passwd": `agent:x:${AGENT_ID}:${AGENT_ID}:Nightjar:${HOME_DIR}:/bin/bash`,
    "/etc/group": `agent:x:${AGENT_ID}:`,
  };
  for (const [path, line] of Object.entries(accounts)) {
    const others = `${await read(path).catch(() => "")}`
      .split("\n")
      .filter((other) => /^(?!agent:)./.test(other));
    await write(path, `${[...others, line].join("\n")}\n`, 0o644);
  }
  await write("/etc/hosts", "127.0.0.1 localhost sandbox\n::1 localhost\n", 0o644);
}

export async function writeRootDisk(root: string, file: string, build: Build): Promise<void> {
  const measure = async (option: string): Promise<number> =>
    Number.parseInt(await run("du", ["-s", option, root], build), 10);
  const inodes = (await measure("--inodes")) + 1024;
  // Sizes as they appear, since this machine's file system may compress. A file wastes under one block.
  const sizeKib = Math.ceil((await measure("--bytes")) / 1000) + 5 * inodes + 64 * 1024;
  const layout = [
    "-t",
    "ext4",
    "-b",
    "4096",
    "-m",
    "0",
    "-N",
    `${inodes}`,
    "-O",
    "^has_journal,^resize_inode",
  ];
  await run("mke2fs", ["-qF", ...layout, "-d", root, file, `${sizeKib}k`], build);
}

async function findPrograms(root: string, folders: string[]): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const name of NEEDED_PROGRAMS) {
    for (const folder of folders.toReversed()) {
      const path = await resolveIn(root, posix.join(folder, name));
      if (existsSync(join(root, path))) found.set(name, path);
    }
  }
  const missing = NEEDED_PROGRAMS.filter((name) => !found.has(name));
  if (missing.length === 0) return found;
  throw new Error(
    `The root filesystem lacks ${missing.join(", ")}. It needs bash, the GNU core utilities, util-linux, git, ripgrep, and Node 24 or newer.`,
  );
}

/** Follows links as they would lead if `root` were /. */
async function resolveIn(root: string, path: string): Promise<string> {
  const rest = path.split("/");
  let resolved = "/";
  let links = 0;
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = posix.join(resolved, name);
    const target = await readlink(join(root, next)).catch(() => null);
    if (target === null) resolved = next;
    else if (++links > MAX_LINKS) throw new Error(`In the root filesystem, ${path} is a loop of links.`);
    else {
      if (target.startsWith("/")) resolved = "/";
      rest.unshift(...target.split("/"));
    }
  }
  return resolved;
}
