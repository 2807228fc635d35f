import { ForgeError, type Happening, type Watch } from "./contract.ts";
import type { Driver, Hint } from "./driver.ts";
import { orNull } from "./errors.ts";
import {
  branchPushed,
  ciFailed,
  isSameName,
  issueLabelled,
  pullRequestClosed,
  pullRequestReopened,
} from "./happenings.ts";
import { type Clock, isSince } from "./time.ts";

/** A webhook can arrive before the API shows its event. */
const LABEL_WAITS_MS = [100, 1000, 3000];

async function readLabels(
  driver: Driver,
  clock: Clock,
  hint: Hint & { type: "labels" },
  label: string,
): Promise<Happening[]> {
  const { issue, since, added } = hint;
  if (added && !added.some((name) => isSameName(name, label))) return [];
  for (let attempt = 0; ; attempt++) {
    const events = await driver.issues.labelEvents(issue, since);
    const isShown = events.some(
      (event) => event.isAdded && isSameName(event.label, label) && isSince(event.at, since),
    );
    if (isShown || !added) return issueLabelled(issue, label, events, since);
    const waitMs = LABEL_WAITS_MS[attempt];
    if (!waitMs)
      throw new ForgeError("unavailable", `The forge does not show yet who labelled issue ${issue}.`);
    await clock.wait(waitMs);
  }
}

/** With a `commit`, nothing unless that is the head. */
export async function readFailedCi(
  driver: Driver,
  number: number,
  commit: string | null,
): Promise<Happening[]> {
  // One that was deleted must not stop the rest.
  const pullRequest = await orNull(driver.pullRequests.read(number), "notFound");
  if (pullRequest?.state !== "open" || (commit && commit !== pullRequest.headCommit)) return [];
  return ciFailed(pullRequest, (await driver.activity.ci(pullRequest)).failed);
}

async function readCi(driver: Driver, hint: Hint & { type: "ci" }, watch: Watch): Promise<Happening[]> {
  const happenings: Happening[] = [];
  for (const { number, branch, isClosed } of watch.pullRequests) {
    if (isClosed || (hint.branches && !hint.branches.includes(branch))) continue;
    happenings.push(...(await readFailedCi(driver, number, hint.commit)));
  }
  return happenings;
}

/** Reads what a hint points at as a poll would, so that the two agree. */
export async function followHint(
  driver: Driver,
  clock: Clock,
  hint: Hint,
  watch: Watch,
): Promise<Happening[]> {
  const watched = watch.pullRequests.filter(({ number, branch }) =>
    "pullRequest" in hint ? number === hint.pullRequest : "branch" in hint && branch === hint.branch,
  );
  switch (hint.type) {
    case "happened":
      return hint.happenings;
    case "labels":
      return readLabels(driver, clock, hint, watch.label);
    case "comments":
      return driver.activity.commentsSince(hint.since, [hint.thread]);
    case "reviews":
      return watched.length > 0 ? driver.activity.reviewsSince(hint.pullRequest, hint.since) : [];
    case "ci":
      return readCi(driver, hint, watch);
    case "pushed":
      return watched.map((one) => branchPushed(one, hint.commit));
    case "closed":
      return watched.map((one) => pullRequestClosed(one, hint.merged));
    case "reopened":
      return watched.map(pullRequestReopened);
  }
}
