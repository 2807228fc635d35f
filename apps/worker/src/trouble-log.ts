import type { NewEvent } from "@nightjar/protocol";
import type { Logger } from "pino";

/** Of the reasons for which a task waits or is queued. The others are routine, or follow a failed model call. */
const TROUBLING_REASONS = new Map([
  ["workerLost", "took a task back from a lost worker"],
  ["repoUnreachable", "could not reach a task's repo"],
  ["delivery", "could not push a task's branch"],
  ["diskLimit", "a task reached the disk limit"],
]);
const MODEL_REASONS = new Set(["model", "contextTooSmall"]);

interface Trouble {
  what: string;
  code?: string;
  cause: string;
  model?: string;
}

/** A model's failure ends with its server's own words, in brackets, and some servers quote the request. */
function withoutQuote(message: string): string {
  return message.replace(/ \((HTTP \d+)?.*/s, (_, status?: string) => (status ? ` (${status})` : ""));
}

function troubleIn({ type, data }: NewEvent): Trouble | null {
  if (type === "model.failed" && data.kind !== "aborted") {
    const { model, kind, message } = data;
    return { what: "a model call failed", model, code: kind, cause: withoutQuote(message) };
  }
  if (type === "notice" && data.level === "warning")
    return { what: "a task got a warning", cause: data.message };
  if (type !== "status.changed" || !data.reason) return null;
  const { code, message } = data.reason;
  const what = data.status === "failed" ? "a task failed" : TROUBLING_REASONS.get(code);
  return what ? { what, code, cause: MODEL_REASONS.has(code) ? withoutQuote(message) : message } : null;
}

/** Tells the operator what went wrong in a task's new events. The logger has to name the task. */
export function logTrouble(logger: Logger, events: readonly NewEvent[]): void {
  for (const { what, ...facts } of events.flatMap((event) => troubleIn(event) ?? []))
    logger.warn(facts, what);
}
