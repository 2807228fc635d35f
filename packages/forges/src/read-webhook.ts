import type { Happening, Watch } from "./contract.ts";
import type { Driver, Hint } from "./driver.ts";
import { branchPushed, ciFailed, issueLabelled, pullRequestClosed } from "./happenings.ts";

const DELETED = /^0+$/;

async function readCi(driver: Driver, hint: Hint & { type: "ci" }, watch: Watch): Promise<Happening[]> {
  const happenings: Happening[] = [];
  for (const { number, branch } of watch.pullRequests) {
    if (hint.branches && !hint.branches.includes(branch)) continue;
    const pullRequest = await driver.pullRequests.read(number);
    if (pullRequest.state !== "open" || (hint.commit && hint.commit !== pullRequest.headCommit)) continue;
    happenings.push(...ciFailed(pullRequest, (await driver.activity.ci(pullRequest)).failed));
  }
  return happenings;
}

/** Reads what a hint points at as a poll would, so that the two agree. */
export async function followHint(driver: Driver, hint: Hint, watch: Watch): Promise<Happening[]> {
  const watched = watch.pullRequests.filter(({ number, branch }) =>
    "pullRequest" in hint ? number === hint.pullRequest : "branch" in hint && branch === hint.branch,
  );
  switch (hint.type) {
    case "happened":
      return hint.happenings;
    case "labels":
      return issueLabelled(
        hint.issue,
        watch.label,
        await driver.issues.labelEvents(hint.issue, hint.since),
        hint.since,
      );
    case "comments":
      return driver.activity.commentsSince(hint.since, [hint.thread]);
    case "reviews":
      return watched.length > 0 ? driver.activity.reviewsSince(hint.pullRequest, hint.since) : [];
    case "ci":
      return readCi(driver, hint, watch);
    case "pushed":
      return DELETED.test(hint.commit) ? [] : watched.map((one) => branchPushed(one, hint.commit));
    case "closed":
      return watched.map((one) => pullRequestClosed(one, hint.merged));
  }
}
