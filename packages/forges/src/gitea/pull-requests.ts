import { z } from "zod";
import type { ForgePullRequest, PullRequestDriver, PullRequestText } from "../driver.ts";
import { orNull } from "../errors.ts";
import { Time } from "../shapes.ts";
import { isSince } from "../time.ts";
import { type GiteaClient, list, one } from "./client.ts";

const DRAFT_PREFIX = /^(?:(?:WIP:|\[WIP\])\s*)+/i;

const Pull = z
  .object({
    number: z.number(),
    html_url: z.string(),
    state: z.enum(["open", "closed"]),
    merged: z.boolean(),
    title: z.string(),
    // Unlike `ref`, the label stays when the branch is deleted.
    head: z.object({ label: z.string(), sha: z.string() }),
    updated_at: Time,
  })
  .transform(
    ({ number, html_url, state, merged, title, head, updated_at }): ForgePullRequest => ({
      number,
      url: html_url,
      state: merged ? "merged" : state,
      title: title.replace(DRAFT_PREFIX, ""),
      draft: DRAFT_PREFIX.test(title),
      draftInTitleOnly: false,
      branch: head.label,
      headCommit: head.sha,
      updatedAt: updated_at,
    }),
  );

function fields({ title, body, draft }: PullRequestText): { title: string; body: string } {
  return { title: draft ? `WIP: ${title}` : title, body };
}

export function giteaPullRequests({ repos, owner, repo }: GiteaClient): PullRequestDriver {
  return {
    // Gitea sets no limit, but it renders the whole text at each view.
    maxBodyChars: 250_000,
    draftPrefix: DRAFT_PREFIX,
    find(branch, base) {
      const call = repos.repoGetPullRequestByBaseHead(
        owner,
        repo,
        encodeURIComponent(base),
        encodeURIComponent(branch),
      );
      return orNull(one(Pull, call), "notFound");
    },
    read: (number) => one(Pull, repos.repoGetPullRequest(owner, repo, number)),
    open: (head, base, text) =>
      one(Pull, repos.repoCreatePullRequest(owner, repo, { head, base, ...fields(text) })),
    update: ({ number }, text) => one(Pull, repos.repoEditPullRequest(owner, repo, number, fields(text))),
    async changedSince(since) {
      const listing = list(
        // One whose repo or branch cannot be loaded comes as null.
        Pull.nullable(),
        (paging) =>
          repos.repoListPullRequests(owner, repo, { state: "all", sort: "recentupdate", ...paging }),
        (pull) => pull === null || isSince(pull.updatedAt, since),
      );
      const pulls = await orNull(listing, "notFound");
      // A repo with no commit has no such list. One that is gone must still fail.
      if (!pulls) await repos.repoGet(owner, repo);
      return pulls?.filter((pull) => pull !== null) ?? [];
    },
  };
}
