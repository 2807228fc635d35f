import { type Charts, type Figures, sumOf, VERDICT_WORDS } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { Chart, type Trace } from "./chart.tsx";
import { MEASURES, type Measure } from "./measures.ts";

/** After Okabe and Ito's palette for colour blindness, made darker on white. */
const SERIES_LOOKS = [
  { colour: "light-dark(#6552c9, #a99bf5)" },
  { colour: "light-dark(#d55e00, #f59b4c)", dash: "7 3" },
  { colour: "light-dark(#00916a, #3ec9a0)", dash: "2 3" },
  { colour: "light-dark(#c2508f, #e890c0)", dash: "9 3 2 3" },
  { colour: "light-dark(#2b8fd0, #6cc0f2)", dash: "4 4" },
  { colour: "light-dark(#8a869a, #7d7992)", dash: "12 3" },
];

const OUTCOMES: [keyof Figures, name: string, colour: string][] = [
  ["verified", VERDICT_WORDS.verified, "light-dark(#2a9463, #4dbd88)"],
  ["noNewFailures", VERDICT_WORDS.noNewFailures, "light-dark(#6552c9, #a99bf5)"],
  ["review", VERDICT_WORDS.review, "light-dark(#e0a030, #f2bf74)"],
  ["failing", VERDICT_WORDS.failing, "light-dark(#d6455a, #ef7585)"],
  ["failed", "Task failed", "light-dark(#7d1a29, #9c3546)"],
  ["unchecked", VERDICT_WORDS.unchecked, "light-dark(#7d7992, #a09cb4)"],
  ["noChange", VERDICT_WORDS.noChange, "light-dark(#c5c2d1, #514e66)"],
];

const LINES: [Measure, lead: string][] = [
  [MEASURES.verified, "The share of checked changes that were verified."],
  [MEASURES.merged, "Merged pull requests, of those merged or closed."],
  [MEASURES.duration, "Mean time that a task ran, without waiting."],
  [MEASURES.prompts, "Mean number of approvals that a task asked for."],
];

export function ChartGrid({ charts: { series, periods, interval } }: { charts: Charts }): ReactNode {
  const calendar = { periods, interval };
  const bySeries = (measure: Measure): Trace[] =>
    series.map((each, place) => ({ colour: "currentColor", ...SERIES_LOOKS[place], ...each, measure }));
  const points = periods.map((_, period) => sumOf(series.map((each) => each.points[period] ?? {})));
  const outcomes = OUTCOMES.map(
    ([figure, name, colour]): Trace => ({
      ...{ name, colour, points },
      measure: { ...MEASURES.tasks, of: (figures) => figures[figure] },
    }),
  );
  return (
    <div className="grid gap-3 has-open:items-start lg:grid-cols-2">
      <Chart
        {...calendar}
        stacked
        title="Spend"
        lead={`What model calls cost each ${interval}.`}
        traces={bySeries(MEASURES.spend)}
      />
      <Chart
        {...calendar}
        stacked
        title="Verdicts"
        lead={`What came of the tasks asked for each ${interval}.`}
        traces={outcomes}
      />
      {LINES.map(([measure, lead]) => (
        <Chart
          key={measure.title}
          {...calendar}
          title={measure.title}
          lead={lead}
          traces={bySeries(measure)}
        />
      ))}
    </div>
  );
}
