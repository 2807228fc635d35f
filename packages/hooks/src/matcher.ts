import { runInNewContext } from "node:vm";
import { namesInMatcher } from "@nightjar/protocol";

/** A repo wrote the expression, and one that backtracks without end would stop the whole worker. */
const PATIENCE_MS = 1000;
const OLDER_NAMES: ReadonlyMap<string, string> = new Map([["Agent", "Task"]]);

/** Remembers its answers, since the same few tools come up again and again. */
export class Matchers {
  readonly #answers = new Map<string, boolean>();
  readonly #endless = new Set<string>();

  /** A null subject is an event with nothing to match on. An expression that takes too long matches all. */
  matches(matcher: string, subject: string | null): boolean {
    if (subject === null || matcher === "*") return true;
    const names = namesInMatcher(matcher);
    if (names)
      return names.length === 0 || names.includes(subject) || names.includes(OLDER_NAMES.get(subject) ?? "");
    const key = JSON.stringify([matcher, subject]);
    const answer = this.#endless.has(matcher) || (this.#answers.get(key) ?? this.#test(matcher, subject));
    this.#answers.set(key, answer);
    return answer;
  }

  #test(matcher: string, subject: string): boolean {
    try {
      return runInNewContext(
        "new RegExp(matcher).test(subject)",
        { matcher, subject },
        { timeout: PATIENCE_MS },
      );
    } catch {
      this.#endless.add(matcher);
      return true;
    }
  }
}
