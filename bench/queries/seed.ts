import { hashPassword } from "@nightjar/api/passwords";
import type { Database, Store } from "@nightjar/store";
import { progress } from "../benchmark.ts";
import { ADMIN, Dice, emailOf, idAt, MODELS, makeTeams, type Named, PASSWORD, type Team } from "./company.ts";
import { insertEvents } from "./events.ts";
import { planHistory, YEAR_MS } from "./history.ts";
import { type Rows, rowsOf } from "./rows.ts";

const CHUNK_TASKS = 1000;
const CHUNKS_PER_LINE = 10;

async function insert(db: Database, tables: Rows): Promise<void> {
  for (const [table, rows] of Object.entries(tables)) {
    if (!rows[0]) continue;
    const columns = Object.keys(rows[0]).map((column) => `"${column}"`);
    await db.$executeRawUnsafe(
      `INSERT INTO ${table} (${columns}) SELECT ${columns} FROM json_populate_recordset(null::${table}, $1::json)`,
      JSON.stringify(rows),
    );
  }
}

async function insertCompany({ db, models }: Store, teams: Team[]): Promise<void> {
  for (const name of MODELS) await models.create({ name });
  const [password, updatedAt] = [await hashPassword(PASSWORD), new Date()];
  const admin = { ...ADMIN, id: idAt(Date.now()) };
  const people: Named[] = [admin, ...teams.flatMap((team) => team.people)];
  const budget = (holder: object, period: string, limitUsd: number): object => ({
    ...{ id: idAt(Date.now()), teamId: null, userId: null, ...holder },
    ...{ period, limitUsd, timeZone: "UTC", warnAtPercent: 80 },
  });
  await db.team.deleteMany();
  await insert(db, {
    teams: teams.map(({ id, name }) => ({ id, name })),
    users: people.map((each) => ({
      ...each,
      email: emailOf(each),
      role: each === admin ? "admin" : "member",
      updatedAt,
    })),
    accounts: people.map(({ id }) => ({
      id,
      accountId: id,
      userId: id,
      providerId: "credential",
      password,
      updatedAt,
    })),
    // Everyone also looks on in the next team.
    memberships: teams.flatMap((team, index) =>
      team.people.flatMap(({ id: userId }) => [
        { teamId: team.id, userId, role: "member" },
        { teamId: teams[(index + 1) % teams.length]?.id, userId, role: "viewer" },
      ]),
    ),
    repos: teams.flatMap(({ id: teamId, repos }) =>
      repos.map((repo) => ({
        ...repo,
        teamId,
        url: `https://git.example.test/${repo.name}.git`,
        checks: ["npm test"],
        settings: {},
      })),
    ),
    budgets: teams.flatMap((team) => [
      budget({ teamId: team.id }, "day", 500),
      budget({ teamId: team.id }, "month", 10_000),
      ...team.people.map(({ id: userId }) => budget({ userId }, "month", 2000)),
    ]),
  });
}

/** Writes rows directly, since five million appends would take hours. */
export async function seed(store: Store, tasks: number): Promise<void> {
  const [dice, nowMs] = [new Dice(), Date.now()];
  const teams = makeTeams(nowMs - YEAR_MS);
  await insertCompany(store, teams);
  const history = planHistory(dice, teams, tasks, nowMs);
  for (let chunk = 0; chunk * CHUNK_TASKS < tasks; chunk++) {
    if (chunk % CHUNKS_PER_LINE === 0) progress(`Stored ${chunk * CHUNK_TASKS} of ${tasks} tasks`);
    const tables: Rows = {};
    const ids: string[] = [];
    // `take` would close the generator.
    for (let left = Math.min(CHUNK_TASKS, tasks - chunk * CHUNK_TASKS); left > 0; left--) {
      const task = history.next().value;
      ids.push(task.id);
      for (const [table, rows] of Object.entries(rowsOf(dice, task))) {
        tables[table] ??= [];
        tables[table].push(...rows);
      }
    }
    await insert(store.db, tables);
    await insertEvents(store.db, ids);
  }
  progress("Vacuuming, as Postgres would have done meanwhile");
  await store.db.$executeRaw`VACUUM ANALYZE`;
}
