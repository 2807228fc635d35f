import { type LiveChunk, ROOT_AGENT, type TaskEvent } from "@nightjar/protocol";

/** Where a stream is shown. A later stream in the same slot, such as a second attempt, replaces the earlier. */
export function streamSlot(name: Pick<LiveChunk, "channel" | "callId" | "agentId">): string {
  const { channel, callId, agentId = ROOT_AGENT } = name;
  const slot = channel === "tool" ? `tool:${callId}` : channel;
  return agentId === ROOT_AGENT ? slot : `${agentId}:${slot}`;
}

/** The slots whose streams this event ends. A task that stops running ends them all. */
export function endedStreams(event: TaskEvent): string[] | "all" {
  const { agentId } = event;
  switch (event.type) {
    case "model.replied":
    case "model.failed":
      return [streamSlot({ channel: "text", agentId }), streamSlot({ channel: "reasoning", agentId })];
    case "tool.finished":
      return [streamSlot({ channel: "tool", callId: event.data.callId, agentId })];
    case "setup.finished":
      return ["setup"];
    case "check.finished":
      return ["check"];
    case "status.changed":
      return event.data.status === "running" ? [] : "all";
    default:
      return [];
  }
}

/** Chunks travel apart from events, so one can arrive again, or after the event that ended its stream. */
export class StreamFilter {
  readonly #open = new Map<string, { afterSeq: number; length: number }>();
  readonly #endedAtSeq = new Map<string, number>();
  #allEndedAtSeq = 0;

  see(event: TaskEvent): void {
    const slots = endedStreams(event);
    if (slots === "all") this.#allEndedAtSeq = event.seq;
    else for (const slot of slots) this.#endedAtSeq.set(slot, event.seq);
  }

  /** The part of a chunk that has not been delivered, or null when there is none. */
  unseen(chunk: LiveChunk): LiveChunk | null {
    const slot = streamSlot(chunk);
    const open = this.#open.get(slot);
    const earliestSeq = Math.max(this.#allEndedAtSeq, this.#endedAtSeq.get(slot) ?? 0, open?.afterSeq ?? 0);
    if (chunk.afterSeq < earliestSeq) return null;
    const seenLength = open?.afterSeq === chunk.afterSeq ? open.length : 0;
    const offset = Math.max(seenLength, chunk.offset);
    const text = chunk.text.slice(offset - chunk.offset);
    if (text === "") return null;
    this.#open.set(slot, { afterSeq: chunk.afterSeq, length: offset + text.length });
    return { ...chunk, offset, text };
  }
}
