import type { Happening, Thread } from "@nightjar/forges";
import { type Actor, counted, hasEnded, type Task } from "@nightjar/protocol";
import { type ForgeLink, type JobParts, type NewForgeJob, Prompts } from "@nightjar/store";
import { type Act, type ForgeContext, taskUrl } from "./context.ts";
import { isChange } from "./happenings.ts";

type Of<Type extends Happening["type"]> = Extract<Happening, { type: Type }>;
type OnIssue = Of<"issueLabelled" | "issueOpened" | "commented">;
type OnPullRequest = Of<"commented" | "reviewSubmitted" | "ciFailed">;

interface Trigger {
  /** Such as "A review by alice on pull request 3". */
  what: string;
  thread: Thread;
  by: Actor;
}

const CI: Actor = { id: null, name: "CI" };

function threadOf(happening: Happening): Thread {
  if ("thread" in happening) return happening.thread;
  return "issue" in happening
    ? { kind: "issue", number: happening.issue }
    : { kind: "pullRequest", number: happening.pullRequest };
}

function describe(happening: OnIssue | OnPullRequest, { kind, number }: Thread): string {
  const place = `on ${kind === "issue" ? "issue" : "pull request"} ${number}`;
  if (happening.type === "ciFailed") return `Failed CI ${place}`;
  const noun = {
    issueLabelled: "label",
    reviewSubmitted: "review",
    issueOpened: "mention",
    commented: "mention",
  };
  return `A ${noun[happening.type]} by ${happening.actor} ${place}`;
}

function ignored(what: string, why: string): Act {
  return async () => `${what} was ignored: ${why}.`;
}

function answerJob(thread: Thread, { id: taskId, turn }: Task): NewForgeJob {
  return { key: `${taskId}:${turn}:${thread.kind}`, work: { kind: "answer", thread, taskId, turn } };
}

async function followUp(
  { connection, settings }: ForgeContext,
  { commands, links, add }: JobParts,
  { taskId, followUps }: ForgeLink,
  { what, thread, by, text }: Trigger & { text: string },
): Promise<string> {
  if (followUps >= connection.maxFollowUps) {
    const body =
      `Nightjar has stopped following up here: this repo allows ${counted(connection.maxFollowUps, "automatic follow-up")} ` +
      `for a task. To go on, [send the task a message](${taskUrl(settings, taskId)}).`;
    await add({ key: `stopped:${taskId}:${followUps}`, work: { kind: "comment", thread, body } });
    return `${what} was ignored: its task has had all its follow-ups.`;
  }
  const task = await commands.message(taskId, text, by);
  await links.save(connection, taskId, { followUps: followUps + 1 });
  await add(answerJob(thread, task));
  return `${what} continued its task.`;
}

/** A task that only answered is live too, since a mention may be the reply to its question. */
function isLive({ status, pullRequest }: Task): boolean {
  return pullRequest ? pullRequest.state === "open" : status !== "cancelled" && status !== "failed";
}

async function onIssue(context: ForgeContext, happening: OnIssue, trigger: Trigger): Promise<Act> {
  const { store, forge, connection, settings } = context;
  const { what, thread, by } = trigger;
  const issue = await forge.readIssue(thread.number);
  if (!issue.isOpen) return ignored(what, "the issue is closed");
  if (issue.isConfidential)
    return ignored(what, "the issue is confidential, and a branch and its pull request are not");
  const prompts = new Prompts(await store.repoSecrets.masker(connection.repoId));
  return async (parts) => {
    const link = await parts.links.ofThread(connection, thread);
    const last = link && (await parts.tasks.get(link.taskId));
    if (link && last && isLive(last)) {
      if (happening.type === "commented")
        return followUp(context, parts, link, { ...trigger, text: prompts.mention(happening) });
      if (!hasEnded(last.status) || last.pullRequest)
        return `${what} was ignored: the issue has a task already.`;
    }
    const prompt = prompts.issue(
      issue,
      happening.actor,
      happening.type === "commented" ? happening.text : null,
    );
    const task = await parts.commands.create({ repoId: connection.repoId, prompt }, by);
    await parts.links.save(connection, task.id, { issue: issue.number });
    const body = `Nightjar has started [a task](${taskUrl(settings, task.id)}) for this issue.`;
    await parts.add(
      { key: `started:${task.id}`, work: { kind: "comment", thread, body } },
      answerJob(thread, task),
    );
    return `${what} started a task.`;
  };
}

function promptFor(prompts: Prompts, happening: OnPullRequest): string {
  if (happening.type === "commented") return prompts.mention(happening);
  return happening.type === "ciFailed" ? prompts.failedCi(happening) : prompts.review(happening);
}

async function onPullRequest(
  context: ForgeContext,
  happening: OnPullRequest,
  trigger: Trigger,
): Promise<Act> {
  const { store, forge, connection } = context;
  const { what, thread } = trigger;
  const pullRequest = await forge.readPullRequest(thread.number);
  const text = promptFor(new Prompts(await store.repoSecrets.masker(connection.repoId)), happening);
  return async (parts) => {
    const link = await parts.links.ofThread(connection, thread);
    if (!link) return `${what} was ignored: no task opened it.`;
    await parts.links.noteState(link.taskId, pullRequest);
    if (pullRequest.state !== "open") return `${what} was ignored: it is ${pullRequest.state}.`;
    if (happening.type === "ciFailed") {
      if (happening.commit !== pullRequest.headCommit) return `${what} was ignored: the branch has moved on.`;
      // Only a person undoes what a person decided.
      if ((await parts.tasks.get(link.taskId)).status === "cancelled")
        return `${what} was ignored: its task was cancelled.`;
    }
    return followUp(context, parts, link, { ...trigger, text });
  };
}

/** Asks the forge all that is needed, and gives what then starts or continues a task. */
export async function prepareTrigger(context: ForgeContext, happening: Happening): Promise<Act> {
  if (isChange(happening)) return async () => null;
  const { store, forge, connection } = context;
  const thread = threadOf(happening);
  const what = describe(happening, thread);
  if (connection.triggers === "off") return ignored(what, "triggers are off");
  if (happening.type === "ciFailed") return onPullRequest(context, happening, { what, thread, by: CI });
  if (!(await forge.canWrite(happening.actor))) return ignored(what, "they have no write access");
  // Nothing links a login to an account here, so they could go on to approve their own task.
  if ((await store.repos.get(connection.repoId)).needsOtherApprover)
    return ignored(what, "this repo's approvals need another person, so ask in Nightjar itself");
  if (happening.isEdited)
    return ignored(what, "someone else may have edited it, so write it again as a new comment");
  const trigger = { what, thread, by: { id: null, ...(await forge.coAuthor(happening.actor)) } };
  const isOnPullRequest =
    happening.type === "reviewSubmitted" || (happening.type === "commented" && thread.kind === "pullRequest");
  return isOnPullRequest ? onPullRequest(context, happening, trigger) : onIssue(context, happening, trigger);
}
