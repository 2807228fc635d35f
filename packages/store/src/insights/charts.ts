import {
  CHART_LIMITS,
  type ChartQuery,
  type Charts,
  FIGURE_NAMES,
  type Figures,
  type Grouping,
  type Named,
  Verdict,
} from "@nightjar/protocol";
import { Prisma } from "../../generated/client.ts";
import type { Database } from "../database.ts";
import type { TeamScope } from "../owners.ts";
import { allOf, equalTo, inTeams } from "./find.ts";
import { requestersNamed } from "./names.ts";
import { calendarOf } from "./periods.ts";

const COLUMNS: Record<Grouping, string> = { model: "model", repo: '"repoId"', person: '"userId"' };
const NO_ACCOUNT = "Forges and the admin token";

interface Source {
  table: string;
  time: string;
  only: string;
  sums: Partial<Record<keyof Figures, string>>;
}

const ENDED = "status IN ('finished', 'failed')";

function counts(column: string, values: string[]): Source["sums"] {
  return Object.fromEntries(
    values.map((value) => [value, `count(*) FILTER (WHERE "${column}" = '${value}')`]),
  );
}

const SOURCES: Source[] = [
  {
    table: "spend",
    time: "at",
    only: "true",
    sums: { usd: "sum(usd)", unpricedCalls: 'sum("unpricedCalls")' },
  },
  {
    table: "task_facts",
    time: '"createdAt"',
    only: "kind = 'task'",
    sums: {
      tasks: "count(*)",
      ...counts("verdict", Verdict.options),
      failed: "count(*) FILTER (WHERE verdict IS NULL AND status = 'failed')",
      ...counts("pullRequest", ["open", "merged", "closed"]),
      ended: `count(*) FILTER (WHERE ${ENDED})`,
      runMs: `sum("runMs") FILTER (WHERE ${ENDED})`,
      approvals: `sum(approvals) FILTER (WHERE ${ENDED})`,
    },
  },
];

/** Figures of one group in one period, in the order of `FIGURE_NAMES`. There are thousands, and arrays add up fastest. */
interface Cell {
  id: string | null;
  period: number;
  values: number[];
}

function totalOf(cells: Cell[]): Figures {
  const totalAt = (place: number): number => cells.reduce((sum, { values }) => sum + (values[place] ?? 0), 0);
  return Object.fromEntries(FIGURE_NAMES.map((name, place) => [name, totalAt(place)])) as Figures;
}

async function readCells(
  db: Database,
  { table, time, only, sums }: Source,
  query: ChartQuery,
  edges: Date[],
  teams: TeamScope,
): Promise<Cell[]> {
  const { by, teamId, repoId, userId, batchId, model } = query;
  const { raw } = Prisma;
  const times = edges.map((edge) => edge.toISOString());
  const filter = allOf([raw(only), inTeams(teams), ...equalTo({ teamId, repoId, userId, batchId, model })]);
  const names = ["id", "period", ...Object.keys(sums)];
  const [, [{ json }]] = await db.$transaction([
    // Postgres expects a group for each row, and would sort them all on disk. There are few, so hashing is faster.
    db.$executeRaw`SELECT set_config('enable_sort', 'off', true), set_config('work_mem', '32MB', true)`,
    // An array for each column is written and read much faster than thousands of rows.
    db.$queryRaw<[{ json: string }]>`
      SELECT json_build_array(${raw(names.map((name) => `array_agg("${name}")`).join())})::text AS json FROM (
        SELECT ${raw(COLUMNS[by])} COLLATE "C", width_bucket(${raw(time)}, ${times}::timestamptz[]) - 1,
               ${raw(Object.values(sums).join())}
        FROM ${raw(table)}
        WHERE ${raw(time)} >= ${times[0]}::timestamptz AND ${raw(time)} < ${times.at(-1)}::timestamptz AND ${filter}
        GROUP BY 1, 2
      ) cell (${raw(names.map((name) => `"${name}"`).join())})`,
  ]);
  const columns: (unknown[] | null)[] = JSON.parse(json);
  const [ids, periods] = columns as [Cell["id"][] | null, number[]];
  const figures = FIGURE_NAMES.map((name) => columns[names.indexOf(name)] as (number | null)[] | undefined);
  return (ids ?? []).map((id, row) => ({
    id,
    period: periods[row] ?? 0,
    values: figures.map((column) => column?.[row] ?? 0),
  }));
}

async function namer(db: Database, by: Grouping, ids: string[]): Promise<(id: string) => string> {
  if (by === "model") return (id) => id;
  const wanted = { where: { id: { in: ids } }, select: { id: true, name: true } };
  const rows: Named[] = await (by === "repo" ? db.repo.findMany(wanted) : requestersNamed(db, ids));
  const names = new Map(rows.map(({ id, name }) => [id, name]));
  return (id) => names.get(id) ?? `Deleted repo ${id.slice(-4)}`;
}

export async function readCharts(db: Database, query: ChartQuery, teams: TeamScope): Promise<Charts> {
  const { edges, ...calendar } = calendarOf(query);
  const read = await Promise.all(SOURCES.map((source) => readCells(db, source, query, edges, teams)));
  const cellsOf = Map.groupBy(read.flat(), ({ id }) => id);
  const nameOf = await namer(
    db,
    query.by,
    [...cellsOf.keys()].filter((id) => id !== null),
  );
  const groups = [...cellsOf]
    .map(([id, cells]) => ({ id, name: id === null ? NO_ACCOUNT : nameOf(id), total: totalOf(cells) }))
    .sort(
      (a, b) => b.total.tasks - a.total.tasks || b.total.usd - a.total.usd || a.name.localeCompare(b.name),
    );

  function seriesOf(name: string, members: Charts["groups"]): Charts["series"][number] {
    const inPeriod = Map.groupBy(
      members.flatMap(({ id }) => cellsOf.get(id) ?? []),
      ({ period }) => period,
    );
    return { name, points: calendar.periods.map((_, period) => totalOf(inPeriod.get(period) ?? [])) };
  }
  const apart = groups.length > CHART_LIMITS.series ? groups.slice(0, CHART_LIMITS.series - 1) : groups;
  const rest = groups.slice(apart.length);
  const series = apart.map((group) => seriesOf(group.name, [group]));
  if (rest.length > 0) series.push(seriesOf(`${rest.length} others`, rest));
  return { ...calendar, groups, series };
}
