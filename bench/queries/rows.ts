import {
  type ApprovalRequest,
  type AuditChange,
  actionInWords,
  DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  DEFAULT_TASK_LIMITS,
  initialProgress,
  NO_USAGE,
  type TaskProgress,
} from "@nightjar/protocol";
import { wordsOf } from "../../packages/store/src/insights/words.ts";
import { branchFor } from "../../packages/store/src/task-names.ts";
import { DAY_MS, type Dice, idAt } from "./company.ts";
import type { PlannedTask } from "./history.ts";

const QUARTER_MS = 900_000;
const SUMMARY = "I found the cause, changed the code and added a test for it. The checks pass. ".repeat(4);

/** By table, in an order that foreign keys allow. */
export type Rows = Record<string, object[]>;

function time(atMs: number): string {
  return new Date(atMs).toISOString();
}

function progressOf(task: PlannedTask, endedAt: string): TaskProgress {
  const { model, person, status, verdict, pullRequest: state, events, usd } = task;
  const options = {
    model,
    limits: DEFAULT_TASK_LIMITS,
    approvalTimeoutMinutes: DEFAULT_APPROVAL_TIMEOUT_MINUTES,
  };
  const reasons: Partial<Record<string, TaskProgress["reason"]>> = {
    waiting: { code: "approval", message: "It waits for a person's approval." },
    failed: { code: "maxSteps", message: "It reached its limit of steps." },
  };
  return {
    ...initialProgress({
      at: endedAt,
      data: { ...options, mode: "acceptEdits", baseBranch: "main", by: person },
    }),
    ...{ status, verdict, provedVerdict: state && verdict, reason: reasons[status] ?? null },
    summary: verdict && SUMMARY,
    baseCommit: "ba5e".repeat(10),
    commit: state && "c0ffee1".padEnd(40, "0"),
    pullRequest: state && {
      number: 1 + (task.atMs % 9000),
      url: "https://git.example.test/pulls/1",
      state,
      draft: false,
    },
    usage: { ...NO_USAGE, inputTokens: events * 900, outputTokens: events * 80, usd, knownUsd: usd },
    steps: Math.floor(events / 3),
    lastSeq: events,
  };
}

function requestOf(dice: Dice): ApprovalRequest {
  const host = `service-${dice.below(25)}.example.test`;
  const neededBy = `curl https://${host}/schema.json`;
  if (dice.next() < 0.5)
    return { kind: "host", callId: "call", hosts: [{ host, port: 443, private: false }], neededBy };
  const command = `npm run migrate -- --step ${dice.below(40)}`;
  const preview = { kind: "command", command, cwd: "/workspace" } as const;
  const input = JSON.stringify({ command });
  return {
    kind: "tool",
    callId: "call",
    tool: "Bash",
    input,
    preview,
    reason: "An ask rule matches.",
    rules: [],
  };
}

function auditRow(task: PlannedTask, atMs: number, action: string, texts: Record<string, string>): object {
  const { id, title, person, team, repo } = task;
  const changes = Object.entries(texts).map(([field, to]): AuditChange => ({ field, from: null, to }));
  const isOfRepo = action === "updateRepo";
  const target = isOfRepo ? repo : { id, name: title };
  return {
    ...{ id: idAt(atMs), at: time(atMs), actorId: person.id, actorName: person.name, action, changes },
    ...{ targetKind: isOfRepo ? "repo" : "task", targetId: target.id, targetName: target.name },
    ...{ teamId: team.id, repoId: repo.id, tokenId: task.batch ? `token-${person.id}` : null },
    words: wordsOf(
      [person.name, actionInWords(action), target.name, ...Object.entries(texts).flat()].join(" "),
    ).join(" "),
  };
}

function approvalRows(dice: Dice, task: PlannedTask): { approvals: object[]; audited: object[] } {
  const audited: object[] = [];
  const approvals = Array.from({ length: task.approvals }, (_, index) => {
    const atMs = task.atMs + index + 1;
    const isPending = task.status === "waiting" && index === task.approvals - 1;
    const request = requestOf(dice);
    const decision = dice.next() < 0.9 ? "allow" : "deny";
    const command =
      request.kind === "host" ? request.neededBy : JSON.stringify(request.kind === "tool" && request.input);
    if (!isPending) audited.push(auditRow(task, atMs, `${decision}Approval`, { command, scope: "once" }));
    return {
      ...{ id: idAt(atMs), taskId: task.id, request: JSON.stringify(request), createdAt: time(atMs) },
      status: isPending ? "pending" : { allow: "allowed", deny: "denied" }[decision],
      decision: isPending
        ? null
        : JSON.stringify({ decision, scope: "once", expired: false, by: task.person }),
      deadline: time(atMs + 30 * DAY_MS),
    };
  });
  return { approvals, audited };
}

/** All that the service would have stored for a task, but for its events. */
export function rowsOf(dice: Dice, task: PlannedTask): Rows {
  const { id, atMs, title, prompt, person, batch, status, model, verdict, pullRequest, runMs } = task;
  const [createdAt, updatedAt] = [time(atMs), time(Math.min(atMs + runMs, Date.now()))];
  const owners = { teamId: task.team.id, repoId: task.repo.id, batchId: batch?.id ?? null };
  const branch = branchFor(title, id);
  const firstQuarter = Math.floor(atMs / QUARTER_MS);
  const quarters = runMs && Math.floor((atMs + runMs) / QUARTER_MS) - firstQuarter + 1;
  const { approvals, audited } = approvalRows(dice, task);
  audited.push(auditRow(task, atMs, "createTask", { prompt, model, mode: "acceptEdits" }));
  if (dice.next() < 0.4)
    audited.push(auditRow(task, atMs + 10, "sendMessage", { text: "Handle the empty case too." }));
  if (status === "cancelled") audited.push(auditRow(task, atMs + 20, "cancelTask", {}));
  if (dice.next() < 0.01) audited.push(auditRow(task, atMs + 30, "updateRepo", { repairRounds: "3" }));
  const common = { id, kind: "task", ...owners, status, createdAt };
  const made = { teamId: owners.teamId, createdBy: person, createdAt, startAt: createdAt };
  return {
    batches:
      batch?.position === 0
        ? [{ id: batch.id, name: batch.name, ...made, endedAt: batch.isOpen ? null : updatedAt }]
        : [],
    tasks: [
      {
        ...common,
        title,
        branch,
        createdBy: person,
        createdById: person.id,
        updatedAt,
        progress: progressOf(task, updatedAt),
      },
    ],
    batch_entries: batch
      ? [{ taskId: id, batchId: batch.id, position: batch.position, started: runMs > 0 }]
      : [],
    task_facts: [
      {
        ...{ ...common, userId: person.id, model, verdict, pullRequest, runMs, approvals: task.approvals },
        words: wordsOf(`${branch} ${prompt}`).join(" "),
      },
    ],
    spend: Array.from({ length: quarters }, (_, index) => ({
      ...{ taskId: id, model, at: time((firstQuarter + index) * QUARTER_MS), ...owners, userId: person.id },
      ...{ usd: task.usd / quarters, unpricedCalls: 0 },
    })),
    approvals,
    audit_entries: audited,
  };
}
