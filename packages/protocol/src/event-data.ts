import { z } from "zod";
import { AGENT_CONFIG_EVENTS } from "./agent-config/events.ts";
import { ApprovalRequest, Decision } from "./approvals.ts";
import { Attachment, StartingPatch } from "./attachments/index.ts";
import { Checkpoint, FileChange } from "./checkpoints.ts";
import {
  ModelFailureKind,
  ReplyBlock,
  ResultImage,
  StopReason,
  ToolDefinition,
  Usage,
} from "./conversation.ts";
import { EXTENSION_EVENTS } from "./extensions/events.ts";
import { Findings, Subject } from "./findings.ts";
import { FORGE_EVENTS } from "./forge.ts";
import { HOOK_ANSWER_EVENTS } from "./hook-answers.ts";
import { Actor, BlobId, GitObjectId, Id, Seq, Time } from "./primitives.ts";
import { TestCounts } from "./repo-environment.ts";
import { GuardedRequest, RequestedHost } from "./requested-hosts.ts";
import { REVIEW_EVENTS } from "./review.ts";
import { RuleSource, StoredSettings } from "./settings.ts";
import { SUBAGENT_EVENTS } from "./subagents.ts";
import { Hold, Reason, TaskOptions, TaskStatus, Verdict } from "./tasks.ts";
import { TERMINAL_EVENTS } from "./terminal/index.ts";
import { ToolDetails, ToolOutcome } from "./tool-details.ts";

const NetworkDecision = z.object({
  host: z.string(),
  port: z.int(),
  reason: z.string(),
  rule: RuleSource.optional(),
  request: GuardedRequest.optional(),
});

const CommandOutcome = z.object({
  exitCode: z.int().nullable(),
  timedOut: z.boolean(),
  output: z.string(),
  durationMs: z.number(),
});

/** A rehearsal's checks have no `on` or `attempt`. */
const CheckStart = z.object({ command: z.string(), on: Subject.optional(), attempt: z.int().optional() });

