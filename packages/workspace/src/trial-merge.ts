import {
  type ConflictFiles,
  TRIAL_LIMITS,
  type TrialPlan,
  type TrialResult,
  type TriedBranch,
} from "@nightjar/protocol";
import { GitError } from "./contract.ts";
import { AUTHOR_CONFIG, readable } from "./git.ts";
import { mostThatFit } from "./merge-order.ts";
import { type MirrorOptions, openMirror } from "./mirror.ts";
import { ObjectStore } from "./object-store.ts";
import { fetchObjects, listBranches } from "./remote-branches.ts";
import { Transport } from "./transport.ts";
import { changesBetween, displayPath, foldersOf, fromRecords, type RawPath } from "./trees.ts";

const USAGE_EXIT = 129;

type Planned = TrialPlan["branches"][number];
type Conflict = TrialResult["conflicts"][number];
type Merged = { commit: string; tree: string } | { files: ConflictFiles } | { isUnrelated: true };

/** A branch that merges into the base by itself. */
interface Fitting extends Planned {
  onBase: string;
  paths: Set<RawPath>;
  folders: Set<RawPath>;
}

/** The same path on both sides, or a file where the other has a folder. */
function overlap(a: Fitting, b: Fitting): boolean {
  const blocks = (files: Fitting, other: Fitting): boolean =>
    files.paths.values().some((path) => other.folders.has(`${path}/`));
  return !a.paths.isDisjointFrom(b.paths) || blocks(a, b) || blocks(b, a);
}

/** A branch has its parent's conflicts too. They are worth naming again only where it adds a file. */
function withoutInherited(conflicts: Conflict[], branches: Planned[]): Conflict[] {
  const parentOf = new Map(branches.map(({ taskId, parentId }) => [taskId, parentId]));
  const counts = new Map(conflicts.map(({ taskIds, files }) => [taskIds.toSorted().join(), files.count]));
  const countOf = (...pair: unknown[]): number | undefined => counts.get(pair.sort().join());
  return conflicts.filter(
    ({ taskIds: [a = "", b = ""], files }) =>
      ![countOf(parentOf.get(a), b), countOf(a, parentOf.get(b))].includes(files.count),
  );
}

/** Merges without a working tree, in a store that is thrown away. */
class Trial {
  readonly #store: ObjectStore;
  readonly #base: string;
  readonly #signal: AbortSignal;
  /** In the order in which they were settled. */
  readonly #tried = new Map<string | null, TriedBranch>();

  constructor(store: ObjectStore, base: string, signal: AbortSignal) {
    this.#store = store;
    this.#base = base;
    this.#signal = signal;
  }

