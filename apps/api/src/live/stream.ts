import { type LiveChunk, ROOT_AGENT, type TaskEvent } from "@nightjar/protocol";
import { LIVE_LIMITS } from "./limits.ts";

export function streamName({ channel, callId, afterSeq, agentId = ROOT_AGENT }: LiveChunk): string {
  return `${afterSeq} ${agentId} ${channel} ${callId ?? ""}`;
}

/**
 * The text so far of a stream in progress. It reads the log like a viewer, from where it began, to learn
 * of its end: a chunk can arrive after the event that ended its stream.
 */
export class Stream {
  cursor: number;
  #kept: LiveChunk;

  constructor(first: LiveChunk) {
    this.cursor = first.afterSeq;
    this.#kept = { ...first, text: "" };
  }

  get afterSeq(): number {
    return this.#kept.afterSeq;
  }

  get endOffset(): number {
    return this.#kept.offset + this.#kept.text.length;
  }

  /** After a lost chunk, the text starts again from this one. */
  add(chunk: LiveChunk): void {
    const known = this.endOffset - chunk.offset;
    const joined = known < 0 ? chunk : { ...this.#kept, text: this.#kept.text + chunk.text.slice(known) };
    const excess = Math.max(0, joined.text.length - LIVE_LIMITS.streamUnits);
    this.#kept = { ...joined, offset: joined.offset + excess, text: joined.text.slice(excess) };
  }

  /** What is kept from `offset` on, or null when that is nothing. */
  from(offset: number): LiveChunk | null {
    const start = Math.max(offset, this.#kept.offset);
    const text = this.#kept.text.slice(start - this.#kept.offset);
    return text === "" ? null : { ...this.#kept, offset: start, text };
  }

  isEndedBy(event: TaskEvent): boolean {
    const { channel, callId, agentId = ROOT_AGENT } = this.#kept;
    if (event.type === "status.changed") return true;
    if (event.agentId !== agentId) return false;
    if (channel === "tool") return event.type === "tool.finished" && event.data.callId === callId;
    if (channel === "setup") return event.type === "setup.finished";
    if (channel === "check") return event.type === "check.finished";
    return event.type === "model.replied" || event.type === "model.failed";
  }
}
