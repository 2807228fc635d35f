import type { NewEvent } from "@nightjar/protocol";
import type { Note } from "../state/conversation.ts";
import type { Surroundings } from "../surroundings.ts";
import { askHooks, type Interjection, logAnswer } from "./hooks.ts";

/** Hooks hear what was typed, and only a message that they let through is expanded, since that can run commands. */
async function prepare(around: Surroundings, message: Note): Promise<Interjection | null> {
  const answer = await askHooks(around, { point: "UserPromptSubmit", prompt: message.text });
  const events: NewEvent[] = [...(answer?.events ?? [])];
  let refused = answer?.decision === "deny" ? (answer.reason ?? "A hook refused it.") : answer?.stop;
  let text: string | undefined;
  for (const addOn of around.addOns) {
    if (refused !== undefined || answer?.pause) break;
    const made = await addOn.message?.(text ?? message.text, around);
    events.push(...(made?.events ?? []));
    text = made?.text ?? text;
    refused = made?.refused;
  }
  if (!answer && events.length === 0 && text === undefined && refused === undefined) return null;
  events.push({ type: "message.prepared", data: { messageSeq: message.seq, text, refused } });
  if (answer?.text && refused === undefined)
    events.push({ type: "context.added", data: { kind: "hook", text: answer.text } });
  return logAnswer(around, answer ?? {}, events);
}

/** Null when the model may read them all as they are. */
export async function prepareMessages(around: Surroundings, unread: Note[]): Promise<Interjection | null> {
  if (around.log.state.job) return null;
  for (const message of unread.filter(({ typed }) => typed === undefined)) {
    const interjection = await prepare(around, message);
    if (interjection) return interjection;
  }
  return null;
}
