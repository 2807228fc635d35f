"use client";

import { type Charts, Grouping, Interval, sumOf } from "@nightjar/protocol";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { ChartLine } from "lucide-react";
import { useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { z } from "zod";
import { api } from "../lib/api.ts";
import { plural } from "../lib/format.ts";
import { Select } from "../ui/fields.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { ownZone } from "../ui/zone-fields.tsx";
import { ChartGrid } from "./charts.tsx";
import { FigureTable } from "./figure-table.tsx";
import { DayFields, FilterBar, TaskFilterFields } from "./filter-fields.tsx";
import { inWords, MEASURES } from "./measures.ts";
import { DAYS, daysAgo, given, inUrl, TASK_FILTERS } from "./url-state.ts";

const RANGES = { "7": "Last 7 days", "30": "Last 30 days", "90": "Last 90 days", "365": "Last year" };
const GROUPINGS: Record<Grouping, string> = { model: "Model", repo: "Repo", person: "Person" };
const INTERVALS: Record<Interval, string> = { day: "Day", week: "Week", month: "Month" };
const FILTER_OF = { model: "model", repo: "repoId", person: "userId" } as const;
const VIEW = {
  days: inUrl<string>(z.enum(Object.keys(RANGES))).withDefault("30"),
  by: inUrl(Grouping).withDefault("model"),
  interval: inUrl(Interval).withDefault("day"),
  ...DAYS,
};
const ALL_MEASURES = Object.values(MEASURES);

function Totals({ groups }: Pick<Charts, "groups">): ReactNode {
  const total = sumOf(groups.map((group) => group.total));
  return (
    <>
      <dl className="card grid grid-cols-2 gap-4 p-4 sm:grid-cols-3 lg:grid-cols-6">
        {ALL_MEASURES.map((measure) => (
          <div key={measure.title}>
            <dt className="font-medium text-muted text-xs">{measure.title}</dt>
            <dd className="mt-0.5 font-semibold text-xl tabular-nums tracking-tight">
              {inWords(measure, total)}
            </dd>
          </div>
        ))}
      </dl>
      {total.unpricedCalls > 0 && (
        <Notice tone="warn">
          Spend leaves out {plural(total.unpricedCalls, "call")} to models that had no price.
        </Notice>
      )}
    </>
  );
}

function Groups({
  groups,
  by,
  onPick,
}: Pick<Charts, "groups"> & { by: Grouping; onPick(id: string): void }): ReactNode {
  const title = `By ${by}`;
  return (
    <section aria-label={title} className="card space-y-2 p-4">
      <h2 className="font-semibold">{title}</h2>
      <FigureTable
        caption={`Totals by ${by}`}
        columns={[GROUPINGS[by], ...ALL_MEASURES.map((measure) => measure.title)]}
        rows={groups.map(({ id, name, total }) => ({
          key: id ?? "",
          name: id ? (
            <button
              type="button"
              title="Show only this"
              className="link text-left"
              onClick={() => onPick(id)}
            >
              {name}
            </button>
          ) : (
            name
          ),
          cells: ALL_MEASURES.map((measure) => inWords(measure, total)),
        }))}
      />
    </section>
  );
}

export function InsightsPage(): ReactNode {
  const [{ days, by, interval, ...chosen }, setView] = useQueryStates(VIEW, { history: "push" });
  const [filters, setFilters] = useQueryStates(TASK_FILTERS, { history: "push" });
  const isCustom = chosen.from !== null || chosen.to !== null;
  const range = isCustom ? chosen : { from: daysAgo(Number(days) - 1), to: daysAgo(0) };
  const timeZone = ownZone();
  const query = { ...given({ ...filters, ...range }), by, interval, timeZone };
  const charts = useQuery({
    queryKey: ["charts", query],
    queryFn: async () => ({ ...(await api.insights.getCharts(query)), by }),
    placeholderData: keepPreviousData,
  });
  const first = (
    <div className="contents *:w-[calc(50%-0.25rem)] sm:*:w-40">
      <Select
        name="days"
        label="Range"
        value={isCustom ? "" : days}
        onChange={({ target: { value } }) =>
          setView(value ? { days: value, from: null, to: null } : { days: null, ...range })
        }
      >
        {Object.entries(RANGES).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
        <option value="">Chosen days</option>
      </Select>
      <Select
        name="by"
        label="Group by"
        value={by}
        onChange={({ target }) => setView({ by: Grouping.parse(target.value) })}
      >
        {Grouping.options.map((value) => (
          <option key={value} value={value}>
            {GROUPINGS[value]}
          </option>
        ))}
      </Select>
      <Select
        name="interval"
        label="Interval"
        value={(!charts.isPlaceholderData && charts.data?.interval) || interval}
        onChange={({ target }) => setView({ interval: Interval.parse(target.value) })}
      >
        {Interval.options.map((value) => (
          <option key={value} value={value}>
            {INTERVALS[value]}
          </option>
        ))}
      </Select>
      {isCustom && (
        <DayFields values={chosen} onChange={(changes) => setView(changes, { history: "replace" })} />
      )}
    </div>
  );
  return (
    <Page
      wide
      title="Insights"
      lead={`Cost and quality over time. Days are those of ${timeZone.replaceAll("_", " ")}.`}
    >
      <FilterBar first={first} values={filters} onClear={() => setFilters(null)}>
        <TaskFilterFields values={filters} onChange={setFilters} />
      </FilterBar>
      <Loaded query={charts}>
        {(data) =>
          data.groups.length === 0 ? (
            <Empty icon={ChartLine} title="Nothing to chart">
              No task was asked for and nothing was spent in these days. Try a longer range or fewer filters.
            </Empty>
          ) : (
            <div
              aria-busy={charts.isPlaceholderData}
              className={clsx("space-y-3", charts.isPlaceholderData && "opacity-60")}
            >
              <Totals groups={data.groups} />
              <ChartGrid charts={data} />
              <Groups
                groups={data.groups}
                by={data.by}
                onPick={(id) => setFilters({ [FILTER_OF[data.by]]: id })}
              />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
