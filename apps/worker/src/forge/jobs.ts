import type { Happening } from "@nightjar/forges";
import { paragraphs } from "@nightjar/forges/text";
import type { ForgeJob, ForgeWork } from "@nightjar/store";
import { type Act, type ForgeContext, taskUrl } from "./context.ts";
import { jobsFor, watchOf } from "./happenings.ts";
import { agentsWords } from "./markdown.ts";
import { refresh } from "./refresh.ts";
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

async function addingJobsFor(context: ForgeContext, happenings: Happening[]): Promise<Act> {
  const jobs = await jobsFor(context, happenings);
  return ({ add }) => add(...jobs).then(() => null);
}

/** Does the part of a job that talks to the forge, which is safe to repeat. */
export async function prepareJob(context: ForgeContext, { key, work }: ForgeJob): Promise<Act | null> {
  const { forge } = context;
  switch (work.kind) {
    case "delivery":
      return addingJobsFor(context, await forge.readWebhook(work.delivery, await watchOf(context)));
    case "ci":
      return addingJobsFor(context, await forge.readFailedCi(work.pullRequest));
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
    case "check":
      await refresh(context, work);
      return null;
  }
}
