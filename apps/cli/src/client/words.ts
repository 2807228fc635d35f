import {
  branchVerdict,
  clipped,
  type Task,
  type TaskUsage,
  VERDICT_WORDS,
  type Verdict,
} from "@nightjar/protocol";
import prettyMs from "pretty-ms";
import { printable } from "../terminal.ts";
import type { Style } from "./output.ts";

const SHORT_ID_CHARS = 8;
const LINE_CHARS = 160;
const MINUTE_MS = 60_000;

const VERDICT_STYLES: Record<Verdict, Style> = {
  verified: "green",
  noNewFailures: "green",
  noChange: "blue",
  review: "yellow",
  unchecked: "yellow",
  failing: "red",
};
const STATUS_STYLES: Record<string, Style> = { running: "cyan", waiting: "yellow", failed: "red" };

/** The end of an id is its random part, and what a task's branch ends in. */
export function shortId(id: string): string {
  return id.slice(-SHORT_ID_CHARS);
}

export function oneLine(text: string, maxChars = LINE_CHARS): string {
  return clipped(printable(text).replace(/\s+/g, " ").trim(), maxChars);
}

/** The first few of a list, and how many more there are. */
export function some(items: string[], shown = 5): string {
  const more = items.length - shown;
  return items.slice(0, shown).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export function duration(ms: number): string {
  return prettyMs(Math.round(ms), { unitCount: 2 });
}

export function relative(time: string): string {
  const aheadMs = Date.parse(time) - Date.now();
  if (aheadMs <= 0 && aheadMs > -MINUTE_MS) return "just now";
  const span = prettyMs(Math.abs(aheadMs), { compact: aheadMs < 0, unitCount: 2, secondsDecimalDigits: 0 });
  return aheadMs < 0 ? `${span} ago` : `in ${span}`;
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.01 ? "under $0.01" : `$${usd.toFixed(2)}`;
}

export function cost({ usd, knownUsd }: TaskUsage): string {
  if (usd !== null) return dollars(usd);
  return knownUsd < 0.01 ? "cost unknown" : `at least ${dollars(knownUsd)}`;
}

export function statusInWords(status: string): [string, Style] {
  return [status.charAt(0).toUpperCase() + status.slice(1), STATUS_STYLES[status] ?? "dim"];
}

/** A finished task is known by its verdict, and any other by its status. */
export function standing(task: Task): [string, Style] {
  const verdict = task.status === "finished" && branchVerdict(task);
  return verdict ? [VERDICT_WORDS[verdict] ?? verdict, VERDICT_STYLES[verdict]] : statusInWords(task.status);
}

export function pageOf(server: { url: string }, task: { id: string }): string {
  return `${server.url}/tasks/${task.id}`;
}
