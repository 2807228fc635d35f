import type { Octokit } from "@octokit/rest";
import type { FailedJob } from "../contract.ts";
import type { CiState } from "../driver.ts";
import { orNull } from "../errors.ts";
import { MAX_JOB_LOGS } from "../happenings.ts";
import { type GitHubClient, list } from "./client.ts";

type Where = GitHubClient["where"];

interface Run extends FailedJob {
  /** Set if GitHub Actions holds its log. */
  jobId: number | null;
  suite: number | undefined;
  status: string | null;
  conclusion: string | null;
}

const LOG_TIME = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z /gm;

export function isFailure(conclusion: string | null): boolean {
  return ["failure", "timed_out", "error"].includes(conclusion ?? "");
}

async function checkRuns({ checks }: Octokit, where: Where, ref: string): Promise<Run[]> {
  const runs = await list(async (paging) => {
    const { data, headers } = await checks.listForRef({ ...where, ref, filter: "latest", ...paging });
    return { data: data.check_runs, headers };
  });
  return runs.map(({ id, name, html_url, status, conclusion, output, app, check_suite }) => ({
    name,
    url: html_url,
    excerpt: [output.title, output.summary].filter(Boolean).join("\n"),
    jobId: app?.slug === "github-actions" ? id : null,
    suite: check_suite?.id,
    status,
    conclusion,
  }));
}

/** For a fine-grained token, which may be unable to read checks. */
async function workflowJobs({ actions }: Octokit, where: Where, head_sha: string): Promise<Run[]> {
  const { workflow_runs } = (await actions.listWorkflowRunsForRepo({ ...where, head_sha, per_page: 100 }))
    .data;
  const runs: Run[] = [];
  for (const workflow of workflow_runs) {
    const jobs = isFailure(workflow.conclusion)
      ? (await actions.listJobsForWorkflowRun({ ...where, run_id: workflow.id, per_page: 100 })).data.jobs
      : [workflow];
    for (const { id, name, html_url, status, conclusion } of jobs)
      runs.push({
        name: name ?? "",
        url: html_url,
        excerpt: "",
        jobId: id,
        suite: workflow.id,
        status,
        conclusion,
      });
  }
  return runs;
}

async function commitStatuses({ repos }: Octokit, where: Where, ref: string): Promise<Run[]> {
  const statuses = await list(async (paging) => {
    const { data, headers } = await repos.getCombinedStatusForRef({ ...where, ref, ...paging });
    return { data: data.statuses, headers };
  });
  return statuses.map(({ context, target_url, description, state }) => ({
    name: context,
    url: target_url,
    excerpt: description ?? "",
    jobId: null,
    suite: undefined,
    status: state === "pending" ? state : "completed",
    conclusion: state,
  }));
}

async function jobLog({ actions }: Octokit, where: Where, job_id: number): Promise<string> {
  const reply = await orNull(
    actions.downloadJobLogsForWorkflowRun({ ...where, job_id }),
    "auth",
    "notFound",
    "unavailable",
  );
  const log = (
    reply?.data instanceof ArrayBuffer ? new TextDecoder().decode(reply.data) : String(reply?.data ?? "")
  ).replace(LOG_TIME, "");
  // What follows the last error is the runner's cleanup.
  return /^[\s\S]*##\[error\].*/.exec(log)?.[0] ?? log;
}

/** Reads what the credential may read of checks and statuses. */
export async function readCi(octokit: Octokit, where: Where, commit: string): Promise<CiState> {
  const checks =
    (await orNull(checkRuns(octokit, where, commit), "auth")) ??
    (await orNull(workflowJobs(octokit, where, commit), "auth", "notFound"));
  const runs = [...(checks ?? []), ...((await orNull(commitStatuses(octokit, where, commit), "auth")) ?? [])];
  const running = runs.filter(({ status }) => status !== "completed");
  const failed: FailedJob[] = [];
  for (const { name, url, excerpt, jobId, suite, conclusion } of runs) {
    // A workflow is reported when it ends, so that one follow-up has all its failures.
    if (!isFailure(conclusion) || (suite !== undefined && running.some((run) => run.suite === suite)))
      continue;
    const log = jobId !== null && failed.length < MAX_JOB_LOGS ? await jobLog(octokit, where, jobId) : "";
    failed.push({ name, url, excerpt: log || excerpt });
  }
  return { failed, isRunning: running.length > 0 };
}
