import { markdownTable } from "markdown-table";
import type { Estimate } from "./statistics.ts";
import type { Comparison, Measure, ModelSummary, Summary } from "./summary.ts";

const ROWS: { measure: Measure; title: string; format: Intl.NumberFormatOptions }[] = [
  { measure: "solved", title: "Solved", format: { style: "percent" } },
  { measure: "usd", title: "Cost", format: { style: "currency", currency: "USD", maximumFractionDigits: 4 } },
  { measure: "tokens", title: "Tokens", format: { maximumFractionDigits: 0 } },
  { measure: "steps", title: "Steps", format: { minimumFractionDigits: 1, maximumFractionDigits: 1 } },
];

const FINDINGS: Record<Comparison["finding"], string> = {
  worse: "Regression: it solves fewer tasks, by more than chance explains",
  better: "Improvement: it solves more tasks, by more than chance explains",
  unclear: "No clear change in the solved rate",
};

function cell(estimate: Estimate | null, format: Intl.NumberFormatOptions): string {
  if (!estimate) return "unknown";
  // Only a change can be negative.
  const shown = (value: number): string =>
    (format.signDisplay ? value : Math.max(0, value)).toLocaleString("en-US", format);
  const { value, interval } = estimate;
  return interval ? `${shown(value)} (${interval.map(shown).join(" to ")})` : shown(value);
}

function changeCell(estimate: Estimate | null, format: Intl.NumberFormatOptions): string {
  // "-50%" would read as half as many.
  return cell(estimate, { ...format, signDisplay: "exceptZero" })
    .replace("%", " points")
    .replaceAll("%", "");
}

function counted(count: number, thing: string): string {
  return `${count} ${thing}${count === 1 ? "" : "s"}`;
}

function listed(title: string, items: string[]): string[] {
  return items.length > 0 ? [`- ${title}: ${items.join(", ")}.`] : [];
}

function table({ figures, comparison }: ModelSummary): string {
  const rows = ROWS.map(({ measure, title, format }) => [
    title,
    cell(figures[measure], format),
    ...(comparison
      ? [cell(comparison.before[measure], format), changeCell(comparison.change[measure], format)]
      : []),
  ]);
  return markdownTable([["An attempt", "This run", ...(comparison ? ["Earlier", "Change"] : [])], ...rows]);
}

function describeComparison({ model, tasks, finding, p, lost, gained, differences }: Comparison): string[] {
  if (tasks === 0) return ["- No task has a result in both runs."];
  return [
    `- ${FINDINGS[finding]} (p = ${p.toPrecision(2)}), over ${counted(tasks, "task")} paired with ${model}.`,
    ...listed("Worse on", lost),
    ...listed("Better on", gained),
    ...listed("The runs differ in", differences),
  ];
}

function describeModel(summary: ModelSummary): string {
  const { model, solved, attempts, tasks, failures, errors, comparison } = summary;
  const notes = [
    `- Solved ${solved} of ${counted(attempts, "attempt")} at ${counted(tasks, "task")}.`,
    ...listed(
      "Failed by",
      Object.entries(failures).map(([cause, count]) => `${cause} ${count}`),
    ),
    ...errors.map(({ task, detail }) => `- Error, not counted, on ${task}: ${detail.replace(/\s+/g, " ")}`),
    ...(comparison ? describeComparison(comparison) : []),
  ];
  return [`## ${model}`, table(summary), notes.join("\n")].join("\n\n");
}

/** Markdown, which also reads well in a terminal. */
export function writeReport({ models, missing }: Summary): string {
  const ending = [
    "Ranges are 95% intervals over tasks.",
    ...(missing > 0
      ? [`The run lacks ${counted(missing, "result")}: the same command with --resume goes on.`]
      : []),
  ];
  return `${[...models.map(describeModel), ending.join(" ")].join("\n\n")}\n`;
}
