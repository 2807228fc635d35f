import { type TaskUsage, type TestCounts, type Todo, type Usage, WORKSPACE_DIR } from "@nightjar/protocol";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const bytes = new Intl.NumberFormat("en", {
  notation: "compact",
  maximumFractionDigits: 1,
  style: "unit",
  unit: "byte",
  unitDisplay: "narrow",
});
const dollars = new Intl.NumberFormat("en", { style: "currency", currency: "USD" });
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const MINUTE_MS = 60_000;
const UNITS_MS = [
  ["day", 24 * 60 * MINUTE_MS],
  ["hour", 60 * MINUTE_MS],
  ["minute", MINUTE_MS],
] as const;

export function formatCount(count: number): string {
  return compact.format(count);
}

export function formatBytes(count: number): string {
  return count < 1000
    ? `${count} B`
    : bytes.format(count).replace(/[A-Z]+$/, (unit) => ` ${unit.replace("BB", "GB")}`);
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatUsd(usd: number): string {
  return usd > 0 && usd < 0.01 ? "<$0.01" : dollars.format(usd);
}

export function formatCost({ usd, knownUsd = 0, estimated }: Usage & Partial<TaskUsage>): string {
  // "At least <$0.01" would say nothing.
  if (usd === null && knownUsd < 0.01) return "Unknown";
  const cost = usd === null ? `At least ${formatUsd(knownUsd)}` : formatUsd(usd);
  return estimated ? `${cost} (estimated)` : cost;
}

export function totalTokens(usage: Usage): number {
  return usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens + usage.outputTokens;
}

export function formatDuration(durationMs: number): string {
  if (Math.round(durationMs) < 1000) return `${Math.round(durationMs)} ms`;
  const tenths = Math.round(durationMs / 100);
  if (tenths < 600) return `${(tenths / 10).toFixed(1)} s`;
  const seconds = Math.round(durationMs / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatRelative(time: string, nowMs: number, isDeadline = false): string {
  const aheadMs = Date.parse(time) - nowMs;
  const fitting = UNITS_MS.find(([, unitMs]) => Math.abs(aheadMs) >= unitMs);
  if (fitting) return relative.format(Math.round(aheadMs / fitting[1]), fitting[0]);
  return isDeadline ? "within a minute" : "just now";
}

export function formatMoment(time: string): string {
  return moment.format(new Date(time));
}

export function todoProgress(todos: Todo[]): string {
  return `${todos.filter(({ status }) => status === "completed").length} of ${todos.length} done`;
}

export function testsInWords(tests: TestCounts): string {
  const outcomes = (["failed", "passed", "skipped"] as const).filter((outcome) => tests[outcome] > 0);
  const counts = outcomes.map((outcome) => `${tests[outcome].toLocaleString("en")} ${outcome}`);
  return `Tests: ${counts.join(", ") || "none in the report"}`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

export function repoPath(path: string): string {
  return path.startsWith(`${WORKSPACE_DIR}/`) ? path.slice(WORKSPACE_DIR.length + 1) : path;
}

/** A model's name without its provider. */
export function modelId(name: string): string {
  return name.slice(name.indexOf("/") + 1);
}
