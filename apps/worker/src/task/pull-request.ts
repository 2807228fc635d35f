import { type Pause, waitFor } from "@nightjar/agent";
import { ForgeError, openForge } from "@nightjar/forges";
import type { Task } from "@nightjar/protocol";
import { type ForgeConnection, shownOf } from "@nightjar/store";
import { publish } from "../forge/publish.ts";
import { mayPass } from "../forge/retries.ts";
import type { RunContext } from "./context.ts";
import { backOff } from "./git-failures.ts";
import { sayOnce } from "./notices.ts";

const NO_BASE = "The repo had no commits, so there is no branch to open a pull request against.";
const NOT_SET_UP = "An admin can set pull requests up, or switch them off, on the repo's page.";
const NO_DRAFTS =
  "This repo cannot have draft pull requests, so only the title says that this one is a draft.";

async function save(run: RunContext, task: Task, connection: ForgeConnection): Promise<void> {
  const { journal, store, signal } = run;
  if (task.baseCommit === null) return sayOnce(journal, "info", [NO_BASE]);
  // After a rewind or a held push the proof is of other work, and the body that is there still holds.
  const link = await store.forgeLinks.ofTask(connection, task.id);
  if (link?.shown === shownOf(task) && !(await store.proofs.get(task.id)).pushed) return;
  await run.confirmHeld();
  const forge = await openForge({ ...connection.options, signal });
  const { number, url, state, draft, ...saved } = await publish({ ...run, connection, forge }, task);
  const untouched =
    `Pull request ${number} is ${state}, and was left so. ` +
    `Commit ${task.commit?.slice(0, 7)} is on the branch ${task.branch}.`;
  await journal.append([{ type: "pullRequest.saved", data: { number, url, state, draft } }]);
  if (saved.outcome === "untouched") await sayOnce(journal, "warning", [untouched]);
  if (saved.draftInTitleOnly) await sayOnce(journal, "warning", [NO_DRAFTS]);
}

/** Opens or updates the task's one pull request. Safe to repeat. A failure makes the task wait, with the work kept. */
export async function savePullRequest(run: RunContext): Promise<Pause | null> {
  const { journal, store, lease, signal } = run;
  const task = await lease.withRetries(() => store.tasks.get(run.task.id));
  let connection: ForgeConnection | null = null;
  try {
    connection = task.commit ? await store.forges.connection(task.repoId) : null;
    if (connection) await save(run, task, connection);
    return null;
  } catch (error) {
    if (!(error instanceof ForgeError) || signal.aborted) throw error;
    const failure = `The branch is pushed, but its pull request could not be saved. ${error.message}`;
    const retryAt = mayPass(error) ? backOff(journal.work.deliveryFailures + 1, error.retryAt) : null;
    // The git token may be meant for pushing alone.
    if (connection?.isImplied && retryAt === null) {
      await sayOnce(journal, "warning", [`${failure} ${NOT_SET_UP}`]);
      return null;
    }
    const advice = mayPass(error) ? "" : " Mend the repo's forge settings, or switch them off, then retry.";
    const message = failure + advice;
    await journal.append([{ type: "delivery.failed", data: { message, retryAt } }]);
    return waitFor("delivery", message, retryAt ?? undefined, "forge");
  }
}
