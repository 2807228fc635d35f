import { createContext, Script } from "node:vm";
import { namesInMatcher } from "@nightjar/protocol";

/** For all slow expressions together. One that backtracks without end would stop the whole worker. */
const PATIENCE_MS = 1000;
const SLOW_MS = 20;
const TEST = new Script("new RegExp(matcher).test(subject)");
const OLDER_NAMES: ReadonlyMap<string, string> = new Map([["Agent", "Task"]]);

/** One author's matchers. It remembers its answers, since the same few tools come up again and again. */
export class Matchers {
  readonly #answers = new Map<string, boolean>();
  #context: Record<string, string> | undefined;
  #patienceMs = PATIENCE_MS;

  /** A null subject is an event with nothing to match on. Once patience has run out, expressions match all. */
  matches(matcher: string, subject: string | null): boolean {
    if (subject === null || matcher === "*") return true;
    const names = namesInMatcher(matcher);
    if (names)
      return names.length === 0 || names.includes(subject) || names.includes(OLDER_NAMES.get(subject) ?? "");
    const key = JSON.stringify([matcher, subject]);
    const answer = this.#answers.get(key) ?? (this.#patienceMs <= 0 || this.#test(matcher, subject));
    this.#answers.set(key, answer);
    return answer;
  }

  #test(matcher: string, subject: string): boolean {
    this.#context ??= createContext();
    // CPU time, so that a busy machine does not make a quick expression look slow.
    const before = process.threadCpuUsage();
    try {
      return TEST.runInContext(Object.assign(this.#context, { matcher, subject }), { timeout: PATIENCE_MS });
    } catch {
      this.#patienceMs = 0;
      return true;
    } finally {
      const tookMs = process.threadCpuUsage(before).user / 1000;
      if (tookMs > SLOW_MS) this.#patienceMs -= tookMs;
    }
  }
}
