import {
  type Deed,
  linkMessage,
  type Message,
  type Origin,
  replyMessage,
  SlackFailure,
} from "@nightjar/slack";
import { SLACK_OFFER_MINUTES, type SlackJob } from "@nightjar/store";
import { type Answer, act } from "./deeds.ts";
import { noteFailure, type Session } from "./session.ts";

/** Some four minutes in all. */
const MAX_ATTEMPTS = 8;
const FAILED = { text: "Something went wrong in Nightjar, and nothing was done. Its log has the cause." };
const OUTSIDER = "Only people of the organization that installed this app can use it.";

export interface Reply {
  to: Origin;
  answer: NonNullable<Answer>;
}

/** A repeat of a deed has the same id, whichever event or API brings it. False if it is no concern of ours. */
export async function storeDeed({ store, connection }: Session, deed: Deed): Promise<boolean> {
  const { kind, channelId, userId, threadTs, ts } = deed;
  if (kind === "aside" && !(await store.slack.threads.has({ channelId, threadTs: ts }))) return false;
  const job = {
    id: `${kind}:${channelId}:${userId}:${ts}`,
    lane: `${channelId}:${threadTs ?? ts}`,
    work: deed,
  };
  await store.slack.jobs.add(connection.workspaceId, job);
  return true;
}

export async function runDeed(session: Session, { id, work, attempts }: SlackJob<Deed>): Promise<void> {
  const { jobs } = session.store.slack;
  const { userId, channelId, threadTs } = work;
  try {
    const answer = attempts > MAX_ATTEMPTS ? FAILED : await act(session, id, work);
    if (!answer) return await jobs.finish(id);
    await jobs.turnIntoReply(id, { to: { userId, channelId, threadTs }, answer } satisfies Reply);
  } catch (error) {
    await noteFailure(session, error);
    await jobs.postpone(id, 2 ** (attempts - 1));
  }
}

async function linkOffer({ store, api, connection, urlOf }: Session, slackUserId: string): Promise<Message> {
  const user = await api.colleague(slackUserId);
  if (!user) return replyMessage(OUTSIDER);
  const secret = await store.slack.links.offer(connection.workspaceId, user);
  return linkMessage(urlOf(`/link-slack#token=${secret}`), SLACK_OFFER_MINUTES);
}

export async function runReply(session: Session, { id, work, attempts }: SlackJob<Reply>): Promise<void> {
  const { jobs, connection } = session.store.slack;
  const { to, answer } = work;
  try {
    await session.api.whisper(
      to,
      answer === "link" ? await linkOffer(session, to.userId) : replyMessage(answer.text),
    );
    await jobs.finish(id);
    await connection.notePost(null);
  } catch (error) {
    await noteFailure(session, error);
    const isOver = attempts >= MAX_ATTEMPTS || (error instanceof SlackFailure && error.isFinal);
    await (isOver ? jobs.finish(id) : jobs.postpone(id, 2 ** (attempts - 1)));
  }
}