  /** A branch's `commit` is its tip, or empty when it is gone. */
  async run(branches: Planned[]): Promise<TrialResult> {
    const fitting = await this.#tryAlone(branches);
    const conflicts = withoutInherited(await this.#tryPairs(fitting), fitting);
    const chosen = mostThatFit(
      fitting,
      conflicts.map(({ taskIds }) => taskIds),
    );
    await this.#tryInOrder(new Set([...chosen, ...fitting]));
    const isClean = ({ outcome }: TriedBranch): number => Number(outcome === "clean");
    return {
      baseCommit: this.#base,
      branches: [...this.#tried.values()].sort((a, b) => isClean(b) - isClean(a)),
      conflicts: conflicts.slice(0, TRIAL_LIMITS.conflicts),
      conflictCount: conflicts.length,
    };
  }

  async #tryAlone(branches: Planned[]): Promise<Fitting[]> {
    const baseTree = await this.#store.gitLine(["rev-parse", `${this.#base}^{tree}`]);
    const fitting: Fitting[] = [];
    for (const branch of branches) {
      const merged = branch.commit ? await this.#merge(this.#base, branch.commit) : null;
      if (!merged) this.#settle(branch, "gone");
      else if ("isUnrelated" in merged) this.#settle(branch, "unrelated");
      else if ("files" in merged) this.#settle(branch, "conflictsWithBase", merged.files);
      else if (merged.tree === baseTree) this.#settle(branch, "inBase");
      else if (this.#lacksParent(branch)) this.#settle(branch, "needsParent");
      else {
        const paths = (await changesBetween(this.#store, baseTree, merged.tree)).map(({ path }) => path);
        const folders = new Set(paths.flatMap(foldersOf));
        fitting.push({ ...branch, onBase: merged.commit, paths: new Set(paths), folders });
      }
    }
    return fitting;
  }

  /** Only pairs that touch the same paths. What else keeps two apart shows when the order is tried. */
  async #tryPairs(fitting: Fitting[]): Promise<Conflict[]> {
    const conflicts: Conflict[] = [];
    for (const [index, later] of fitting.entries()) {
      for (const earlier of fitting.slice(0, index).filter((each) => overlap(each, later))) {
        const merged = await this.#merge(earlier.onBase, later.commit);
        if ("files" in merged)
          conflicts.push({ taskIds: [earlier.taskId, later.taskId], files: merged.files });
      }
    }
    return conflicts;
  }

  async #tryInOrder(order: Iterable<Fitting>): Promise<void> {
    let tip = this.#base;
    for (const branch of order) {
      const merged = this.#lacksParent(branch) ? null : await this.#merge(tip, branch.commit);
      if (merged && "commit" in merged) {
        tip = merged.commit;
        this.#settle(branch, "clean");
      } else if (merged && "files" in merged) this.#settle(branch, "conflictsWithOthers", merged.files);
      else this.#settle(branch, "needsParent");
    }
  }

  /** A parent whose branch is gone has most likely been merged. */
  #lacksParent({ parentId }: Planned): boolean {
    return !["clean", "inBase", "gone"].includes(this.#tried.get(parentId)?.outcome ?? "clean");
  }

  #settle({ taskId, commit }: Planned, outcome: TriedBranch["outcome"], files?: ConflictFiles): void {
    this.#tried.set(taskId, { taskId, commit: commit || null, outcome, files: files ?? null });
  }

  async #merge(ours: string, theirs: string): Promise<Merged> {
    const signal = this.#signal;
    const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
    const { ok, exitCode, stdout, complaint } = await this.#store.tryGit(args, { signal });
    const [tree, ...paths] = fromRecords(stdout);
    if (exitCode === USAGE_EXIT)
      throw new GitError("rejected", "A trial merge needs git 2.38 or newer on the worker.");
    if (complaint.includes("unrelated histories")) return { isUnrelated: true };
    if (!tree) throw new GitError("rejected", "Git could not merge the branches.", readable(complaint));
    if (!ok) {
      // Git adds a commit's id to the name of a file that is in a folder's way.
      const names = [...new Set(paths.map((path) => displayPath(path).replace(/~[\da-f]{40}$/, "")))];
      return { files: { paths: names.slice(0, TRIAL_LIMITS.namedFiles), count: names.length } };
    }
    const commit = await this.#store.gitLine(["commit-tree", tree, "-p", ours, "-p", theirs, "-m", "Trial"], {
      config: AUTHOR_CONFIG,
      signal,
    });
    return { commit, tree };
  }
}

/** Tries the branches as the remote has them now, and pushes nothing. Resolves with `earlier` if no tip has moved. */
export async function trialMerge(
  options: MirrorOptions,
  { plan, earlier, signal }: { plan: TrialPlan; earlier: TrialResult | null; signal: AbortSignal },
): Promise<TrialResult> {
  const mirror = await ObjectStore.open(options.folder, []);
  const transport = new Transport(options.remote, mirror, options.route);
  const { tips } = await listBranches(transport, mirror, signal);
  const branches = plan.branches.map((each) => ({ ...each, commit: tips.get(each.branch) ?? "" }));
  const wasTried = ({ taskId, commit }: Planned): boolean =>
    earlier?.branches.some((tried) => tried.taskId === taskId && (tried.commit ?? "") === commit) ?? false;
  if (earlier && earlier.baseCommit === tips.get(plan.baseBranch) && branches.every(wasTried)) return earlier;

  const { baseCommit } = await (await openMirror(options)).pin(plan.baseBranch);
  if (!baseCommit) throw new GitError("noSuchBranch", `The repo has no branch "${plan.baseBranch}".`);
  // What agents made never enters the mirror that tasks share.
  await using store = await mirror.borrow();
  const present = branches.filter(({ commit }) => commit);
  const refs = present.map(({ branch }) => `refs/heads/${branch}`);
  if (refs.length > 0) await fetchObjects(transport, store, refs, signal);
  const commits = present.map(({ commit }) => commit);
  if (!(await store.isComplete(commits, [baseCommit])))
    throw new GitError("busy", "A branch was rewritten while it was being fetched.");
  return await new Trial(store, baseCommit, signal).run(branches);
}
