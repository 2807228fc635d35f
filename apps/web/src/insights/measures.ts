import type { Figures } from "@nightjar/protocol";
import { formatUsd } from "../lib/format.ts";

const MINUTE_MS = 60_000;
const percent = new Intl.NumberFormat("en", { style: "percent" });
const decimal = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

export interface Measure {
  title: string;
  /** Null where there is nothing to divide by, which is not the same as zero. */
  of(figures: Figures): number | null;
  format(value: number): string;
  /** How many tasks or pull requests a rate or a mean rests on. */
  base?(figures: Figures): number;
  isShare?: boolean;
  isCount?: boolean;
}

function ratio(
  part: (figures: Figures) => number,
  base: (figures: Figures) => number,
): Pick<Measure, "of" | "base"> {
  return { base, of: (figures) => (base(figures) > 0 ? part(figures) / base(figures) : null) };
}

export const MEASURES = {
  tasks: { title: "Tasks", of: ({ tasks }) => tasks, format: decimal.format, isCount: true },
  spend: { title: "Spend", of: ({ usd }) => usd, format: formatUsd },
  verified: {
    title: "Verified",
    ...ratio(
      ({ verified }) => verified,
      ({ verified, noNewFailures, review, failing }) => verified + noNewFailures + review + failing,
    ),
    format: percent.format,
    isShare: true,
  },
  merged: {
    title: "Merge rate",
    ...ratio(
      ({ merged }) => merged,
      ({ merged, closed }) => merged + closed,
    ),
    format: percent.format,
    isShare: true,
  },
  duration: {
    title: "Duration",
    ...ratio(
      ({ runMs }) => runMs / MINUTE_MS,
      ({ ended }) => ended,
    ),
    format: (minutes) =>
      minutes > 0 && minutes < 1 ? `${Math.round(minutes * 60)} s` : `${decimal.format(minutes)} min`,
  },
  prompts: {
    title: "Prompts per task",
    ...ratio(
      ({ approvals }) => approvals,
      ({ ended }) => ended,
    ),
    format: decimal.format,
  },
} satisfies Record<string, Measure>;

export function inWords({ of, format }: Measure, figures: Figures): string {
  const value = of(figures);
  return value === null ? "–" : format(value);
}
