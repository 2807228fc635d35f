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
  unreadText,
} from "@nightjar/slack";
import {
  auditedRequest,
  ConflictError,
  InvalidFieldError,
  NotFoundError,
  type Parts,
  type Store,
} from "@nightjar/store";
import type { z } from "zod";
import { actorOf, type Caller, requireRight, teamsOf } from "../auth/caller.ts";
import { Ownership } from "../auth/ownership.ts";
import { reposCalled } from "../batches/repo-names.ts";
import { decideOne } from "../decisions.ts";
import { invalidFields, ProblemError } from "../problem.ts";
import { acceptPrompt, acceptText } from "../task-request.ts";
import { fetchFiles, upload } from "./files.ts";
import type { Session } from "./session.ts";

const LISTED_REPOS = 20;
const NOT_YOURS = "That task is gone, or belongs to a team that you are not in.";
const SHARED_OUTSIDE =
  "Another organization reads this channel, so no task is started here. Use another channel, or a direct message.";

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

async function start(doing: Doing, mention: Mention, text: string): Promise<void> {
  const { store, api, caller, connection, jobId } = doing;
  const { channelId, threadTs, ts, fileIds, isSharedOutside } = mention;
  const { repo, ...command } = readCommand(text);
  requireRight(caller, "write");
  if (isSharedOutside) refuse(SHARED_OUTSIDE);
  const request = checked(CreateTaskRequest, {
    ...command,
    repoId: await chooseRepo(doing, channelId, repo),
  });
  await new Ownership(store).checkBody(caller, "write", request);
  const prompt = await acceptPrompt(store, request);
  const files = await fetchFiles(api, fileIds);
  await once(doing, async (parts) => {
    const enclosed = await upload(parts, jobId, files);
    const task = await parts.commands.create({ ...request, prompt, ...enclosed }, actorOf(caller));
    await parts.slack.threads.open(connection.workspaceId, { channelId, threadTs: threadTs ?? ts }, task);
  });
}

async function followUp(doing: Doing, taskId: string, text: string, fileIds: string[]): Promise<void> {
  const { store, api, caller, jobId } = doing;
  await new Ownership(store).checkPath(caller, "write", "task", taskId);
  if (readCommand(text).prompt !== text)
    refuse("This thread has its task already. To start another, write outside the thread.");
  const accepted = await acceptText(store, taskId, checked(MessageRequest, { text }).text);
  const files = await fetchFiles(api, fileIds);
  await once(doing, async (parts) =>
    parts.commands.message(taskId, accepted, actorOf(caller), await upload(parts, jobId, files)),
  );
}

async function actOnMention(doing: Doing, mention: Mention): Promise<Answer> {
  const { store, connection } = doing;
  const { channelId, threadTs, fileIds } = mention;
  const text = plainText(mention.text, connection.botUserId);
  if (text === "" && fileIds.length > 0) refuse("Say what to do with the file, in the same message.");
  if (/^(help|link|\?)?$/i.test(text))
    return { text: `You are linked to ${doing.caller.me.name}.\n${helpText(connection.botName)}` };
  const taskId = threadTs && (await store.slack.threads.revisit({ channelId, threadTs }));
  await (taskId ? followUp(doing, taskId, text, fileIds) : start(doing, mention, text));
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
  if (deed.kind !== "mention" && deed.kind !== "click")
    return caller && { text: unreadText(deed.kind, session.connection.botName) };
  if (!caller) return "link";
  const doing = { ...session, caller, jobId };
  const audited = { caller: { actor: actorOf(caller), tokenId: null, via: "Slack" }, isRecorded: true };
  try {
    return await auditedRequest.run(audited, () =>
      deed.kind === "mention" ? actOnMention(doing, deed) : actOnClick(doing, deed),
    );
  } catch (error) {
    if (error instanceof NotFoundError) return { text: NOT_YOURS };
    if (error instanceof InvalidFieldError) return { text: `${error.field}: ${error.message}.` };
    if (error instanceof ProblemError || error instanceof ConflictError) return { text: error.message };
    throw error;
  }
}
