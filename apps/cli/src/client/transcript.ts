import { type LiveChunk, ROOT_AGENT, type TaskEvent } from "@nightjar/protocol";
import { PrintableStream } from "../terminal.ts";
import { Narration } from "./narration.ts";
import type { Paint } from "./output.ts";

/** A task's events and the agent's streamed words, as the text to show next. */
export class Transcript {
  readonly #narration: Narration;
  readonly #safe = new PrintableStream();
  /** What has come of the reply in progress. */
  #streamed = "";
  #hasSpoken = false;
  /** White space waits for what follows it, so that a reply does not end in blank lines. */
  #space = "";

  constructor(paint: Paint, isWhole = false) {
    this.#narration = new Narration(paint, isWhole);
  }

  live({ channel, agentId, offset, text }: LiveChunk): string {
    // After a gap, the rest comes with the event that ends the reply.
    if (channel !== "text" || agentId !== undefined || offset !== this.#streamed.length) return "";
    this.#streamed += text;
    return this.#speak(this.#safe.write(text));
  }

  event(event: TaskEvent): string {
    const { type, data, agentId } = event;
    const lines = this.#narration.linesOf(event).map((line) => `${line}\n`);
    if (type === "model.replied" && agentId === ROOT_AGENT) {
      const whole = data.blocks.map((block) => (block.type === "text" ? block.text : "")).join("");
      const broken = whole.startsWith(this.#streamed) ? "" : this.endReply();
      return broken + this.#speak(this.#safe.write(whole.slice(this.#streamed.length))) + this.endReply();
    }
    if (type === "model.failed" && agentId === ROOT_AGENT) return this.endReply() + lines.join("");
    return lines.length === 0 ? "" : this.#endLine() + lines.join("");
  }

  /** Leaves the cursor at the start of a line. */
  endReply(): string {
    this.#streamed = "";
    return this.#speak(this.#safe.end()) + this.#endLine();
  }

  #endLine(): string {
    const end = this.#hasSpoken ? "\n" : "";
    [this.#hasSpoken, this.#space] = [false, ""];
    return end;
  }

  /** Indented, so that the agent cannot write a line that passes for the service's. */
  #speak(safe: string): string {
    const text = this.#hasSpoken ? this.#space + safe : safe.trimStart();
    const words = text.trimEnd();
    this.#space = text.slice(words.length);
    if (!words) return "";
    const start = this.#hasSpoken ? "" : "  ";
    this.#hasSpoken = true;
    return start + words.replace(/\n(?!\n)/g, "\n  ");
  }
}
