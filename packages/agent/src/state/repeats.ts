import { hash } from "node:crypto";
import type { CallState, Step } from "./conversation.ts";

export const NUDGE_AFTER_REPEATS = 4;
export const STOP_AFTER_REPEATS = 8;
const REMEMBERED_STEPS = 20;
/** A shorter failure, such as a bare exit code, says too little to be the same one. */
const TELLING_FAILURE_CHARS = 40;

function signature({ call, result }: CallState): unknown[] {
  const isTellingFailure =
    result !== null && result.outcome !== "ok" && result.text.length >= TELLING_FAILURE_CHARS;
  return [call.name, isTellingFailure ? null : call.input, result?.text];
}

/** Counts steps that make the same call with the same result, or meet the same failure, while no file changes. */
export class Repeats {
  /** How often the latest step has come up among the recent ones. */
  count = 0;
  nudged = false;
  #recent: string[] = [];

  add(step: Step): void {
    // Polling a background process is waiting, not looping.
    if (step.calls.every(({ call, result }) => call.name === "BashOutput" && result?.outcome === "ok"))
      return;
    const latest = hash("sha1", JSON.stringify(step.calls.map(signature)));
    this.#recent = [...this.#recent.slice(1 - REMEMBERED_STEPS), latest];
    this.count = this.#recent.filter((earlier) => earlier === latest).length;
  }
}
