import { existsSync } from "node:fs";
import { chmod, cp, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FIXTURE_GIT_ENV } from "@nightjar/testing/git-fixtures";
import { execa } from "execa";
import { ROOT } from "../root.js";

export const MINUTES = 60_000;

/** Outside the checkout, and open to the accounts that root runs Postgres and sandboxes under. */
export async function scratchFolder(): Promise<string> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "nightjar-install-")));
  await chmod(folder, 0o755);
  return folder;
}

/** A fresh clone, but with what is not committed yet. */
export async function copyCheckout(target: string): Promise<void> {
  const listed = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], {
    cwd: ROOT,
  });
  for (const file of listed.stdout.split("\0").filter((name) => name && existsSync(join(ROOT, name)))) {
    await cp(join(ROOT, file), join(target, file), { verbatimSymlinks: true });
  }
  const git = execa({ cwd: target, env: FIXTURE_GIT_ENV, extendEnv: false });
  await git`git init --quiet`;
  await git`git add --all`;
  await git`git commit --quiet --message Copy`;
}
