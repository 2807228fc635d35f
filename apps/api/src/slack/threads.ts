import { hash } from "node:crypto";
import { type EventOf, hasEnded, type Task, type TaskEvent } from "@nightjar/protocol";
import {
  approvalMessage,
  headlineOf,
  type Message,
  progressMessage,
  resultMessage,
  SlackFailure,
} from "@nightjar/slack";
import type { HeldThread } from "@nightjar/store";
import { noteFailure, type Session } from "./session.ts";

/** Slack's limits on a message are not all documented. */
const BLOCKS_REFUSED = /^(invalid_blocks|msg_blocks_too_long|msg_too_long)/;

type Shown = { ts: string | null; digest: string | null };

/** A task that ends again after someone has used its terminal is no news. */
function endingsIn(events: TaskEvent[]): EventOf<"status.changed">[] {
  return events
    .filter((_, index) => events[index - 1]?.type !== "task.restored")
    .filter((event) => event.type === "status.changed")
    .filter(({ data }) => hasEnded(data.status));
}

/** The messages that the events past the cursor bear on, as they should now read, by key and in the log's order. */
async function touchedMessages(
  session: Session,
  thread: HeldThread,
  task: Task,
): Promise<Map<string, Message>> {
  const url = session.urlOf(`/tasks/${task.id}`);
  const events = await thread.landmarks(task.lastSeq);
  const endings = endingsIn(events);
  const call = task.status === "running" ? (await thread.latestCall(task.turn))?.data : undefined;
  const messages = new Map<string, Message>();
  const addProgress = (turn: number): unknown =>
    messages.set(`turn:${turn}`, progressMessage({ task, url, turn, call }));
  function addResult({ seq, turn, data: ending }: EventOf<"status.changed">): void {
    const outcome = events
      .filter((event) => event.type === "turn.finished")
      .findLast((event) => ending.status === "finished" && event.turn === turn && event.seq < seq);
    messages.set(`end:${seq}`, resultMessage({ task, url, ending, outcome: outcome?.data }));
  }

  // A rewind leaves a turn with no event of that turn's to say so.
  const before = events.findLast(({ seq }) => seq <= thread.seq);
  if (before) addProgress(before.turn);
  for (const event of events.filter(({ seq }) => seq > thread.seq)) {
    addProgress(event.turn);
    if ("approvalId" in event.data) {
      const approval = await session.store.approvals.get(event.data.approvalId);
      messages.set(`approval:${approval.id}`, approvalMessage(approval, url));
    }
    const ending = endings.findLast(({ seq }) =>
      event.type === "pullRequest.saved" ? seq < event.seq && hasEnded(task.status) : seq === event.seq,
    );
    if (ending) addResult(ending);
  }
  addProgress(task.turn);
  return messages;
}

/** The row comes before the post. One that has no `ts` may have been posted, so the thread is searched first. */
async function show(
  { api, connection, store, logger }: Session,
  thread: HeldThread,
  [key, message]: [string, Message],
  shown: Shown | undefined,
): Promise<void> {
  const digest = hash("sha256", JSON.stringify(message));
  if (shown?.digest === digest) return;
  const mark = `${thread.taskId}:${key}`;
  let ts = shown?.ts ?? null;
  if (shown && !ts) ts = await api.find(thread.place, mark, connection.botUserId);
  await thread.note(key, { ts, digest: null });
  const send = (content: Message): Promise<string> =>
    ts ? api.edit(thread.place, ts, content) : api.post(thread.place, content, mark);
  const sentTs = await send(message).catch((error: unknown) => {
    if (!(error instanceof SlackFailure && BLOCKS_REFUSED.test(error.code ?? ""))) throw error;
    logger.warn({ err: error, mark }, "Slack refused a message, so only its headline is sent");
    return send(headlineOf(message));
  });
  await thread.note(key, { ts: sentTs, digest });
  await store.slack.connection.notePost(null);
}

/** Brings a thread up to its task's log. Resolves with the task, or with null if it has to be tried again. */
export async function catchUp(session: Session, thread: HeldThread): Promise<Task | null> {
  try {
    const task = await session.store.tasks.get(thread.taskId);
    const shown = await thread.messages();
    for (const entry of await touchedMessages(session, thread, task)) {
      await show(session, thread, entry, shown.get(entry[0])).catch((error: unknown) => {
        // Such as a deleted message or an archived channel, which must not hold up what follows.
        if (error instanceof SlackFailure && error.isFinal) return noteFailure(session, error);
        throw error;
      });
    }
    await thread.release(task.lastSeq);
    return task;
  } catch (error) {
    await noteFailure(session, error);
    await thread.backOff();
    return null;
  }
}
