import { type ForgeJob, type ForgeWork, shownOf } from "@nightjar/store";
import { type Act, type ForgeContext, taskUrl } from "./context.ts";
import { jobsFor, watchOf } from "./happenings.ts";
import { agentsWords, paragraphs } from "./markdown.ts";
import { publish } from "./publish.ts";
import { prepareTrigger } from "./triggers.ts";

type Of<Kind extends ForgeWork["kind"]> = Extract<ForgeWork, { kind: Kind }>;

const ANSWER_CHARS = 16_000;

/** Null when the turn's commit speaks for it, or a person ended it. */
async function answerOf(
  { store, settings }: ForgeContext,
  { taskId, turn }: Of<"answer">,
): Promise<string | null> {
  const [task] = await store.tasks.getMany([taskId]);
  const end = await store.forgeLinks.endOfTurn(taskId, turn);
  const link = `[The task](${taskUrl(settings, taskId)})`;
  if (!end)
    return task?.status === "failed" && task.turn === turn ? `${link} failed. Its page says why.` : null;
  if (end.verdict !== "noChange") return null;
  return paragraphs(
    `${link} changed nothing. This is the agent's own answer, which Nightjar has not checked:`,
    agentsWords(end.summary.trim() || "(It gave none.)", ANSWER_CHARS),
  );
}

async function refresh(context: ForgeContext, { taskId, pushed }: Of<"refresh">): Promise<void> {
  const { store, forge, connection } = context;
  const link = await store.forgeLinks.ofTask(connection, taskId);
  if (!link?.pullRequest) return;
  const { commit, status } = await store.tasks.get(taskId);
  // Its turn ends by saving the pull request.
  if (status === "running") return;
  const pullRequest = await forge.readPullRequest(link.pullRequest);
  await store.forgeLinks.noteState(taskId, pullRequest);
  if (pullRequest.state !== "open") return;
  // News of a push can come late, and the forge's view of the tip can lag. Both at once is unlikely.
  if (commit && pushed === pullRequest.headCommit) await store.reviews.noteTip(taskId, commit, pushed);
  const task = await store.tasks.get(taskId);
  if (task.status === "running" || link.shown === shownOf(task)) return;
  // Whoever pushes their own commits also decides whether it is a draft.
  const isSameProof = link.shown?.startsWith(`${task.commit}:`);
  await publish(context, task, isSameProof ? pullRequest.draft : undefined);
}

/** Does the part of a job that talks to the forge, which is safe to repeat. */
export async function prepareJob(context: ForgeContext, { key, work }: ForgeJob): Promise<Act | null> {
  const { forge } = context;
  switch (work.kind) {
    case "delivery": {
      const jobs = await jobsFor(context, await forge.readWebhook(work.delivery, await watchOf(context)));
      return ({ add }) => add(...jobs).then(() => null);
    }
    case "happening":
      return prepareTrigger(context, work.happening);
    case "comment":
      await forge.comment(work.thread, work.body, key);
      return null;
    case "answer": {
      const answer = await answerOf(context, work);
      if (answer) await forge.comment(work.thread, answer, key);
      return null;
    }
    case "refresh":
      await refresh(context, work);
      return null;
  }
}
