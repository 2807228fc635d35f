import { posix } from "node:path";
import { GitError } from "./contract.ts";
import { readable, streamGit } from "./git.ts";
import { GIT_LIMITS } from "./limits.ts";
import { writeTree } from "./merge.ts";
import type { ObjectStore } from "./object-store.ts";
import { displayPath, filesIn } from "./trees.ts";

/** Paths in the archive start at `folder`, and those that `mayRead` is asked about at the repo's top. */
export async function* archiveFolder(
  mirror: ObjectStore,
  { commit, folder, mayRead }: { commit: string; folder: string; mayRead(path: string): boolean },
): AsyncGenerator<Uint8Array> {
  const prefix = posix.join(folder, "./").replace(/^\.\/$/, "");
  const found = await mirror.tryGit(["rev-parse", "--verify", "--quiet", `${commit}:${prefix}`]);
  const tree = found.stdout.toString().trim();
  if (!found.ok || (await mirror.tryGit(["cat-file", "-t", tree])).stdout.toString() !== "tree\n")
    throw new GitError("checkpoint", `The repo has no folder "${readable(folder)}".`);
  const refused = (await filesIn(mirror, tree)).filter(({ path }) => !mayRead(prefix + displayPath(path)));
  await using store = await mirror.borrow();
  // These attributes shape a release's tarball, and a checkout has all the files.
  await store.writeFile("info/attributes", "* -export-ignore -export-subst\n");
  const kept = await writeTree(store, tree, new Map(refused.map(({ path }) => [path, null])));
  yield* streamGit(["archive", "--format=tar", kept], {
    gitDir: store.folder,
    config: { "tar.umask": "022" },
    timeoutMs: GIT_LIMITS.transferMs,
  });
}
