import type { Message, Model, ModelRequest, ToolResultMessage } from "@nightjar/models";
import { type CallState, type Entry, INTERRUPTED } from "../state/conversation.ts";
import type { AgentLog } from "../surroundings.ts";
import { attachmentsNote, imagesOf } from "./attachments.ts";
import { needsPointers, pointerAfter } from "./pointers.ts";

async function resultMessage({ call, result }: CallState, log: AgentLog): Promise<ToolResultMessage> {
  const { outcome, text, image } = result ?? INTERRUPTED;
  const message: ToolResultMessage = {
    role: "tool",
    callId: call.callId,
    name: call.name,
    text,
    isError: outcome !== "ok",
  };
  if (image) message.image = { mediaType: image.mediaType, bytes: await log.readBlob(image.blobId) };
  return message;
}

/** In plain words: a small model copies any tag or bracket, and uses it in place of its own call tag. */
function fromService(text: string): Message {
  return { role: "user", text: `Note from the service, not from the user:\n${text}\nEnd of the note.` };
}

export async function toMessages(entries: readonly Entry[], log: AgentLog): Promise<Message[]> {
  const messages: Message[] = [];
  for (const entry of entries) {
    if (entry.kind === "step") {
      messages.push({ role: "assistant", model: entry.model, blocks: entry.blocks });
      for (const call of entry.calls) messages.push(await resultMessage(call, log));
    } else if (entry.kind === "service") {
      messages.push(fromService(entry.text));
    } else {
      const { text, attachments } = entry;
      if (!attachments) messages.push({ role: "user", text });
      else
        messages.push(
          { role: "user", text, images: await imagesOf(entry, log) },
          fromService(attachmentsNote(attachments, entry)),
        );
      if (entry.shownAsFinished)
        messages.push(fromService("The request above is finished. Do not return to it."));
    }
  }
  return messages;
}

export async function buildRequest(
  log: AgentLog,
  model: Model,
  entries: readonly Entry[],
): Promise<ModelRequest> {
  const { frozen, briefing, job } = log.state;
  if (!frozen) throw new Error("A request needs an agent that has started.");
  const messages = [fromService(briefing)];
  const isPointed = needsPointers(model, log.state);
  for (const [index, entry] of entries.entries()) {
    messages.push(...(await toMessages([entry], log)));
    const pointer = isPointed && pointerAfter(entry, index === 0);
    if (pointer) messages.push(fromService(pointer));
  }
  return { ...frozen, messages, cacheKey: job ? `${log.taskId}-${log.agentId}` : log.taskId };
}
