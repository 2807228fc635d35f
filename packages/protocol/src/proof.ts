import { z } from "zod";
import type { ApprovalRequest } from "./approvals.ts";
import { FileChange } from "./checkpoints.ts";
import type { EventType, TaskEvent } from "./events.ts";
import { Findings } from "./findings.ts";
import { Actor, GitObjectId, Id, Time } from "./primitives.ts";
import { PullRequest, type Task, TaskUsage, Verdict } from "./tasks.ts";

const LISTED = 200;

/** The findings on the task's latest proved commit, with what the whole task did to get there. */
export const Proof = Findings.extend({
  taskId: Id,
  /** Null until a commit is proved, and after a rewind. The lists of findings are then empty. */
  commit: GitObjectId.nullable(),
  /** The commit's, which a later turn that changed nothing does not replace. */
  verdict: Verdict.nullable(),
  turn: z.int().nullable(),
  provedAt: Time.nullable(),
  branch: z.string(),
  pushed: z.boolean(),
  /** The branch's tip, when a push has made the verdict stale. */
  movedTo: GitObjectId.nullable(),
  pullRequest: PullRequest.nullable(),
  /** Against `baseCommit`. Like the lists below, it is cut short when very long. */
  files: z.array(FileChange),
  /** A Read rule kept these from the agent, and from the checks. */
  hiddenFiles: z.object({ paths: z.array(z.string()), count: z.int() }),
  hosts: z.array(z.object({ host: z.string(), port: z.int(), allowed: z.boolean() })),
  /** Calls that a rule, a person or the classifier refused. */
  refusedCalls: z.array(z.object({ tool: z.string(), reason: z.string() })),
  approvals: z.array(
    z.object({
      kind: z.string(),
      subject: z.string(),
      decision: z.enum(["allow", "deny"]),
      expired: z.boolean(),
      by: Actor,
    }),
  ),
  usage: TaskUsage,
  /** The agent's own account, which is no evidence. */
  agentSummary: z.string().nullable(),
  /** Its accounts of the commits that were pushed before, oldest first. */
  earlierSummaries: z.array(z.string()),
});
export type Proof = z.infer<typeof Proof>;

export const VERDICT_WORDS: Record<Verdict, string> = {
  verified: "Verified",
  noNewFailures: "No new failures",
  review: "Needs review",
  failing: "Failing",
  unchecked: "Not checked",
  noChange: "No change",
};

/** A pull request with any other verdict is a draft. */
export function isReady(verdict: Verdict | null): boolean {
  return verdict === "verified" || verdict === "noNewFailures";
}

/** All that `proofOf` reads. Of `tool.finished` it needs only the refused ones. */
export const PROOF_EVENTS: EventType[] = [
  "proof.finished",
  "task.rewound",
  "task.forked",
  "delivery.finished",
  "files.hidden",
  "network.allowed",
  "network.denied",
  "approval.requested",
  "approval.decided",
  "delivery.requested",
  "branch.moved",
];

function hostsIn(events: readonly TaskEvent[]): Proof["hosts"] {
  const hosts = new Map<string, Proof["hosts"][number]>();
  for (const { type, data } of events) {
    if (type !== "network.allowed" && type !== "network.denied") continue;
    const { host, port } = data;
    hosts.set(`${type} ${host}:${port}`, { host, port, allowed: type === "network.allowed" });
  }
  return [...hosts.values()];
}

function approvalsIn(events: readonly TaskEvent[]): Proof["approvals"] {
  const requests = new Map(
    events.flatMap(({ type, data }) =>
      type === "approval.requested" ? [[data.approvalId, data.request]] : [],
    ),
  );
  return events.flatMap(({ type, data }) => {
    if (type === "delivery.requested")
      return { kind: "push", subject: "Push the held work", decision: "allow", expired: false, by: data.by };
    const request = type === "approval.decided" && requests.get(data.approvalId);
    if (!request) return [];
    const { decision, expired, by } = data;
    return {
      kind: request.kind,
      subject: subjectOf(request).slice(0, LISTED).toWellFormed(),
      decision,
      expired,
      by,
    };
  });
}

function subjectOf(request: ApprovalRequest): string {
  switch (request.kind) {
    case "tool":
      return `${request.tool} ${request.input}`;
    case "host":
      return request.hosts.map(({ host, port }) => `${host}:${port}`).join(", ");
    case "plan":
      return "The plan";
    case "question":
      return request.questions.map(({ question }) => question).join(" ");
    case "push":
      return `Push ${request.commit.slice(0, 7)}`;
  }
}

/** `latest` may be of held work, and a rewind voids it. `pushed` is of the last commit on the branch. */
export type WhichProof = "latest" | "pushed";

export function proofOf(task: Task, events: readonly TaskEvent[], which: WhichProof = "latest"): Proof {
  const lastOf = (wanted: EventType): number => events.findLast(({ type }) => type === wanted)?.seq ?? 0;
  const [forkedAt, rewoundAt] = [lastOf("task.forked"), lastOf("task.rewound")];
  const proofs = events.flatMap((event) =>
    event.type === "proof.finished" && !event.data.handedBack && event.seq > forkedAt ? event : [],
  );
  const proved = proofs.findLast(({ seq, data }) =>
    which === "latest" ? seq > rewoundAt : data.commit === task.commit,
  );
  const pushes = new Set(events.map(({ type, data }) => type === "delivery.finished" && data.commit));
  const pushed = proved !== undefined && pushes.has(proved.data.commit);
  const summaries = proofs.flatMap(({ seq, data }) =>
    seq < (proved?.seq ?? 0) && pushes.has(data.commit) && data.agentSummary !== proved?.data.agentSummary
      ? data.agentSummary
      : [],
  );
  const hidden = events.findLast((event) => event.type === "files.hidden")?.data;
  const { handedBack: _, ...findings } = proved?.data ?? {
    ...{ commit: null, baseCommit: task.baseCommit, verdict: task.verdict, headline: "", handedBack: false },
    ...{ checks: [], flags: [], flagCount: 0, reproduces: null, setupRanAgain: false, repairRounds: 0 },
    ...{ files: [], agentSummary: task.summary },
  };
  return {
    ...findings,
    taskId: task.id,
    turn: proved?.turn ?? null,
    provedAt: proved?.at ?? null,
    branch: task.branch,
    pushed,
    movedTo:
      pushed || lastOf("branch.moved") > (proved?.seq ?? Number.POSITIVE_INFINITY) ? task.movedTo : null,
    earlierSummaries: [...new Set(summaries)].slice(0, LISTED),
    pullRequest: task.pullRequest,
    hiddenFiles: { paths: hidden?.files.map(({ path }) => path) ?? [], count: hidden?.count ?? 0 },
    hosts: hostsIn(events).slice(0, LISTED),
    refusedCalls: events
      .flatMap(({ type, data }) =>
        type === "tool.finished" && data.outcome === "denied"
          ? { tool: data.name, reason: data.text.slice(0, LISTED).toWellFormed() }
          : [],
      )
      .slice(0, LISTED),
    approvals: approvalsIn(events).slice(0, LISTED),
    usage: task.usage,
  };
}
