import { readRun, type Summary, summarise, writeReport } from "@nightjar/eval";
import { printable, printableJson } from "../terminal.ts";

const EXIT_INCOMPLETE = 1;
const EXIT_REGRESSION = 3;

export interface ReportOptions {
  against?: string;
  json?: boolean;
}

/** Also sets the exit code. A run with gaps must not pass for one without a regression. */
export function printSummary(summary: Summary, { json }: ReportOptions): void {
  process.stdout.write(json ? `${printableJson(summary)}\n` : printable(writeReport(summary)));
  const comparisons = summary.models.flatMap(({ comparison }) => comparison ?? []);
  if (comparisons.some(({ finding }) => finding === "worse")) process.exitCode = EXIT_REGRESSION;
  else if (summary.missing > 0 || comparisons.some(({ tasks }) => tasks === 0))
    process.exitCode = EXIT_INCOMPLETE;
}

export async function report(path: string, options: ReportOptions): Promise<void> {
  const earlier = options.against === undefined ? null : await readRun(options.against);
  printSummary(summarise(await readRun(path), earlier), options);
}
