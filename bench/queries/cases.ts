import { queryOnce } from "@nightjar/postgres";
import { Grouping, TaskStatus } from "@nightjar/protocol";
import { DAY_MS, MEMBER, MODELS } from "./company.ts";
import { ABSENT_WORD, BYGONE_WORD, COMMON_WORD, RARE_WORD } from "./prompts.ts";

export interface Case {
  name: string;
  path: string;
  adminOnly: boolean;
}

/** All in the member's team, which is the busiest. */
interface Landmarks {
  userId: string;
  teamId: string;
  repoId: string;
  batchId: string;
  /** Halfway through the year. */
  oldTaskId: string;
  longestTaskId: string;
  newestAt: Date;
}

type Queries = Record<string, Record<string, string>>;

async function findLandmarks(databaseUrl: string): Promise<Landmarks> {
  const [found] = await queryOnce<Landmarks>(
    databaseUrl,
    `WITH own AS (
       SELECT tasks.* FROM tasks JOIN users ON users.id = "createdById" WHERE users.name = '${MEMBER.name}'
     )
     SELECT min("createdById") AS "userId", min("teamId") AS "teamId", max("batchId") AS "batchId",
       mode() WITHIN GROUP (ORDER BY "repoId") AS "repoId",
       percentile_disc(0.5) WITHIN GROUP (ORDER BY id) AS "oldTaskId",
       (array_agg(id ORDER BY (progress->>'lastSeq')::int DESC))[1] AS "longestTaskId",
       max("createdAt") AS "newestAt"
     FROM own`,
  );
  return found as Landmarks;
}

function under(label: string, path: string, queries: Queries, adminOnly = false): Case[] {
  return Object.entries(queries).map(([name, query]) => ({
    name: name ? `${label}, ${name}` : label,
    path: `${path}?${new URLSearchParams(query)}`,
    adminOnly,
  }));
}

export async function listCases(databaseUrl: string): Promise<Case[]> {
  const { userId, teamId, repoId, batchId, oldTaskId, longestTaskId, newestAt } =
    await findLandmarks(databaseUrl);
  const ago = (days: number): string => new Date(newestAt.getTime() - days * DAY_MS).toISOString();
  const day = (daysAgo: number): string => ago(daysAgo).slice(0, 10);
  const [model = "", , , rareModel = ""] = MODELS;
  const plain = { "": {} };
  const common: Queries = {
    ...plain,
    "a late page": { after: oldTaskId },
    "by team": { teamId },
    "by repo": { repoId },
    "last week": { from: ago(7) },
    "an old month": { from: ago(330), to: ago(300) },
    "common word": { q: COMMON_WORD },
    "rare word": { q: RARE_WORD },
    "bygone word": { q: BYGONE_WORD },
    "absent word": { q: ABSENT_WORD },
    "one letter": { q: "t" },
    "three words": { q: "fix rounding refunds" },
    "common word, old month": { q: COMMON_WORD, from: ago(330), to: ago(300) },
  };
  const charts = (days: number): Queries => {
    const range = { from: day(days - 1), to: day(0), timeZone: "Europe/Berlin" };
    return {
      ...Object.fromEntries(Grouping.options.map((by) => [`by ${by}`, { ...range, by }])),
      "one team": { ...range, teamId },
      "one repo": { ...range, repoId },
      "one person": { ...range, userId },
      "one model": { ...range, model, by: "repo" },
    };
  };
  const audit: Queries = {
    ...common,
    "by person": { actorId: userId },
    "by token": { tokenId: `token-${userId}` },
    "by action": { action: "updateRepo" },
    "by task": { targetId: oldTaskId },
    "common word, rare action": { q: "payments", action: "updateRepo" },
    "filters that nothing meets": { action: "createTask", teamId, q: "approval" },
  };
  return [
    ...under("Dashboard", "/dashboard", plain),
    ...under("Task filters", "/insights/filters", plain),
    ...under("Tasks", "/tasks", {
      ...common,
      ...Object.fromEntries(TaskStatus.options.map((status) => [status, { status }])),
      "waiting rehearsals": { kind: "rehearsal", status: "waiting" },
      "waiting for a person": { waitingFor: "person", limit: "200" },
      "by verdict": { verdict: "failing" },
      "by person": { userId },
      "by model": { model: rareModel },
      "by batch": { batchId },
      "five filters": { q: COMMON_WORD, verdict: "review", repoId, userId, model: rareModel },
      "filters that nothing meets": { verdict: "verified", status: "failed", model },
    }),
    ...under("Charts of 30 days", "/insights", charts(30)),
    ...under("Charts of 90 days", "/insights", charts(90)),
    ...under("Charts of a year", "/insights", charts(365)),
    ...under("Approvals", "/approvals", {
      ...plain,
      pending: { status: "pending" },
      denied: { status: "denied" },
      "a status that none has": { status: "void" },
      "of a task": { taskId: oldTaskId },
    }),
    ...under("A task", `/tasks/${longestTaskId}`, plain),
    ...under("Events of a long task", `/tasks/${longestTaskId}/events`, plain),
    ...under("Repos", "/repos", plain),
    ...under("Inbox", "/inbox", plain),
    ...under("Inbox count", "/inbox/count", plain),
    ...under("Budgets", "/budgets", plain),
    ...under("Batches", "/batches", { ...plain, "by team": { teamId } }),
    ...under("A batch", `/batches/${batchId}`, plain),
    ...under("A batch's report", `/batches/${batchId}/report`, plain),
    ...under("Night report", `/teams/${teamId}/report`, {
      latest: { night: day(0) },
      "an old one": { night: day(180) },
    }),
    ...under("Audit", "/audit", audit, true),
    ...under("Audit filters", "/audit/filters", plain, true),
  ];
}
