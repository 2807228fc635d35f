import { cp, lstat, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ATTACHMENT_LIMITS } from "@nightjar/protocol";
import { git, gitBytes } from "./git.ts";

const LIMIT = `${ATTACHMENT_LIMITS.uploadBytes / 1024 ** 2} MiB`;

export interface Uncommitted {
  /** Changed, deleted and new files, less the ignored ones. */
  paths: string[];
  untracked: string[];
  /** Repos inside this one that it does not track. A patch cannot carry them. */
  nested: string[];
}

export async function readUncommitted(root: string): Promise<Uncommitted> {
  const listing = "status --porcelain -z --untracked-files=all --no-renames --ignore-submodules=all";
  // Without the first flag, `status` rewrites the index.
  const entries = (await git(root, ["--no-optional-locks", ...listing.split(" ")])).split("\0").slice(0, -1);
  const pathsOf = (wanted: string[]): string[] => wanted.map((entry) => entry.slice(3));
  const files = entries.filter((entry) => !entry.endsWith("/"));
  return {
    paths: [...new Set(pathsOf(files))],
    untracked: pathsOf(files.filter((entry) => entry.startsWith("??"))),
    nested: pathsOf(entries.filter((entry) => entry.endsWith("/"))),
  };
}

/** Before git spends minutes on reading a data set or a build that nobody told it to ignore. */
async function refuseBulk(root: string, untracked: string[]): Promise<void> {
  let total = 0;
  let largest = { path: "", size: -1 };
  for (const path of untracked) {
    const size = (await lstat(join(root, path)).catch(() => null))?.size ?? 0;
    total += size;
    if (size > largest.size) largest = { path, size };
  }
  if (total <= ATTACHMENT_LIMITS.uploadBytes) return;
  throw new Error(
    `The untracked files come to more than ${LIMIT}. The largest is ${largest.path}. List what the task does not need in .gitignore.`,
  );
}

/** All that sets the work tree apart from a commit. Git is given an index and an object folder of our own. */
export async function patchAgainst(root: string, commit: string, uncommitted: Uncommitted): Promise<Buffer> {
  await refuseBulk(root, uncommitted.untracked);
  const pathOf = async (name: string): Promise<string> =>
    resolve(root, await git(root, ["rev-parse", "--git-path", name]));
  const scratch = await mkdtemp(join(tmpdir(), "nightjar-changes-"));
  try {
    const env = {
      GIT_INDEX_FILE: join(scratch, "index"),
      GIT_OBJECT_DIRECTORY: join(scratch, "objects"),
      // Quoted, since a colon would otherwise part it in two.
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(await pathOf("objects")),
    };
    await mkdir(env.GIT_OBJECT_DIRECTORY);
    // By the index's own time, git knows which files may have changed in the moment that it was written.
    await cp(await pathOf("index"), env.GIT_INDEX_FILE, { preserveTimestamps: true });
    const settings = ["core.splitIndex=false", "core.hooksPath=/dev/null", "core.safecrlf=false"];
    const excluded = uncommitted.nested.map((path) => `:(exclude,literal)${path}`);
    await git(root, [...settings.flatMap((each) => ["-c", each]), "add", "--all", "--", ".", ...excluded], {
      env,
    });
    const diff = "diff-index --cached --patch --binary --full-index --ignore-submodules=all";
    const patch = await gitBytes(root, [...diff.split(" "), commit, "--"], { env });
    if (patch.length > ATTACHMENT_LIMITS.uploadBytes)
      throw new Error(`The changes come to more than ${LIMIT}. Push them to a branch, and pass --base.`);
    return patch;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
