import { z } from "zod";
import type { FailedJob } from "../contract.ts";
import type { CiState, ForgePullRequest } from "../driver.ts";
import { orNull, parse } from "../errors.ts";
import { MAX_JOB_LOGS } from "../happenings.ts";
import { Text } from "../shapes.ts";
import { type GitLabClient, list } from "./client.ts";

const ENDED = ["success", "failed", "canceled", "skipped", "manual"];
const SECTION_MARK = /section_(?:start|end):\d+:\S+\r/g;

const Pipeline = z.object({
  id: z.number(),
  sha: z.string(),
  ref: Text,
  status: z.string(),
  web_url: z.string(),
  yaml_errors: Text,
});
const WithPipeline = z.object({ head_pipeline: Pipeline.nullish() });
const Job = z.object({
  id: z.number(),
  name: z.string(),
  web_url: z.string(),
  status: z.string(),
  allow_failure: z.boolean(),
  failure_reason: Text,
});
const Commit = z.object({ parent_ids: z.array(z.string()) });

/** Just after a push, the head pipeline is still that of the commit before. */
async function isFor(
  { api, project }: GitLabClient,
  { sha, ref }: z.infer<typeof Pipeline>,
  commit: string,
): Promise<boolean> {
  if (sha === commit) return true;
  if (!/^refs\/merge-requests\/\d+\/(merge|train)$/.test(ref)) return false;
  const trialMerge = parse(Commit.nullable(), await orNull(api.Commits.show(project, sha), "notFound"));
  return trialMerge?.parent_ids.includes(commit) ?? false;
}

export async function readCi(
  client: GitLabClient,
  { number, headCommit }: ForgePullRequest,
): Promise<CiState> {
  const { api, project } = client;
  const pipeline = parse(WithPipeline, await api.MergeRequests.show(project, number)).head_pipeline;
  if (pipeline?.status !== "failed" || !(await isFor(client, pipeline, headCommit)))
    return { failed: [], isRunning: !ENDED.includes(pipeline?.status ?? "skipped") };

  const jobs = await list(Job, (paging) => api.Jobs.all(project, { pipelineId: pipeline.id, ...paging }));
  const failed: FailedJob[] = [];
  for (const { id, name, web_url, status, allow_failure, failure_reason } of jobs) {
    if (status !== "failed" || allow_failure) continue;
    const log =
      failed.length < MAX_JOB_LOGS
        ? await orNull(api.Jobs.showLog(project, id), "auth", "notFound", "unavailable")
        : null;
    failed.push({ name, url: web_url, excerpt: log?.replace(SECTION_MARK, "") || failure_reason });
  }
  // A broken configuration, a child pipeline and an outside status fail with no job of their own.
  if (failed.length === 0)
    failed.push({ name: "pipeline", url: pipeline.web_url, excerpt: pipeline.yaml_errors });
  return { failed, isRunning: false };
}
