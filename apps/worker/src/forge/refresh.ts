import { ForgeError } from "@nightjar/forges";
import { shownOf } from "@nightjar/store";
import type { ForgeContext } from "./context.ts";
import { publish } from "./publish.ts";

/** How long after a push the forge may still show the tip before it. */
const LAG_MS = 60_000;

function nullIfDeleted(error: unknown): null {
  if (error instanceof ForgeError && error.kind === "notFound") return null;
  throw error;
}

/** Brings the task and its pull request up to date with each other. `pushed` may be the branch's tip. */
export async function refresh(
  context: ForgeContext,
  { taskId, pushed }: { taskId: string; pushed?: string },
): Promise<void> {
  const { store, forge, connection } = context;
  const link = await store.forgeLinks.ofTask(connection, taskId);
  if (!link?.pullRequest) return;
  const { commit, status, updatedAt, pullRequest: known } = await store.tasks.get(taskId);
  // Its turn ends by saving the pull request. A reopening cannot wait for that, since the turn may fail.
  if (status === "running" && known?.state !== "closed") return;
  const pullRequest = await forge.readPullRequest(link.pullRequest).catch(nullIfDeleted);
  if (!pullRequest) {
    if (known?.state === "open") await store.forgeLinks.noteState(taskId, { ...known, state: "closed" });
    return;
  }
  await store.forgeLinks.noteState(taskId, pullRequest);
  if (pullRequest.state !== "open") return;
  const { headCommit } = pullRequest;
  // News of a push can come late, and the forge's view of the tip can lag. Both at once is unlikely.
  const isTip = pushed === headCommit || Date.now() - Date.parse(updatedAt) > LAG_MS;
  if (commit && headCommit && isTip) await store.reviews.noteTip(taskId, commit, headCommit);
  const task = await store.tasks.get(taskId);
  if (task.status === "running" || link.shown === shownOf(task)) return;
  // Whoever pushes their own commits also decides whether it is a draft.
  const isSameProof = link.shown?.startsWith(`${task.commit}:`);
  await publish(context, task, isSameProof ? pullRequest.draft : undefined);
}
