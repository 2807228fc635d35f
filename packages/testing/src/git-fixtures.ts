import { execFile } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

/** Contents by path. In a commit, null deletes the file. */
export type FixtureFiles = Record<string, string | Uint8Array | null>;

export interface FixtureRepo {
  path: string;
  /** Resolves with the output, less its final newline. */
  git(...args: string[]): Promise<string>;
  /** Commits on the current branch, or on `branch` without checking it out. Resolves with the commit's id. */
  commit(files: FixtureFiles, message?: string, branch?: string): Promise<string>;
  /** Every file as UTF-8 text. A link gives its target, and a submodule is skipped. */
  filesAt(ref: string): Promise<Record<string, string>>;
  branches(): Promise<string[]>;
  remove(): Promise<void>;
}

export const FIXTURE_GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_AUTHOR_NAME: "Admin",
  GIT_AUTHOR_EMAIL: "admin@example.test",
  GIT_COMMITTER_NAME: "Admin",
  GIT_COMMITTER_EMAIL: "admin@example.test",
};

async function runGit(cwd: string, args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(
    "git",
    ["-c", "safe.directory=*", "-c", "gc.auto=0", ...args],
    {
      cwd,
      env: FIXTURE_GIT_ENV,
      maxBuffer: 256 * 1024 * 1024,
    },
  );
  return stdout;
}

async function commitIn(folder: string, files: FixtureFiles, message: string): Promise<string> {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    await mkdir(dirname(path), { recursive: true });
    await (content === null ? rm(path) : writeFile(path, content));
  }
  const paths = Object.keys(files);
  if (paths.length > 0) await runGit(folder, ["update-index", "--add", "--remove", "--", ...paths]);
  await runGit(folder, ["commit", "--quiet", "--allow-empty", "--no-verify", "--message", message]);
  return (await runGit(folder, ["rev-parse", "HEAD"])).trim();
}

async function commitThroughClone(
  path: string,
  branch: string,
  files: FixtureFiles,
  message: string,
): Promise<string> {
  const clone = await mkdtemp(join(tmpdir(), "nightjar-clone-"));
  try {
    await runGit(clone, ["clone", "--quiet", "--shared", path, "."]);
    const exists = (await runGit(path, ["branch", "--list", branch])) !== "";
    await runGit(clone, ["checkout", "--quiet", "-B", branch, ...(exists ? [`origin/${branch}`] : [])]);
    const commit = await commitIn(clone, files, message);
    await runGit(path, ["fetch", "--quiet", clone, `${branch}:${branch}`]);
    return commit;
  } finally {
    await rm(clone, { recursive: true, force: true });
  }
}

async function readFiles(path: string, ref: string): Promise<Record<string, string>> {
  const listing = await runGit(path, ["ls-tree", "-r", "-z", ref]);
  const files: [string, string][] = [];
  for (const [, id = "", name = ""] of listing.matchAll(/\d+ blob (\w+)\t([^\0]+)\0/g)) {
    files.push([name, await runGit(path, ["cat-file", "blob", id])]);
  }
  return Object.fromEntries(files);
}

/** A real repo on the branch `main`, in a new folder. With no files it has no commits. */
export async function createRepo(
  files: Record<string, string | Uint8Array>,
  { parent = tmpdir(), bare = false }: { parent?: string; bare?: boolean } = {},
): Promise<FixtureRepo> {
  await mkdir(parent, { recursive: true });
  const path = await realpath(await mkdtemp(join(parent, "repo-")));
  const repo: FixtureRepo = {
    path,
    git: async (...args) => (await runGit(path, args)).replace(/\n$/, ""),
    async commit(changes, message = "Change files", branch) {
      const current = await repo.git("branch", "--show-current");
      const target = branch ?? current;
      return bare || target !== current
        ? commitThroughClone(path, target, changes, message)
        : commitIn(path, changes, message);
    },
    filesAt: (ref) => readFiles(path, ref),
    branches: async () =>
      (await repo.git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"))
        .split("\n")
        .filter(Boolean),
    remove: () => rm(path, { recursive: true, force: true }),
  };
  await repo.git("init", "--quiet", "--initial-branch=main", ...(bare ? ["--bare"] : []));
  if (Object.keys(files).length > 0) await repo.commit(files, "Add the first files");
  return repo;
}
