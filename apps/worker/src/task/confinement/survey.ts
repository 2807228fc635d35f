import type { Sandbox } from "@nightjar/sandbox";

/** These are judged whole, and not file by file. */
const DEPENDENCY_FOLDERS = "node_modules bower_components site-packages __pycache__ .venv .tox".split(" ");
/** Never listed: git and Nightjar have to write there, and a new start empties /tmp. */
const SKIPPED = "-name .git -o -path /tmp -o -path '/tmp/*' -o -path /var/tmp -o -path /var/nightjar";
export const MAX_LISTING_MB = 32;
const TIMEOUT_MS = 5 * 60_000;
const MAX_RECORDS = 1_000_000;
/** Judging a path costs the square of its depth, and the whole worker waits meanwhile. */
export const MAX_DEPTH = 64;
/** A driver puts a folder of its own in front, and the kernel takes 4096 in all. */
const MAX_PATH_BYTES = 2048;
/** A root is sent once, and held with each of its entries. */
const MAX_HELD_CHARS = 4 * MAX_LISTING_MB * 1024 * 1024;
const MAX_FILES_PER_PROGRAM = 100;

/**
 * Prints each root's real path, then its entries. A folder that was made unreadable is opened again, or it
 * could hide a file until the mounts are made. One that goes on being closed is closed to commands too.
 */
const LIST_FILES = `
  for root; do
    real=$(readlink -e -- "$root" && echo .) || continue
    printf 'R%s\\0%s\\0' "$root" "\${real%??}"
    find -H "$root" \\( ${SKIPPED} \\) -prune -printf 'x%P\\0' \\
      -o -type d -user "$UID" ! -perm -u=rx -exec chmod u+rx {} \\; -false \\
      -o -printf '%y%P\\0' \\( ${DEPENDENCY_FOLDERS.map((name) => `-name ${name}`).join(" -o ")} \\) -prune
  done
  true`;

/** Prints each name with each file that it stands for. */
const FIND_PROGRAMS = `
  IFS=: read -r -a folders <<<"$PATH:\${1:+$1:}/usr/local/sbin:/usr/sbin:/sbin"
  shift
  for name; do
    if [[ $name = */* ]]; then places=("$name"); else places=("\${folders[@]/%//$name}"); fi
    for place in "\${places[@]}"; do
      if [[ -e $place && ! -d $place ]]; then printf '%s\\0' "$name"; readlink -mz -- "$place"; fi
    done
  done`;

export interface Entry {
  /** As rules name it. */
  path: string;
  realPath: string;
  type: "file" | "folder" | "link" | "skipped";
}

export interface Listing {
  /** A folder comes before what it holds. */
  entries: Entry[];
  isCut: boolean;
}

const TYPES: Record<string, Entry["type"]> = { d: "folder", l: "link", x: "skipped" };

/** The system's programs come first, since the agent can write to some folders on the path. */
export async function runScript(
  sandbox: Sandbox,
  script: string,
  args: string[],
): Promise<{ records: string[]; isCut: boolean }> {
  const { ending, exitCode, stdout, stderr } = await sandbox.exec({
    argv: ["/bin/bash", "--norc", "-c", `PATH=/usr/bin:/bin:$PATH\n${script}`, "confine", ...args],
    maxOutputBytes: MAX_LISTING_MB * 1024 * 1024,
    timeoutMs: TIMEOUT_MS,
  });
  if (ending === "exited" && exitCode !== 0)
    throw new Error(`Could not look for paths to confine: ${stderr}`);
  const records = stdout
    .toString()
    .split("\0", MAX_RECORDS + 1)
    .slice(0, -1);
  return { records, isCut: ending !== "exited" || records.length === MAX_RECORDS };
}

function isWithinReach(path: string): boolean {
  return Buffer.byteLength(path) <= MAX_PATH_BYTES && path.split("/").length - 1 <= MAX_DEPTH;
}

export async function listFiles(sandbox: Sandbox, roots: string[]): Promise<Listing> {
  let { records, isCut } = await runScript(sandbox, LIST_FILES, roots);
  let heldChars = 0;
  const entries: Entry[] = [];
  let root = { path: "", realPath: "" };
  const remaining = records.values();
  for (const record of remaining) {
    const [letter = "", name] = [record[0], record.slice(1)];
    if (letter === "R") root = { path: name, realPath: remaining.next().value ?? "" };
    else {
      const suffix = name === "" ? "" : `/${name}`;
      const [path, realPath] = [root.path + suffix, root.realPath + suffix];
      heldChars += path.length + realPath.length;
      if (heldChars > MAX_HELD_CHARS || ![path, realPath].every(isWithinReach)) isCut = true;
      else entries.push({ path, realPath, type: TYPES[letter] ?? "file" });
    }
  }
  // Otherwise a find that fails would pass for a workspace with nothing to confine.
  if (entries.length === 0)
    throw new Error("Could not look for paths to confine: the sandbox lacks GNU find.");
  return { entries, isCut };
}

/** The real paths of each program, on the sandbox's PATH and on `path`. A name with a slash is a path from the workspace. */
export async function findPrograms(
  sandbox: Sandbox,
  names: string[],
  path = "",
): Promise<Map<string, string[]>> {
  const remaining = (await runScript(sandbox, FIND_PROGRAMS, [path, ...names])).records.values();
  const found = new Map(names.map((name): [string, string[]] => [name, []]));
  for (const name of remaining) {
    const [files, file] = [found.get(name), remaining.next().value ?? ""];
    if (files && files.length < MAX_FILES_PER_PROGRAM && isWithinReach(file)) files.push(file);
  }
  return found;
}
