import { type Pause, waitFor } from "@nightjar/agent";
import type { NewEvent } from "@nightjar/protocol";
import { spellingsOf } from "@nightjar/store";
import { type Candidate, type Delivery, GitError } from "@nightjar/workspace";
import type { BranchMerger } from "./branch-merger.ts";
import { commitMessage } from "./commit-message.ts";
import type { RunContext } from "./context.ts";
import { deliveryNotices } from "./delivery-notices.ts";
import { nextAttemptAt } from "./git-failures.ts";
import { CalledOff } from "./proof/called-off.ts";
import { LISTED_FILES, type ProofParts, prove } from "./proof/prove.ts";
import { requireLeave } from "./proof/push-gate.ts";
import { savePullRequest } from "./pull-request.ts";
import { finishTurn, verdictOn } from "./verdict.ts";

/** Times that a delivery which policy refuses goes back to the agent, before the task waits. */
const MAX_HAND_BACKS = 2;

export function deliveryFinished(branch: string, { commit, tree, ...delivery }: Delivery): NewEvent {
  const files = delivery.files.slice(0, LISTED_FILES);
  const leftOut = delivery.leftOut?.slice(0, LISTED_FILES);
  return { type: "delivery.finished", data: { branch, commit, tree, files, leftOut } };
}

async function push(run: RunContext, parts: ProofParts, summary: string): Promise<void> {
  const { journal, task } = run;
  const { git } = parts;
  const secrets = run.secrets.map(({ name, value }) => ({ name, spellings: spellingsOf(value) }));
  const branch = git.branchRequest();
  const { tree } = branch.checkpoint;
  const { started } = journal.proof;
  // A commit that has been proved is made again with its date, so that the very same one is pushed.
  const dateSeconds = started?.tree === tree ? started.dateSeconds : Math.floor(Date.now() / 1000);
  const request = {
    ...{ ...branch, secrets, dateSeconds },
    message: await commitMessage(run, summary, secrets),
    merged: journal.work.merges,
    async vet(candidate: Candidate): Promise<void> {
      const findings = await prove(run, parts, { candidate, tree, dateSeconds, summary });
      if (!candidate.isPushed) await requireLeave(run, findings, summary);
    },
    beforePush: run.confirmHeld,
  };
  await journal.append([{ type: "delivery.started", data: { branch: task.branch } }]);
  const delivery = await (await git.repository()).deliver(request);
  await journal.append([...(await deliveryNotices(run, delivery)), deliveryFinished(task.branch, delivery)]);
}

async function handBackWithheld({ journal }: RunContext, { message }: GitError): Promise<void> {
  if (journal.work.timesWithheld >= MAX_HAND_BACKS) {
    const advice = "Send a message to say what to do instead, or change the rule or the secret and retry.";
    throw new GitError("withheld", `Nothing was pushed. ${message} ${advice}`);
  }
  const text =
    `Nothing was pushed. ${message} Put each path that may not change back as it was, and keep secrets' values ` +
    "out of files, their names and your summary, which becomes the commit message. " +
    "If the task cannot be done that way, say so. Then sum up the whole turn.";
  await journal.append([{ type: "context.added", data: { kind: "withheld", text } }]);
}

/** Gives the agent what it can mend, and rejects with the rest. */
async function handBack(run: RunContext, merger: BranchMerger, error: unknown): Promise<void> {
  const { journal } = run;
  if (!(error instanceof GitError)) throw error;
  if (error.code === "withheld") return handBackWithheld(run, error);
  if (error.code === "conflict") {
    return merger.mergeForConflict().catch((cause: unknown) => {
      if (!(cause instanceof GitError && cause.code === "checkpoint")) throw cause;
      const message = `${error.message} They cannot be merged, so revert them on the branch, then retry.`;
      throw new GitError("conflict", message, cause.message);
    });
  }
  if (error.code !== "markers") throw error;
  if (journal.work.wasToldOfMarkers) {
    throw new GitError("markers", `${error.message} Send a message to say how to resolve them.`);
  }
  const text = `Nothing was pushed. ${error.message} Resolve each conflict, remove its markers, and sum up the whole turn.`;
  await journal.append([{ type: "context.added", data: { kind: "markers", text } }]);
}

/**
 * Proves and pushes the turn's work, and ends the turn. Null when the turn goes on, to repair a failure or resolve a
 * conflict. A push that fails makes the task wait, with the work kept.
 */
export async function deliver(run: RunContext, parts: ProofParts, summary: string): Promise<Pause | null> {
  const { journal, signal } = run;
  const { merger } = parts;
  try {
    if (await merger.mergeLost()) return null;
    if (!journal.work.isDelivered) {
      await push(run, parts, summary).catch((error: unknown) => handBack(run, merger, error));
    }
  } catch (error) {
    if (error instanceof CalledOff) return error.pause;
    if (!(error instanceof GitError) || error.code === "baseGone" || signal.aborted) throw error;
    const { message, detail, code } = error;
    const retryAt = nextAttemptAt(error, journal.work.deliveryFailures + 1);
    await journal.append([{ type: "delivery.failed", data: { message, detail, retryAt } }]);
    return waitFor("delivery", message, retryAt ?? undefined, code);
  }
  if (!journal.work.isDelivered) return null;
  return (await savePullRequest(run)) ?? finishTurn(summary, verdictOn(journal));
}
