import { clipMiddle, hostKey, type Pause } from "@nightjar/agent";
import { hostEntry } from "@nightjar/policy";
import { asCheck, type EventData, type TaskEvent } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import { listPaths } from "@nightjar/workspace";
import { unlessAborted } from "../unless-aborted.ts";
import type { RunContext } from "./context.ts";
import { type CheckResult, runCheck } from "./environment/checks.ts";
import { sayOnce } from "./notices.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskNetwork } from "./task-network.ts";
import type { TaskWorkspace } from "./task-workspace.ts";

const LISTED_HOSTS = 50;
const QUOTED_COMMAND_CHARS = 500;

interface Parts {
  git: TaskGit;
  workspace: TaskWorkspace;
  network: TaskNetwork;
  /** From before setup ran. */
  environmentHash: string;
}

function checkProblem({ finished: { command, tests }, failure }: CheckResult): string[] {
  if (!failure && !tests?.failed) return [];
  const counts = tests?.failed ? ` ${tests.failed} of its ${tests.passed + tests.failed} tests failed.` : "";
  return [
    `The check \`${clipMiddle(command, QUOTED_COMMAND_CHARS)}\` ${failure ?? "hid failures behind exit code 0"}.${counts}`,
  ];
}

function serviceProblems(events: TaskEvent[]): string[] {
  const latest = events.slice(events.findLastIndex(({ type }) => type === "sandbox.started"));
  return latest.flatMap(({ type, data }) =>
    type === "service.started" && !data.ready ? `The service ${data.name} did not start.` : [],
  );
}

/** Those that were allowed for this rehearsal alone too, since a task would have to ask again. */
async function hostsToApprove(
  events: TaskEvent[],
  network: TaskNetwork,
): Promise<EventData<"rehearsal.finished">["hosts"]> {
  const refused = events.flatMap(({ type, data }) =>
    // A masked host has a space in it.
    type === "network.denied" && !data.request && !data.host.includes(" ")
      ? { host: data.host, port: data.port }
      : [],
  );
  const open = [...new Map(refused.map((each) => [hostKey(each), each])).values()].filter(
    ({ host, port }) => {
      const { decision, allowPrivate } = network.policy.judgeHost(host, port);
      return decision !== "deny" && !allowPrivate;
    },
  );
  return (await network.describe(open.slice(0, LISTED_HOSTS)))
    .filter((each) => each.private || network.policy.judgeHost(each.host, each.port).decision === "unlisted")
    .map((each) => ({ ...each, entry: hostEntry(each) }));
}

async function warnOfLitter({ journal }: RunContext, git: TaskGit, sandbox: Sandbox): Promise<void> {
  const capture = await (await git.repository()).capture(sandbox, journal.work.checkpoint);
  if (!capture?.files.length) return;
  const paths = listPaths(capture.files.map(({ path }) => path));
  await sayOnce(journal, "warning", [
    `The checks changed files that git does not ignore, so a task that runs them delivers these: ${paths}.`,
  ]);
}

/** What is left of a rehearsal once its sandbox is ready. Null when it was interrupted, and starts over. */
export async function rehearse(
  run: RunContext,
  { git, workspace, network, environmentHash }: Parts,
): Promise<Pause | null> {
  const { journal, lease, repo, signal, store, task } = run;
  const { sandbox, variables } = workspace;
  if (!sandbox) return null;
  const checks: CheckResult[] = [];
  for (const check of repo.checks.map(asCheck)) {
    const result = await runCheck(run, { sandbox, variables }, check);
    await journal.append([{ type: "check.finished", data: result.finished }]);
    await sayOnce(journal, "warning", result.reportProblem ? [result.reportProblem] : []);
    checks.push(result);
    signal.throwIfAborted();
  }
  if (checks.length === 0) await sayOnce(journal, "info", ["The repo has no checks, so nothing was tested."]);
  else await warnOfLitter(run, git, sandbox);
  await workspace.putAway("discard");

  const mirror = await git.mirror();
  const push = await unlessAborted(
    mirror.tryPush(journal.work.base?.baseCommit ?? null, task.branch),
    signal,
  );
  await network.flush();
  const { items } = await lease.withRetries(() =>
    store.tasks.events(task.id, { after: 0, limit: journal.lastSeq }),
  );
  const problems = [
    ...serviceProblems(items),
    ...checks.flatMap(checkProblem),
    ...(push.ok ? [] : [push.message]),
  ];
  return [
    { type: "push.tried", data: push },
    {
      type: "rehearsal.finished",
      data: { problems, environmentHash, hosts: await hostsToApprove(items, network) },
    },
    { type: "status.changed", data: { status: "finished", reason: null } },
  ];
}
