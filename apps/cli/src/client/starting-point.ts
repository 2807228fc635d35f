import { counted, type Repo } from "@nightjar/protocol";
import { patchAgainst, readUncommitted } from "./changes.ts";
import { UsageError } from "./exit-codes.ts";
import { type Checkout, placeOf } from "./find-repo.ts";
import { askGit, git } from "./git.ts";
import { some } from "./words.ts";

export interface StartingPoint {
  /** Undefined is the repo's default branch. */
  baseBranch?: string;
  patch?: { bytes: Buffer; commit: string };
  /** What goes along and what stays behind, for the person. */
  notes: string[];
}

export interface StartOptions {
  base?: string;
  changes?: boolean;
}

interface Place {
  root: string;
  /** Null when the checkout is itself the registered repo. */
  remote: string | null;
}

function refsOf({ remote }: Place): string {
  return remote === null ? "refs/heads/" : `refs/remotes/${remote}/`;
}

/** The branch that is checked out, if the repo has it; else the one that it tracks; else the default one. */
async function likelyBase(place: Place, current: string | null): Promise<string | undefined> {
  const prefix = refsOf(place);
  const guesses = [
    current && prefix + current,
    ...(place.remote === null ? [] : ["@{upstream}", `${prefix}HEAD`]),
  ];
  for (const guess of guesses) {
    const ref =
      guess && (await askGit(place.root, ["rev-parse", "--verify", "-q", "--symbolic-full-name", guess]));
    if (ref?.startsWith(prefix)) return ref.slice(prefix.length);
  }
  return undefined;
}

function whyNoCommonCommit({ remote }: Place, base: string | undefined): string {
  if (base === undefined) return "Cannot tell which branch your changes are on top of. Name it with --base.";
  const advice = remote === null ? "" : ` Run \`git fetch ${remote}\`, or name another with --base.`;
  return `Your checkout has no commit in common with the branch ${base}.${advice}`;
}

/** Where a task starts that was asked for in a checkout of its repo. Nothing is fetched. */
export async function startingPoint(place: Place, { base, changes }: StartOptions): Promise<StartingPoint> {
  const { root, remote } = place;
  const [current, uncommitted] = await Promise.all([
    askGit(root, ["symbolic-ref", "-q", "HEAD"]).then((ref) => ref?.replace("refs/heads/", "") ?? null),
    readUncommitted(root),
  ]);
  if (remote === null && current === null && base === undefined)
    throw new UsageError("No branch is checked out. Switch to one, or name one with --base.");
  const baseBranch = base ?? (await likelyBase(place, current));
  const commit = baseBranch && (await askGit(root, ["merge-base", "HEAD", refsOf(place) + baseBranch]));
  const ahead = commit ? Number(await git(root, ["rev-list", "--count", `${commit}..HEAD`])) : 0;
  const { paths, nested } = uncommitted;
  const local = [
    ahead > 0 && `${counted(ahead, "commit")} that ${remote === null ? "" : `${remote}/`}${baseBranch} lacks`,
    paths.length > 0 && `${counted(paths.length, "uncommitted file")} (${some(paths)})`,
  ]
    .filter(Boolean)
    .join(" and ");
  if (!changes) {
    const notes = local ? [`Left out: ${local}. --changes takes your work along.`] : [];
    if (remote !== null && baseBranch === undefined)
      notes.push(
        `What you have checked out is not on ${remote}, so the task starts from the default branch.`,
      );
    return { baseBranch, notes };
  }
  if (!commit) throw new Error(whyNoCommonCommit(place, baseBranch));
  const bytes = await patchAgainst(root, commit, uncommitted);
  const leftOut = nested.length > 0 ? [`Left out, as repos of their own: ${some(nested)}.`] : [];
  if (bytes.length === 0) return { baseBranch, notes: ["There are no changes to take along.", ...leftOut] };
  const squashed = ahead > 0 ? ["The task gets the commits' changes, and not their history."] : [];
  return { baseBranch, patch: { bytes, commit }, notes: [`Taking along ${local}.`, ...squashed, ...leftOut] };
}

/** The same for a folder that may be no checkout, or one of another repo. */
export async function startingPointIn(
  checkout: Checkout | null,
  repo: Repo,
  options: StartOptions,
): Promise<StartingPoint> {
  const place = checkout && placeOf(checkout, repo);
  if (place) return startingPoint({ root: checkout.root, remote: place.remote }, options);
  if (options.changes) throw new UsageError(`--changes needs a checkout of ${repo.name}.`);
  return { baseBranch: options.base, notes: [] };
}
