import type { Message, ModelRequest, ToolResultMessage } from "@nightjar/models";
import { type CallState, type Entry, INTERRUPTED } from "../state/conversation.ts";
import type { AgentLog } from "../surroundings.ts";
import { attachmentsNote, imagesOf } from "./attachments.ts";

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

export async function buildRequest(log: AgentLog, entries: readonly Entry[]): Promise<ModelRequest> {
  const { frozen, briefing, job } = log.state;
  if (!frozen) throw new Error("A request needs an agent that has started.");
  return {
    ...frozen,
    messages: [fromService(briefing), ...(await toMessages(entries, log))],
    cacheKey: job ? `${log.taskId}-${log.agentId}` : log.taskId,
  };
}
