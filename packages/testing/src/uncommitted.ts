import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { FixtureFiles, FixtureRepo } from "./git-fixtures.ts";

/** These changes as a patch against the repo's HEAD, which is left as it was. */
export async function uncommitted(
  repo: FixtureRepo,
  files: FixtureFiles,
): Promise<{ bytes: Buffer; commit: string }> {
  const commit = await repo.git("rev-parse", "HEAD");
  const output = join(repo.path, ".git", "uncommitted.patch");
  await repo.commit(files);
  await repo.git("diff", "--binary", "--full-index", "--find-renames", `--output=${output}`, commit, "HEAD");
  await repo.git("reset", "--quiet", "--hard", commit);
  return { bytes: await readFile(output), commit };
}
