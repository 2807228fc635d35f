import type { Octokit } from "@octokit/rest";
import { z } from "zod";
import type { ForgePullRequest, PullRequestDriver } from "../driver.ts";
import { isKind } from "../errors.ts";
import { isSince } from "../time.ts";
import type { Transport } from "../transport.ts";
import { type GitHubClient, list } from "./client.ts";

const DRAFT_PREFIX = /^(?:\[Draft\]\s*)+/i;
const NO_DRAFTS = /draft pull requests are not supported/i;
const GRAPHQL_STATUSES: Record<string, number> = {
  RATE_LIMITED: 429,
  FORBIDDEN: 403,
  INSUFFICIENT_SCOPES: 403,
  NOT_FOUND: 404,
};

const GraphqlFailure = z.object({
  headers: z.record(z.string(), z.coerce.string()),
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })),
});

interface Pull {
  number: number;
  html_url: string;
  state: string;
  title: string;
  draft?: boolean;
  merged_at: string | null;
  updated_at: string;
  head: { ref: string; sha: string };
}

function toPullRequest(pull: Pull): ForgePullRequest {
  const draftInTitleOnly = !pull.draft && DRAFT_PREFIX.test(pull.title);
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
    title: pull.title.replace(DRAFT_PREFIX, ""),
    draft: draftInTitleOnly || (pull.draft ?? false),
    draftInTitleOnly,
    branch: pull.head.ref,
    headCommit: pull.head.sha,
    updatedAt: pull.updated_at,
  };
}

function lacksDrafts(error: unknown): boolean {
  return isKind(error, "invalid") && NO_DRAFTS.test(error.message);
}

/** REST cannot do this. */
async function setDraft(octokit: Octokit, transport: Transport, id: string, draft: boolean): Promise<void> {
  const mutation = draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview";
  try {
    await octokit.graphql(
      `mutation($id: ID!) { ${mutation}(input: { pullRequestId: $id }) { pullRequest { isDraft } } }`,
      { id },
    );
  } catch (error) {
    const { errors, headers } = GraphqlFailure.safeParse(error).data ?? {};
    if (!errors) throw error;
    const status = GRAPHQL_STATUSES[errors[0]?.type ?? ""] ?? 422;
    throw transport.errorFor({
      status,
      headers: new Headers(headers),
      body: errors.map(({ message }) => message),
    });
  }
}

export function githubPullRequests(
  { octokit, where }: GitHubClient,
  transport: Transport,
): PullRequestDriver {
  const edit = async (
    pull_number: number,
    fields: { title: string; body?: string },
  ): Promise<Pull & { node_id: string }> =>
    (await (await octokit()).pulls.update({ ...where, pull_number, ...fields })).data;

  return {
    maxBodyChars: 65_536,
    draftPrefix: DRAFT_PREFIX,
    async find(branch) {
      const { data } = await (await octokit()).pulls.list({
        ...where,
        state: "all",
        head: `${where.owner}:${branch}`,
      });
      // A filter that GitHub cannot resolve, as after an owner's change of name, is ignored and not refused.
      const ours = data.filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id);
      const found = ours.find(({ state }) => state === "open") ?? ours[0];
      return found ? toPullRequest(found) : null;
    },
    read: async (pull_number) =>
      toPullRequest((await (await octokit()).pulls.get({ ...where, pull_number })).data),
    async open(head, base, { title, body, draft }) {
      const { pulls } = await octokit();
      try {
        return toPullRequest((await pulls.create({ ...where, head, base, title, body, draft })).data);
      } catch (error) {
        if (!lacksDrafts(error)) throw error;
        return toPullRequest(
          (await pulls.create({ ...where, head, base, title: `[Draft] ${title}`, body })).data,
        );
      }
    },
    async update({ number, draftInTitleOnly }, { title, body, draft }) {
      const marked = `[Draft] ${title}`;
      if (draft && draftInTitleOnly) return toPullRequest(await edit(number, { title: marked, body }));
      const pull = await edit(number, { title, body });
      try {
        if ((pull.draft ?? false) !== draft) await setDraft(await octokit(), transport, pull.node_id, draft);
        return toPullRequest({ ...pull, draft });
      } catch (error) {
        if (!lacksDrafts(error)) throw error;
        return toPullRequest(await edit(number, { title: marked }));
      }
    },
    async changedSince(since) {
      const { pulls } = await octokit();
      const changed = await list(
        (paging) => pulls.list({ ...where, state: "all", sort: "updated", direction: "desc", ...paging }),
        (pull) => isSince(pull.updated_at, since),
      );
      return changed.map(toPullRequest);
    },
  };
}
