import { z } from "zod";
import { ForgeError, type Happening, type Polled, type Thread, type Watch } from "./contract.ts";
import type { Driver, ForgePullRequest } from "./driver.ts";
import { orNull } from "./errors.ts";
import {
  branchPushed,
  ciFailed,
  isSameName,
  issueLabelled,
  issueOpened,
  markEdited,
  pullRequestClosed,
  pullRequestReopened,
} from "./happenings.ts";
import { earlier, isSince } from "./time.ts";

/** Writes show late on replicas, and GitLab marks a thread as changed at most once a minute. */
const OVERLAP_MS = 120_000;
const MAX_CATCH_UP_MS = 7 * 24 * 3_600_000;
/** CI does not mark a pull request as changed, so it is asked for this long after a change, and while it runs. */
const CI_WATCH_MS = 3_600_000;

const Followed = z.object({ head: z.string(), ci: z.enum(["expected", "quiet", "reported"]) });
type Followed = z.infer<typeof Followed>;

const Cursor = z.object({
  startedAt: z.iso.datetime(),
  polledAt: z.iso.datetime(),
  /** What the last poll found, which the overlap will find again. */
  keys: z.array(z.string()),
  pullRequests: z.record(z.string(), Followed),
});
type Cursor = z.infer<typeof Cursor>;

interface Round {
  driver: Driver;
  watch: Watch;
  last: Cursor;
  since: Date;
  now: Date;
}

function readCursor(cursor: string): Cursor {
  try {
    return Cursor.parse(JSON.parse(cursor));
  } catch {
    throw new ForgeError("invalid", "The polling cursor is damaged.");
  }
}

function latest(...times: (string | Date)[]): Date {
  return new Date(Math.max(...times.map((time) => new Date(time).getTime())));
}

async function readThreads(
  round: Round,
  changedPulls: ForgePullRequest[],
  listedSince: Date,
): Promise<Happening[]> {
  const { driver, watch, since } = round;
  const happenings: Happening[] = [];
  const changed: Thread[] = changedPulls.map(({ number }) => ({ kind: "pullRequest", number }));
  // A repo may have its issues turned off.
  for (const issue of (await orNull(driver.issues.changedSince(listedSince), "notFound")) ?? []) {
    changed.push({ kind: "issue", number: issue.number });
    if (isSince(issue.createdAt, since))
      happenings.push(markEdited(issueOpened(issue), await driver.issues.isEdited(issue)));
    if (!issue.labels.some((label) => isSameName(label, watch.label))) continue;
    const events = await orNull(driver.issues.labelEvents(issue.number, since), "notFound");
    happenings.push(...issueLabelled(issue.number, watch.label, events ?? [], since));
  }
  if (changed.length > 0) happenings.push(...(await driver.activity.commentsSince(since, changed)));
  return happenings;
}

async function readPullRequest(
  { driver, last, since, now }: Round,
  pullRequest: ForgePullRequest,
  isChanged: boolean,
): Promise<{ happenings: Happening[]; followed: Followed }> {
  const { number, headCommit: head, state, updatedAt } = pullRequest;
  const before = last.pullRequests[number];
  const happenings: Happening[] = [];
  if (head && before?.head !== head) happenings.push(branchPushed(pullRequest, head));
  if (isChanged || !before)
    happenings.push(
      ...(await driver.activity.reviewsSince(number, before ? since : new Date(last.startedAt))),
    );
  if (state !== "open") {
    happenings.push(pullRequestClosed(pullRequest, state === "merged"));
    return { happenings, followed: { head, ci: "quiet" } };
  }
  if (before?.head === head && before.ci === "reported") return { happenings, followed: before };

  const { failed, isRunning } = await driver.activity.ci(pullRequest);
  happenings.push(...ciFailed(pullRequest, failed));
  const isExpected = isRunning || isSince(updatedAt, earlier(now, CI_WATCH_MS));
  return {
    happenings,
    followed: { head, ci: failed.length > 0 ? "reported" : isExpected ? "expected" : "quiet" },
  };
}

/** A quiet repo costs two requests, however many pull requests are watched. */
export async function poll(
  driver: Driver,
  clock: () => Date,
  cursor: string | null,
  watch: Watch,
): Promise<Polled> {
  const stored = cursor === null ? null : readCursor(cursor);
  const listedSince = latest(
    earlier(stored?.polledAt ?? clock(), OVERLAP_MS),
    earlier(clock(), MAX_CATCH_UP_MS),
  );
  const changed = await driver.pullRequests.changedSince(listedSince);
  // Only now that the forge has answered is its clock known.
  const now = clock();
  const polledAt = now.toISOString();
  const last = stored ?? { startedAt: polledAt, polledAt, keys: [], pullRequests: {} };
  const round: Round = { driver, watch, last, now, since: latest(listedSince, last.startedAt) };

  const found = stored ? await readThreads(round, changed, listedSince) : [];
  const pullRequests: Cursor["pullRequests"] = {};
  for (const { number, isClosed } of watch.pullRequests) {
    const before = last.pullRequests[number];
    const listed = changed.find((pullRequest) => pullRequest.number === number);
    if (before) pullRequests[number] = before;
    if (!listed && (isClosed || (before && before.ci !== "expected"))) continue;
    // One that was deleted must not stop the rest.
    const pullRequest = listed ?? (await orNull(driver.pullRequests.read(number), "notFound"));
    if (!pullRequest) continue;
    if (isClosed && pullRequest.state === "open") found.push(pullRequestReopened(pullRequest));
    const { happenings, followed } = await readPullRequest(round, pullRequest, listed !== undefined);
    found.push(...happenings);
    pullRequests[number] = followed;
  }

  const next: Cursor = {
    startedAt: last.startedAt,
    polledAt,
    keys: found.map(({ key }) => key),
    pullRequests,
  };
  const reported = new Set(last.keys);
  return { happenings: found.filter(({ key }) => !reported.has(key)), cursor: JSON.stringify(next) };
}
