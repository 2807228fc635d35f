import { join } from "node:path";
import type { Checkpoint } from "@nightjar/protocol";
import { type Capture, GitError, type PatchFit, type PathPolicy } from "./contract.ts";
import { readable } from "./git.ts";
import { ruleAgainstChange } from "./hidden-files.ts";
import { splitFrames, withFrames } from "./lfs-format.ts";
import { changedPointers, trackedOf } from "./lfs-pointers.ts";
import { inMib } from "./limits.ts";
import { carryEitherWay, writeTree } from "./merge.ts";
import { ObjectStore } from "./object-store.ts";
import { screenCommit } from "./screening.ts";
import type { BranchTarget } from "./task-branch.ts";
import { rootsOf, type TaskStore } from "./task-store.ts";
import { withTemporaryFolder } from "./temporary.ts";
import {
  changesBetween,
  displayPath,
  filesIn,
  fromRecords,
  listPaths,
  type RawPath,
  SUBMODULE_MODE,
} from "./trees.ts";

const APPLY = ["apply", "--cached", "--whitespace=nowarn"];
/** Git holds every patched file in memory, and a small binary patch can stand for gigabytes. */
const IN_ONE_GIB = ["sh", "-c", 'ulimit -d 1048576 2>/dev/null; exec "$@"', "sh"];

class Refusal extends Error {}

function refuseAny(paths: RawPath[], problem: string): void {
  if (paths.length > 0) throw new Refusal(`${problem}: ${listPaths([...new Set(paths)].map(displayPath))}.`);
}

/** Git names one side of a rename or a copy, so the patch is read both ways. */
async function pathsIn(store: ObjectStore, patch: Buffer): Promise<RawPath[]> {
  const paths: RawPath[] = [];
  for (const direction of [[], ["--reverse"]]) {
    const options = { input: patch, wrapper: IN_ONE_GIB };
    const listing = await store.tryGit([...APPLY, "--numstat", "-z", ...direction], options);
    if (!listing.ok) throw new Refusal(`The patch cannot be read. Git said: ${readable(listing.complaint)}`);
    for (const record of fromRecords(listing.stdout)) paths.push(record.replace(/^\S+\t\S+\t/, ""));
  }
  return [...new Set(paths)];
}

/** Before it is tried, or whether it applies would tell what a hidden file holds. */
function refuseDenied(paths: RawPath[], policy: PathPolicy): void {
  const ruleOn = (path: RawPath): string => {
    const rule = ruleAgainstChange(policy, path);
    return rule ? `The ${rule.layer} layer's rule ${rule.text} denies files that the patch touches` : "";
  };
  for (const [problem, denied] of Map.groupBy(paths, ruleOn)) if (problem) refuseAny(denied, problem);
}

/**
 * Applied in a store that has only the files which it names: a binary patch can ask for any object by its id,
 * a hidden file's too.
 */
function applyTo(task: TaskStore, tree: string, patch: Buffer, paths: RawPath[]): Promise<string> {
  const { objects } = task;
  return withTemporaryFolder(objects.scratchFolder, async (folder) => {
    const apart = await ObjectStore.open(folder, []);
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    const named = new Set(paths);
    const files = (await filesIn(objects, tree)).filter(({ path }) => named.has(path));
    const input = files.flatMap(({ mode, id }) => (mode === SUBMODULE_MODE ? [] : `${id}\n`)).join("");
    await apart.git(["unpack-objects", "-q"], {
      input: await objects.git(["pack-objects", "-q", "--stdout"], { input }),
    });
    await objects.git(["read-tree", tree], { env });
    const applied = await apart.tryGit(APPLY, { env, input: patch, wrapper: IN_ONE_GIB });
    if (!applied.ok)
      throw new Refusal(`The patch does not apply to its commit. Git said: ${readable(applied.complaint)}`);

    await apart.writeFile("objects/info/alternates", `${join(objects.folder, "objects")}\n`);
    const patched = await apart.gitLine(["write-tree"], { env });
    await refuseUnfit(apart, task, { from: tree, to: patched });
    await task.addPack(
      await apart.git(["pack-objects", "-q", "--stdout", "--revs"], { input: `${patched}\n^${tree}\n` }),
    );
    return patched;
  });
}

