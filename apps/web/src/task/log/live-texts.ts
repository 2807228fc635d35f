import type { LiveChunk, TaskEvent } from "@nightjar/protocol";
import { endedStreams, streamSlot } from "@nightjar/sdk";

/** Only the end of a longer stream is shown. The event that ends it holds what the model got. */
export const LIVE_CHARS = 50_000;
const GAP = "…\n";

/** The text so far of each stream in progress. */
export class LiveTexts {
  readonly #streams = new Map<string, { afterSeq: number; end: number; text: string }>();

  add(chunk: LiveChunk): void {
    const slot = streamSlot(chunk);
    const open = this.#streams.get(slot);
    const before = open?.afterSeq === chunk.afterSeq ? open : { end: 0, text: "" };
    const whole = before.text + (chunk.offset > before.end ? GAP : "") + chunk.text;
    const text = whole.length > LIVE_CHARS ? GAP + whole.slice(-LIVE_CHARS) : whole;
    this.#streams.set(slot, { afterSeq: chunk.afterSeq, end: chunk.offset + chunk.text.length, text });
  }

  /** Chunks can overtake events, so an event ends only the streams that began before it. */
  see(event: TaskEvent): void {
    if (this.#streams.size === 0) return;
    const ended = endedStreams(event);
    for (const [slot, { afterSeq }] of this.#streams) {
      if (afterSeq < event.seq && (ended === "all" || ended.includes(slot))) this.#streams.delete(slot);
    }
  }

  copy(): ReadonlyMap<string, string> {
    return new Map([...this.#streams].map(([slot, { text }]) => [slot, text]));
  }
}
