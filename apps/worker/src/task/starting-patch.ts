import { type Entries, failWith, type Pause } from "@nightjar/agent";
import type { Sandbox } from "@nightjar/sandbox";
import { listPaths } from "@nightjar/workspace";
import type { RunContext } from "./context.ts";
import type { TaskGit } from "./task-git.ts";

/** The base's tree with the task's patch, or why the task cannot start. Null when there is no patch to apply. */
export async function fitStartingPatch(run: RunContext, git: TaskGit): Promise<string | Pause | null> {
  const { journal, lease, store, task, signal } = run;
  const { patch, base, checkpoint } = journal.work;
  if (!patch || !base || checkpoint) return null;
  const bytes = await lease.withRetries(() => store.tasks.blob(task.id, patch.blobId));
  const fit = await (await git.repository()).fitPatch(bytes, patch.commit);
  signal.throwIfAborted();
  if ("tree" in fit) return fit.tree;
  if ("refusal" in fit)
    return failWith("patchRefused", `The uncommitted changes were refused. ${fit.refusal}`);
  // On its own commit it cannot conflict, and nothing of the person's is lost.
  const message =
    `The uncommitted changes conflict with newer commits of ${base.baseBranch} in ${listPaths(fit.conflicts)}, ` +
    `so the task starts from ${patch.commit.slice(0, 7)}, where they were made. Update it from the base afterwards.`;
  await journal.append([
    { type: "base.pinned", data: { ...base, baseCommit: patch.commit } },
    { type: "notice", data: { level: "warning", message } },
  ]);
  return fitStartingPatch(run, git);
}

/** Takes the baseline and puts the patch in the workspace. The two checkpoints have to be logged together. */
export async function baselineWithPatch(
  git: TaskGit,
  sandbox: Sandbox,
  patchedTree: string,
): Promise<Entries> {
  const { baseline, patched } = await (await git.repository()).startWithPatch(sandbox, patchedTree);
  const first = git.entriesFor(baseline, { cause: "baseline" });
  const { stored, blobs } = git.storedForm(patched);
  return {
    events: [
      ...first.events,
      { type: "checkpoint.saved", data: { ...stored, cause: "merge", isPatch: true } },
    ],
    blobs: [...first.blobs, ...blobs],
  };
}

/** For the briefing, which outlasts a compaction. */
export function describePatch({ journal: { work } }: RunContext): string[] {
  if (work.patchedPaths.length === 0) return [];
  return [
    `The task started from the user's uncommitted changes to these files: ${listPaths(work.patchedPaths.map((path) => JSON.stringify(path)))}. ` +
      "They are delivered with your work, so keep them unless you are asked otherwise. Any setup ran without them.",
  ];
}
