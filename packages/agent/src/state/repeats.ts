import { hash } from "node:crypto";
import type { CallState, Step } from "./conversation.ts";

const NUDGE_AFTER_REPEATS = 4;
export const STOP_AFTER_REPEATS = 8;
const REMEMBERED_STEPS = 20;
/** A shorter failure, such as a bare exit code, says too little to be the same one. */
const TELLING_FAILURE_CHARS = 40;
/** A Bash call's input whose whole command is a sleep. */
const SLEEP = /"command"\s*:\s*"sleep [\d.]+[smh]?"/;

/** With a background command running, such a step is patience and no loop. */
export function onlyWaits({ calls }: Step): boolean {
  const waits = ({ call, result }: CallState): boolean =>
    result?.outcome === "ok" && (call.name === "BashOutput" || SLEEP.test(call.input));
  return calls.length > 0 && calls.every(waits);
}

function signature({ call, result }: CallState): unknown[] {
  const isTellingFailure =
    result !== null && result.outcome !== "ok" && result.text.length >= TELLING_FAILURE_CHARS;
  return [call.name, isTellingFailure ? null : call.input, result?.text];
}

/** Counts steps that make the same call with the same result, or meet the same failure, while the files make no progress. */
export class Repeats {
  /** How often the latest step has come up among the recent ones. */
  count = 0;
  #recent: string[] = [];
  readonly #nudgedAbout = new Set<string | undefined>();
  /** The calls that failed and changed files, since one last succeeded in changing them. */
  readonly #failedChanges = new Set<string>();

  get needsNudge(): boolean {
    return this.count >= NUDGE_AFTER_REPEATS && !this.#nudgedAbout.has(this.#recent.at(-1));
  }

  noteNudge(): void {
    if (!this.needsNudge) return;
    // One loop can be made of several steps.
    const recurring = this.#recent.filter((step, index) => this.#recent.indexOf(step) < index);
    for (const step of recurring) this.#nudgedAbout.add(step);
  }

  /**
   * Files have changed, and the count starts anew, unless the call that changed them has failed in just this way
   * before, as a test that writes its log does. Its input counts too, since one command can both edit and test.
   */
  noteChange(changer: CallState | undefined): "progress" | "repeat" {
    if (changer?.result?.outcome === "error") {
      const failure = hash(
        "sha1",
        JSON.stringify([changer.call.name, changer.call.input, changer.result.text]),
      );
      if (this.#failedChanges.has(failure)) return "repeat";
      this.#failedChanges.add(failure);
    } else {
      this.#failedChanges.clear();
    }
    this.count = 0;
    this.#recent = [];
    this.#nudgedAbout.clear();
    return "progress";
  }

  add(step: Step): void {
    const latest = hash("sha1", JSON.stringify(step.calls.map(signature)));
    this.#recent = [...this.#recent.slice(1 - REMEMBERED_STEPS), latest];
    this.count = this.#recent.filter((earlier) => earlier === latest).length;
  }
}
