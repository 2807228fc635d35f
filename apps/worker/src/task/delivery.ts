import { clipMiddle, type Pause, waitFor } from "@nightjar/agent";
import { titleFor } from "@nightjar/store";
import { GitError } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";
import { nextAttemptAt } from "./git-failures.ts";
import type { TaskGit } from "./task-git.ts";
import { verdictOn } from "./verdict.ts";

const COMMIT_BODY_CHARS = 4000;
const LISTED_FILES = 1000;

function commitMessage({ journal, task }: RunContext, summary: string): string {
  const { request } = journal.work;
  // People read commit messages in terminals, where a control character is a command.
  const body = clipMiddle(summary, COMMIT_BODY_CHARS).replace(/[^\P{Cc}\n\t]/gu, "");
  return [request === null ? task.title : titleFor(request), body, `Nightjar-Task: ${task.id}`]
    .filter(Boolean)
    .join("\n\n");
}

async function push(run: RunContext, git: TaskGit, summary: string): Promise<void> {
  const { journal, task, signal } = run;
  const { baseline, checkpoint, previousDelivery: previous } = journal.work;
  if (!baseline || !checkpoint) throw new Error("A delivery needs a checkpoint.");
  const { branch } = task;
  await journal.append([{ type: "delivery.started", data: { branch } }]);
  const message = commitMessage(run, summary);
  const { commit, tree, files } = await (await git.repository()).deliver({
    baseline,
    checkpoint,
    previous,
    message,
    signal,
    beforePush: run.confirmHeld,
  });
  await journal.append([
    { type: "delivery.finished", data: { branch, commit, tree, files: files.slice(0, LISTED_FILES) } },
  ]);
}

/** Pushes the turn's work and ends the turn. A push that fails makes the task wait, with the work kept. */
export async function deliver(run: RunContext, git: TaskGit, summary: string): Promise<Pause> {
  const { journal, signal } = run;
  try {
    if (!journal.work.isDelivered) await push(run, git, summary);
  } catch (error) {
    if (!(error instanceof GitError) || error.code === "baseGone" || signal.aborted) throw error;
    const { message, code } = error;
    const retryAt = code === "conflict" ? null : nextAttemptAt(journal.work.deliveryFailures + 1);
    await journal.append([{ type: "delivery.failed", data: { message, retryAt } }]);
    return waitFor("delivery", message, retryAt ?? undefined, code);
  }
  return [
    {
      type: "turn.finished",
      data: { summary, verdict: verdictOn(journal.work) },
    },
    { type: "status.changed", data: { status: "finished", reason: null } },
  ];
}
