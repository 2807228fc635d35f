import { BranchName, hasEnded, type Task } from "@nightjar/protocol";
import { tell } from "../terminal.ts";
import { placeOf, readCheckout } from "./find-repo.ts";
import { findTask } from "./find-task.ts";
import { askGit, git } from "./git.ts";
import { findServer } from "./server.ts";
import type { ServerOptions } from "./server-options.ts";
import { shortId } from "./words.ts";

/** Git refuses to overwrite changed and untracked files, but by default not ignored ones, such as `.env`. */
const KEEP_IGNORED = "--no-overwrite-ignore";

function whyNoBranch(task: Task): string {
  const state = hasEnded(task.status) ? "pushed nothing" : `is ${task.status}, and has pushed nothing yet`;
  return `The task ${state}. \`nightjar diff ${shortId(task.id)}\` shows what it has changed.`;
}

/** Only ever forwards: a local branch that has commits of its own stays where it is. */
async function switchToFetched(root: string, remote: string, branch: string): Promise<void> {
  const local = `refs/heads/${branch}`;
  const fetched = `refs/remotes/${remote}/${branch}`;
  await git(root, ["fetch", "--quiet", "--no-tags", "--", remote, `+${local}:${fetched}`]);
  if ((await askGit(root, ["rev-parse", "--verify", "-q", local])) === null) {
    await git(root, ["switch", KEEP_IGNORED, "--no-track", "--create", branch, fetched]);
    // `--track` fails in a clone of a single branch.
    await git(root, ["config", `branch.${branch}.remote`, remote]);
    await git(root, ["config", `branch.${branch}.merge`, local]);
    return;
  }
  const holds = async (newer: string, older: string): Promise<boolean> =>
    (await askGit(root, ["merge-base", "--is-ancestor", older, newer])) !== null;
  if (!(await holds(fetched, local)) && !(await holds(local, fetched))) {
    throw new Error(
      `Your ${branch} and the task's have each gained commits, so nothing was changed. Switch to it, and merge ${remote}/${branch}.`,
    );
  }
  await git(root, ["switch", KEEP_IGNORED, branch]);
  await git(root, ["merge", "--ff-only", "--no-autostash", "--no-squash", KEEP_IGNORED, fetched]);
}

/** Git would only warn, and leave them to the reflog. */
async function refuseToStrand(root: string): Promise<void> {
  if ((await askGit(root, ["for-each-ref", "--count=1", "--contains", "HEAD"])) !== "") return;
  throw new Error(
    "You have commits that are on no branch, so nothing was changed. `git branch NAME` keeps them.",
  );
}

export async function checkout(reference: string, options: ServerOptions): Promise<void> {
  const { client } = await findServer(options);
  const task = await findTask(client, reference);
  if (!task.commit) throw new Error(whyNoBranch(task));
  const [repo, here] = await Promise.all([client.getRepo(task.repoId), readCheckout(process.cwd())]);
  const place = here && placeOf(here, repo);
  if (!place) throw new Error(`Run this in a checkout of ${repo.name} (${repo.url}).`);
  const branch = BranchName.parse(task.branch);
  await refuseToStrand(here.root);
  if (place.remote === null) await git(here.root, ["switch", KEEP_IGNORED, branch]);
  else await switchToFetched(here.root, place.remote, branch);
  tell(`Switched to ${branch}.`);
  if (place.remote === null) tell("The task cannot push to it while it is checked out here.");
}
