import {
  CHART_LIMITS,
  type ChartQuery,
  type Charts,
  type Figures,
  type Grouping,
  type Named,
  sumOf,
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

const ENDED = "status IN ('finished', 'failed')";
const SPEND_SUMS = `sum(usd) AS usd, sum("unpricedCalls") AS "unpricedCalls"`;
const TASK_SUMS = [
  "count(*) AS tasks",
  ...Verdict.options.map((verdict) => `count(*) FILTER (WHERE verdict = '${verdict}') AS "${verdict}"`),
  "count(*) FILTER (WHERE verdict IS NULL AND status = 'failed') AS failed",
  ...["open", "merged", "closed"].map(
    (state) => `count(*) FILTER (WHERE "pullRequest" = '${state}') AS ${state}`,
  ),
  `count(*) FILTER (WHERE ${ENDED}) AS ended`,
  `sum("runMs") FILTER (WHERE ${ENDED}) AS "runMs"`,
  `sum(approvals) FILTER (WHERE ${ENDED}) AS approvals`,
].join(", ");

/** Some of the figures of one group in one period. */
type Cell = Partial<Figures> & { id: string | null; period: number };

async function readCells(db: Database, query: ChartQuery, edges: Date[], teams: TeamScope): Promise<Cell[]> {
  const { by, teamId, repoId, userId, batchId, model } = query;
  const times = edges.map((edge) => edge.toISOString());
  const filter = allOf([inTeams(teams), ...equalTo({ teamId, repoId, userId, batchId, model })]);
  async function read(table: string, time: string, sums: string, only = "true"): Promise<Cell[]> {
    const at = Prisma.raw(time);
    // As one JSON value, which is read much faster than thousands of rows.
    const [{ cells }] = await db.$queryRaw<[{ cells: string }]>`
      SELECT coalesce(json_agg(cell)::text, '[]') AS cells FROM (
        SELECT ${Prisma.raw(COLUMNS[by])} AS id, width_bucket(${at}, ${times}::timestamptz[]) - 1 AS period,
               ${Prisma.raw(sums)}
        FROM ${Prisma.raw(table)}
        WHERE ${at} >= ${times[0]}::timestamptz AND ${at} < ${times.at(-1)}::timestamptz
          AND ${filter} AND ${Prisma.raw(only)}
        GROUP BY 1, 2
      ) cell`;
    return JSON.parse(cells);
  }
  const parts = [
    read("spend", "at", SPEND_SUMS),
    read("task_facts", '"createdAt"', TASK_SUMS, "kind = 'task'"),
  ];
  return (await Promise.all(parts)).flat();
}

async function namer(db: Database, by: Grouping, ids: string[]): Promise<(id: string) => string> {
  if (by === "model") return (id) => id;
  const wanted = { where: { id: { in: ids } }, select: { id: true, name: true } };
  const rows: Named[] = await (by === "repo" ? db.repo.findMany(wanted) : requestersNamed(db, ids));
  const names = new Map(rows.map(({ id, name }) => [id, name]));
  return (id) => names.get(id) ?? `${by === "repo" ? "Deleted repo" : "Removed person"} ${id.slice(-4)}`;
}

export async function readCharts(db: Database, query: ChartQuery, teams: TeamScope): Promise<Charts> {
  const { edges, ...calendar } = calendarOf(query);
  const cellsOf = Map.groupBy(await readCells(db, query, edges, teams), ({ id }) => id);
  const nameOf = await namer(
    db,
    query.by,
    [...cellsOf.keys()].filter((id) => id !== null),
  );
  const groups = [...cellsOf]
    .map(([id, cells]) => ({ id, name: id === null ? NO_ACCOUNT : nameOf(id), total: sumOf(cells) }))
    .sort(
      (a, b) => b.total.tasks - a.total.tasks || b.total.usd - a.total.usd || a.name.localeCompare(b.name),
    );

  function seriesOf(name: string, members: Charts["groups"]): Charts["series"][number] {
    const inPeriod = Map.groupBy(
      members.flatMap(({ id }) => cellsOf.get(id) ?? []),
      ({ period }) => period,
    );
    return { name, points: calendar.periods.map((_, period) => sumOf(inPeriod.get(period) ?? [])) };
  }
  const apart = groups.length > CHART_LIMITS.series ? groups.slice(0, CHART_LIMITS.series - 1) : groups;
  const rest = groups.slice(apart.length);
  const series = apart.map((group) => seriesOf(group.name, [group]));
  if (rest.length > 0) series.push(seriesOf(`${rest.length} others`, rest));
  return { ...calendar, groups, series };
}
