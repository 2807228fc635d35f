import { CreateTaskRequest, DecisionRequest, MessageRequest, Scope } from "@nightjar/protocol";
import {
  CANCEL,
  type Click,
  type Deed,
  decisionOf,
  helpText,
  type Mention,
  plainText,
  readCommand,
} from "@nightjar/slack";
import { ConflictError, InvalidFieldError, NotFoundError, type Parts, type Store } from "@nightjar/store";
import type { z } from "zod";
import { actorOf, type Caller, requireRight, teamsOf } from "../auth/caller.ts";
import { Ownership } from "../auth/ownership.ts";
import { reposCalled } from "../batches/repo-names.ts";
import { decideOne } from "../decisions.ts";
import { invalidFields, ProblemError } from "../problem.ts";
import { acceptPrompt, acceptText } from "../task-request.ts";
import type { Session } from "./session.ts";

const LISTED_REPOS = 20;
const NOT_YOURS = "That task is gone, or belongs to a team that you are not in.";
const NO_FILES =
  "Files cannot be passed on from Slack, so nothing was done. Send it without them, or use the web app.";

/** What to tell the person, and nobody else. */
export type Answer = { text: string } | "link" | null;

/** One deed, as the person whom its Slack user is linked to. */
interface Doing extends Session {
  caller: Caller;
  jobId: string;
}

function refuse(text: string): never {
  throw new ProblemError(422, text);
}

function checked<Request>(schema: z.ZodType<Request>, request: unknown): Request {
  const { data, error } = schema.safeParse(request);
  if (!error) return data;
  throw invalidFields(
    400,
    error.issues.map(({ path, message }) => ({ field: path.join("."), message })),
  );
}

/** The change and the end of its job commit together, so that no crash or second API makes it twice. */
async function once({ store, jobId }: Doing, change: (parts: Parts) => Promise<unknown>): Promise<void> {
  await store.idempotency.once({ id: `slack:${jobId}`, requestHash: "" }, async (parts) => {
    await change(parts);
    await parts.slack.jobs.finish(jobId);
    return { status: 200, body: "" };
  });
}

async function chooseRepo({ store, caller }: Doing, channelId: string, name?: string): Promise<string> {
  const repos = await store.slack.channels.repos(teamsOf(caller));
  const known = repos.slice(0, LISTED_REPOS).map((repo) => repo.name);
  const advice = repos.length > 0 ? `You can name: ${known.join(", ")}.` : "Your teams have no repos.";
  if (name === undefined) {
    const repoId = (await store.slack.channels.defaults()).get(channelId);
    if (repoId && repos.some(({ id }) => id === repoId)) return repoId;
    refuse(`No repo of yours is the default here. Start the message with repo:NAME. ${advice}`);
  }
  const [repo, twin] = reposCalled(name, repos);
  if (twin) refuse(`Several repos are called ${name}. Give the end of the URL of one, such as team/shop.`);
  return repo?.id ?? refuse(`Your teams have no repo called ${name}. ${advice}`);
}

async function start(doing: Doing, { channelId, threadTs, ts }: Mention, text: string): Promise<void> {
  const { store, caller, connection } = doing;
  const { repo, ...command } = readCommand(text);
  requireRight(caller, "write");
  const request = checked(CreateTaskRequest, {
    ...command,
    repoId: await chooseRepo(doing, channelId, repo),
  });
  await new Ownership(store).checkBody(caller, "write", request);
  const prompt = await acceptPrompt(store, request);
  await once(doing, async ({ commands, slack }) => {
    const task = await commands.create({ ...request, prompt }, actorOf(caller));
    await slack.threads.open(connection.workspaceId, { channelId, threadTs: threadTs ?? ts }, task);
  });
}

async function followUp(doing: Doing, taskId: string, text: string): Promise<void> {
  const { store, caller } = doing;
  await new Ownership(store).checkPath(caller, "write", "task", taskId);
  if (readCommand(text).prompt !== text)
    refuse("This thread has its task already. To start another, write outside the thread.");
  const accepted = await acceptText(store, taskId, checked(MessageRequest, { text }).text);
  await once(doing, ({ commands }) => commands.message(taskId, accepted, actorOf(caller)));
}

async function actOnMention(doing: Doing, mention: Mention): Promise<Answer> {
  const { store, connection } = doing;
  const { channelId, threadTs, hasFiles } = mention;
  const text = plainText(mention.text, connection.botUserId);
  if (hasFiles) return { text: NO_FILES };
  if (/^(help|link|\?)?$/i.test(text))
    return { text: `You are linked to ${doing.caller.me.name}.\n${helpText(connection.botName)}` };
  const taskId = threadTs && (await store.slack.threads.revisit({ channelId, threadTs }));
  await (taskId ? followUp(doing, taskId, text) : start(doing, mention, text));
  return null;
}

async function actOnClick(doing: Doing, click: Click): Promise<Answer> {
  const { store, caller } = doing;
  const ownership = new Ownership(store);
  if (click.action === CANCEL.action) {
    await ownership.checkPath(caller, "write", "task", click.targetId);
    await once(doing, ({ commands }) => commands.cancel(click.targetId, actorOf(caller)));
    return null;
  }
  await ownership.checkPath(caller, "approve", "approval", click.targetId);
  const request = decisionOf(await store.approvals.get(click.targetId), click);
  if (!request) refuse("That cannot be decided from Slack. Open the task.");
  const { message } = await decideOne(store, click.targetId, checked(DecisionRequest, request), caller);
  return message === null ? null : { text: message };
}

/** With the rights that the person has at this moment, as if they were signed in. */
async function callerFor({ slack, accounts }: Store, slackUserId: string): Promise<Caller | null> {
  const personId = await slack.links.personIdOf(slackUserId);
  const me = personId && (await accounts.me(personId));
  return me ? { me, scopes: Scope.options, sessionId: null, tokenId: null } : null;
}

/** Throws only for what may pass, such as a lost database. */
export async function act(session: Session, jobId: string, deed: Deed): Promise<Answer> {
  const caller = await callerFor(session.store, deed.userId);
  if (!caller) return "link";
  const doing = { ...session, caller, jobId };
  try {
    return await (deed.kind === "mention" ? actOnMention(doing, deed) : actOnClick(doing, deed));
  } catch (error) {
    if (error instanceof NotFoundError) return { text: NOT_YOURS };
    if (error instanceof InvalidFieldError) return { text: `${error.field}: ${error.message}.` };
    if (error instanceof ProblemError || error instanceof ConflictError) return { text: error.message };
    throw error;
  }
}