/** What a checkpoint could not hold, or a delivery not push. */
async function refuseUnfit(
  store: ObjectStore,
  { limits }: TaskStore,
  { from, to }: { from: string; to: string },
): Promise<void> {
  const changes = await changesBetween(store, from, to);
  const submodules = changes.filter(({ before, after }) =>
    [before?.mode, after?.mode].includes(SUBMODULE_MODE),
  );
  refuseAny(
    submodules.map(({ path }) => path),
    "A patch cannot change a submodule",
  );
  const pointers = await trackedOf(store, to, await changedPointers(store, from, to));
  refuseAny(
    pointers.map(({ path }) => path),
    "A patch does not carry the content of Git LFS files",
  );

  const sizes = await store.sizesOf(changes.flatMap(({ after }) => after?.id ?? []));
  const files = changes.map(({ path, after }) => ({ path, bytes: sizes.get(after?.id ?? "") ?? 0 }));
  const large = files.filter(({ bytes }) => bytes > limits.fileBytes);
  refuseAny(
    large.map(({ path }) => path),
    `A changed file may have ${inMib(limits.fileBytes)}, and these are larger`,
  );
  if (
    files.length > limits.changedFiles ||
    files.reduce((sum, { bytes }) => sum + bytes, 0) > limits.changedBytes
  )
    throw new Refusal(
      `A patch may change ${limits.changedFiles} files, of ${inMib(limits.changedBytes)} in all.`,
    );
}

async function fit(
  { task, hidden, lfs, baseBranch }: BranchTarget,
  patch: Buffer,
  commit: string,
): Promise<PatchFit> {
  const { objects, start } = task;
  if (!(await task.holds(start.head, commit))) {
    throw new Refusal(
      `The patch is against ${commit.slice(0, 12)}, which the branch ${baseBranch} does not hold. Make it against a commit that has been pushed there.`,
    );
  }
  const policy = await hidden.policy();
  const paths = await pathsIn(objects, patch);
  refuseDenied(paths, policy);
  const from = await task.treeOf(commit);
  const to = await applyTo(task, from, patch, paths);
  const { tree, conflicts } = await carryEitherWay(objects, { from, to, onto: start.tree });
  if (conflicts.length > 0) return { conflicts: conflicts.map(displayPath) };
  // The base may have renamed a file to a denied path, and a link gives a folder's files new paths.
  await screenCommit({
    task,
    lfs,
    policy,
    secrets: [],
    merged: [],
    parentTree: start.tree,
    tree,
    message: "",
  });
  return { tree };
}

/** Works out the base's tree with a person's uncommitted changes, which they made on `commit`. */
export async function fitPatch(target: BranchTarget, patch: Buffer, commit: string): Promise<PatchFit> {
  try {
    return await fit(target, patch, commit);
  } catch (error) {
    if (error instanceof Refusal || error instanceof GitError) return { refusal: error.message };
    throw error;
  }
}

/**
 * Each file that the patch changes is the person's, whatever setup did to it. So the baseline has the base's version
 * of it: what the two had in common would otherwise pass for setup's, and never be delivered.
 */
export async function startWithPatch(
  task: TaskStore,
  afterSetup: Capture,
  patchedTree: string,
): Promise<{ baseline: Capture; patched: Capture }> {
  const { objects, start } = task;
  const changes = await changesBetween(objects, start.tree, patchedTree);
  const step = async (
    side: "before" | "after",
    previous: TaskStore["start"],
  ): Promise<Capture & { pack: Buffer }> => {
    const entries = new Map(changes.map((change) => [change.path, change[side]]));
    const tree = await writeTree(objects, afterSetup.checkpoint.tree, entries);
    const checkpoint: Checkpoint = { ...afterSetup.checkpoint, tree };
    const pack = await task.pack(rootsOf(checkpoint), rootsOf(start, previous));
    return { checkpoint, pack, ...(await task.describe(previous.tree, tree)) };
  };
  const baseline = await step("before", start);
  const { contents } = splitFrames(afterSetup.pack ?? Buffer.alloc(0));
  return {
    baseline: { ...baseline, pack: withFrames(contents, baseline.pack) },
    patched: await step("after", baseline.checkpoint),
  };
}