/** The `data` of each type of event. These are stored for good: add fields as optional, and change none. */
export const EVENT_DATA = {
  "task.created": TaskOptions.extend({
    baseBranch: z.string().nullable(),
    by: Actor,
    patch: StartingPatch.optional(),
  }),
  /** `baseBranch` is there only when it was named. */
  "task.updated": TaskOptions.extend({ baseBranch: z.string().nullable().optional(), by: Actor }),
  /** The events after `toSeq` and before this one no longer count, other than those of `survivesRewind`. */
  "task.rewound": z.object({ toSeq: Seq, irreversible: z.array(z.string()), by: Actor }),
  /** Follows the events that a fork copied from its source. */
  "task.forked": z.object({ taskId: Id, toSeq: Seq, by: Actor }),
  /** `writtenBy` is on the prompt of a schedule's task: everyone who has changed that schedule's tasks. */
  "message.sent": z.object({
    text: z.string(),
    by: Actor,
    writtenBy: z.array(Actor).optional(),
    attachments: z.array(Attachment).optional(),
  }),
  "cancel.requested": z.object({ by: Actor }),
  "retry.requested": z.object({ by: Actor }),
  "compaction.requested": z.object({ by: Actor }),
  "status.changed": z.object({ status: TaskStatus, reason: Reason.nullable(), resumeAt: Time.optional() }),
  notice: z.object({ level: z.enum(["info", "warning"]), message: z.string() }),

  /**
   * The commits are null for a repo that has none. Policy files are read from `settingsCommit`. A second one follows
   * when a starting patch conflicts with the branch's tip.
   */
  "base.pinned": z.object({
    baseBranch: z.string(),
    baseCommit: GitObjectId.nullable(),
    settingsCommit: GitObjectId.nullable(),
    /** What those files say. */
    fileSettings: z.array(StoredSettings).optional(),
  }),
  /** The base's files that a Read deny keeps out of the sandbox. `files` may be only the first of `count`. */
  "files.hidden": z.object({
    files: z.array(z.object({ path: z.string(), rule: RuleSource })),
    count: z.int(),
  }),
  "sandbox.started": z.object({ driver: z.string(), diskId: z.string(), freshDisk: z.boolean() }),
  "setup.started": z.object({ command: z.string() }),
  "setup.finished": CommandOutcome,
  /** The sandbox's disk starts from what an earlier run of setup, at `commit`, left. */
  "environment.reused": z.object({ commit: GitObjectId.nullable(), builtAt: Time }),
  /** `output` is what it had printed by then. */
  "service.started": z.object({
    name: z.string(),
    ready: z.boolean(),
    output: z.string(),
    durationMs: z.number(),
  }),
  "check.started": CheckStart,
  "check.finished": CheckStart.extend(CommandOutcome.shape).extend({
    tests: TestCounts.optional(),
    /** In a proof: the whole run with every test, by which a resumed proof knows what it has run. */
    record: z.object({ key: z.string(), blobId: BlobId }).optional(),
  }),
  /** `commit` is made from this checkpoint tree with this date, so that making it again gives the same one. */
  "proof.started": z.object({ commit: GitObjectId, tree: GitObjectId, dateSeconds: z.int() }),
  /** When `handedBack`, the failures go to the agent and the commit is dropped. */
  "proof.finished": Findings.extend({
    handedBack: z.boolean(),
    files: z.array(FileChange),
    agentSummary: z.string(),
  }),
  /** Nothing is pushed by it. */
  "push.tried": z.object({ ok: z.boolean(), message: z.string() }),
  /** `hosts` were refused, and each `entry` would allow one. `problems` is empty exactly when all went well. */
  "rehearsal.finished": z.object({
    problems: z.array(z.string()),
    /** The repo's, as it was rehearsed. */
    environmentHash: z.string(),
    hosts: z.array(RequestedHost.extend({ entry: z.string() })),
  }),
  /** The first is the baseline, taken after setup. `files` and the patch compare it with the one before. */
  "checkpoint.saved": Checkpoint.extend({
    cause: z.enum(["baseline", "tool", "turn", "merge"]),
    /** On the merge of the task's starting patch, which is logged together with the baseline. */
    isPatch: z.boolean().optional(),
    callId: z.string().optional(),
    packBlobId: BlobId.nullable(),
    patchBlobId: BlobId.nullable(),
    files: z.array(FileChange),
  }),
  "network.allowed": NetworkDecision,
  "network.denied": NetworkDecision,
  /** Bytes carried since the last such event. */
  "network.traffic": z.object({
    hosts: z.array(z.object({ host: z.string(), port: z.int(), sentBytes: z.int(), receivedBytes: z.int() })),
  }),

  /** Freezes the system prompt and the tool list. */
  "agent.started": z.object({ system: z.string(), tools: z.array(ToolDefinition) }),
  /** Text that the service itself gives the model. A `restart` is a new sandbox with nothing known to be lost. */
  "context.added": z.object({
    kind: z.enum([
      "briefing",
      "loss",
      "restart",
      "nudge",
      "merge",
      "markers",
      "mode",
      "hidden",
      "withheld",
      "repair",
      "hook",
    ]),
    text: z.string(),
  }),
  /** The summary stands for the steps up to `throughSeq`. People's messages are kept as they were. */
  "context.compacted": z.object({
    summary: z.string(),
    throughSeq: Seq,
    tokensBefore: z.int(),
    tokensAfter: z.int(),
    /** The one that wrote the summary. */
    model: z.string().optional(),
    usage: Usage,
  }),
  /** `readSeq` is the last event that the request held: a later message is still unread. */
  "model.replied": z.object({
    model: z.string(),
    readSeq: Seq,
    blocks: z.array(ReplyBlock),
    stopReason: StopReason,
    usage: Usage,
    durationMs: z.number(),
  }),
  "model.failed": z.object({
    model: z.string(),
    kind: ModelFailureKind,
    message: z.string(),
    usage: Usage,
    /** Null when no further attempt follows. */
    retryAt: Time.nullable(),
  }),
  /** In `auto`, on a call or on the `hosts` that it needs. `ask` hands over to a person. */
  "classifier.decided": z.object({
    callId: z.string().nullable(),
    hosts: z.array(RequestedHost).optional(),
    decision: z.enum(["allow", "deny", "ask"]),
    reason: z.string(),
    model: z.string(),
    usage: Usage,
  }),
  "tool.started": z.object({
    callId: z.string(),
    name: z.string(),
    input: z.string(),
    allowedBy: z.string(),
    rule: RuleSource.optional(),
  }),
  /** A call that was refused, or whose input was invalid, finishes without having started. */
  "tool.finished": z.object({
    callId: z.string(),
    name: z.string(),
    outcome: ToolOutcome,
    text: z.string(),
    image: ResultImage.optional(),
    details: ToolDetails.optional(),
    /** The rule that refused it. */
    rule: RuleSource.optional(),
    durationMs: z.number(),
  }),
  "approval.requested": z.object({ approvalId: Id, request: ApprovalRequest, deadline: Time }),
  "approval.decided": Decision.extend({ approvalId: Id }),
  "approval.voided": z.object({ approvalId: Id }),

  /**
   * People's commits up to `commit` were taken in. They turn the checkpoint tree `from` into `to`, which then counts
   * as delivered. The next checkpoint, whose cause is `merge`, holds them.
   */
  "branch.merged": z.object({
    commit: GitObjectId,
    from: GitObjectId,
    to: GitObjectId,
    /** What `to` stands on, when people merged less of the base than an undelivered update has. */
    footing: z.object({ baseCommit: GitObjectId, baselineTree: GitObjectId }).optional(),
  }),
  "delivery.started": z.object({ branch: z.string() }),
  /** `detail` holds git's own words. `retryAt` is null when it waits for a person. */
  "delivery.failed": z.object({
    message: z.string(),
    detail: z.string().optional(),
    retryAt: Time.nullable(),
  }),
  /** `commit` is null when there was nothing to push. `tree` names the checkpoint that was delivered. */
  "delivery.finished": z.object({
    branch: z.string(),
    commit: GitObjectId.nullable(),
    tree: GitObjectId,
    files: z.array(FileChange),
    /** Paths whose changes stayed behind, since a Read deny has come to cover them. */
    leftOut: z.array(z.string()).optional(),
  }),
  /** The turn ends with its commit proved and not pushed. */
  "delivery.held": z.object({ commit: GitObjectId, hold: Hold }),
  /** A person wants the held work pushed. An attempt is not held again. */
  "delivery.requested": z.object({ by: Actor }),
  /** Another attempt was chosen. Each of the others gets this, so that the choice outlasts that one's deletion. */
  "attempt.passedOver": z.object({ by: Actor }),
  "turn.finished": z.object({ summary: z.string(), verdict: Verdict }),
  ...SUBAGENT_EVENTS,
  ...HOOK_ANSWER_EVENTS,
  ...REVIEW_EVENTS,
  ...FORGE_EVENTS,
  ...EXTENSION_EVENTS,
  ...AGENT_CONFIG_EVENTS,
  ...TERMINAL_EVENTS,
} as const;
