import type { Charts, Figures } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts";
import { Disclosure } from "../ui/disclosure.tsx";
import { FigureTable } from "./figure-table.tsx";
import { inWords, type Measure } from "./measures.ts";

const AXIS = { tickLine: false, axisLine: false, tick: { fill: "var(--color-muted)", fontSize: 11 } };
const CURSOR = { stroke: "var(--color-edge)" };
const CROWDED_POINTS = 45;
const PERIOD_WORDS = { day: "Day", week: "Week from", month: "Month" };

/** One line, or one layer of the bars. */
export interface Trace {
  name: string;
  colour: string;
  /** Tells lines apart without their colour. */
  dash?: string;
  measure: Measure;
  points: Figures[];
}

interface ChartProps extends Pick<Charts, "periods" | "interval"> {
  title: string;
  lead: string;
  traces: Trace[];
  stacked?: boolean;
}

function periodName(day: string, interval: Charts["interval"]): string {
  const parts = interval === "month" ? ({ year: "numeric" } as const) : ({ day: "numeric" } as const);
  return new Date(day).toLocaleDateString(undefined, { month: "short", ...parts, timeZone: "UTC" });
}

function figureOf({ measure, points }: Trace, period: number): string {
  const figures = points[period] as Figures;
  const base = measure.base?.(figures);
  return `${inWords(measure, figures)}${base ? ` (${base.toLocaleString("en")})` : ""}`;
}

function Key({ trace, stacked }: { trace: Trace; stacked?: boolean }): ReactNode {
  return (
    <span className="flex min-w-0 items-center gap-1.5">
      <svg aria-hidden="true" width={stacked ? 10 : 20} height="10" className="shrink-0">
        {stacked ? (
          <rect width="10" height="10" rx="2" fill={trace.colour} />
        ) : (
          <path d="M0 5h20" stroke={trace.colour} strokeWidth="2" strokeDasharray={trace.dash} />
        )}
      </svg>
      <span className="truncate">{trace.name}</span>
    </span>
  );
}

export function Chart({ title, lead, traces, stacked, periods, interval }: ChartProps): ReactNode {
  const names = periods.map((day) => periodName(day, interval));
  const data = periods.map((_, period) => ({
    period,
    ...Object.fromEntries(
      traces.map(({ measure, points }, place) => [`trace${place}`, measure.of(points[period] as Figures)]),
    ),
  }));
  const keyed = traces.map((trace, place) => ({ ...trace, dataKey: `trace${place}` }));
  const { format, isShare, isCount } = (traces[0] as Trace).measure;
  const isEmpty = traces.every(({ measure, points }) =>
    points.every((figures) => measure.of(figures) === null),
  );
  const tip = ({ label }: { label?: string | number }): ReactNode =>
    label !== undefined && (
      <div role="status" className="card max-w-64 space-y-1 p-2.5 text-xs shadow-lg">
        <p className="font-medium">
          {interval === "week" && `${PERIOD_WORDS.week} `}
          {names[Number(label)]}
        </p>
        {keyed.map((trace) => (
          <p key={trace.dataKey} className="flex justify-between gap-3">
            <Key trace={trace} stacked={stacked} />
            <span className="shrink-0 tabular-nums">{figureOf(trace, Number(label))}</span>
          </p>
        ))}
      </div>
    );
  const heading = (
    <div>
      <h2 className="font-semibold">{title}</h2>
      <p className="text-muted text-xs">{lead}</p>
    </div>
  );
  if (isEmpty)
    return (
      <section aria-label={title} className="card flex min-w-0 flex-col p-4">
        {heading}
        <p className="m-auto py-10 text-muted">Nothing to measure in this period.</p>
      </section>
    );
  return (
    <section aria-label={title} className="card min-w-0 space-y-3 p-4">
      {heading}
      <ComposedChart
        responsive
        data={data}
        aria-label={`${title} over time`}
        className="h-52 w-full"
        margin={{ top: 8, right: 8 }}
      >
        <CartesianGrid vertical={false} stroke="var(--color-line)" />
        <XAxis {...AXIS} dataKey="period" minTickGap={24} tickFormatter={(period) => names[period] ?? ""} />
        <YAxis
          {...AXIS}
          width={56}
          allowDecimals={!isCount}
          domain={isShare ? [0, 1] : [0, "auto"]}
          tickFormatter={(value) => format(value).replace(".00", "").replace(" ", "\u00A0")}
        />
        <Tooltip content={tip} cursor={CURSOR} isAnimationActive={false} filterNull={false} />
        {keyed.map(({ dataKey, colour, dash }) =>
          stacked ? (
            <Bar
              key={dataKey}
              dataKey={dataKey}
              stackId="all"
              fill={colour}
              maxBarSize={36}
              isAnimationActive={false}
            />
          ) : (
            <Line
              key={dataKey}
              dataKey={dataKey}
              stroke={colour}
              strokeWidth={1.75}
              strokeDasharray={dash}
              connectNulls
              dot={{ r: periods.length > CROWDED_POINTS ? 2 : 3.5, fill: colour, strokeWidth: 0 }}
              isAnimationActive={false}
            />
          ),
        )}
      </ComposedChart>
      <ul className="flex flex-wrap gap-x-4 gap-y-1 text-muted text-xs">
        {keyed.map((trace) => (
          <li key={trace.dataKey} className="min-w-0">
            <Key trace={trace} stacked={stacked} />
          </li>
        ))}
      </ul>
      <Disclosure
        summary="Figures"
        summaryClassName="w-fit gap-1! rounded py-1 font-medium text-muted text-xs leading-5 hover:text-ink"
      >
        <FigureTable
          caption={title}
          columns={[PERIOD_WORDS[interval], ...traces.map(({ name }) => name)]}
          rows={periods.map((key, period) => ({
            key,
            name: names[period],
            cells: traces.map((trace) => figureOf(trace, period)),
          }))}
        />
      </Disclosure>
    </section>
  );
}
