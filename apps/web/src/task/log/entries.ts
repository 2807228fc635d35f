import type {
  ApprovalRequest,
  Decision,
  EventData,
  EventOf,
  RequestedHost,
  RuleSource,
  ToolCall,
} from "@nightjar/protocol";

export interface ApprovalView {
  id: string;
  request: ApprovalRequest;
  requestedAt: string;
  deadline: string;
  outcome: Decision | "pending" | "void";
}

export type HookView = EventData<"hook.started"> & { running: boolean; result?: EventData<"hook.finished"> };

export type SubagentView = EventData<"subagent.started"> & {
  agentId: string;
  entries: Entry[];
  /** Its call has no result, and can still get one. */
  isOpen: boolean;
};

export interface CallView {
  call: ToolCall;
  running: boolean;
  allowedBy?: string;
  /** The rule that let it run. */
  rule?: RuleSource;
  classified?: EventData<"classifier.decided">;
  result?: EventData<"tool.finished">;
  checkpoint?: EventData<"checkpoint.saved" | "worktree.saved">;
  approvals: ApprovalView[];
  hooks: HookView[];
  subagent?: SubagentView;
}

/** The events that are each shown as one line. */
export type NoteEvent = EventOf<
  | "terminal.opened"
  | "terminal.closed"
  | "notice"
  | "status.changed"
  | "task.forked"
  | "retry.requested"
  | "compaction.requested"
  | "context.added"
  | "context.compacted"
  | "checkpoint.saved"
  | "classifier.decided"
  | "files.hidden"
  | "environment.reused"
  | "service.started"
  | "push.tried"
  | "delivery.held"
  | "delivery.requested"
  | "attempt.passedOver"
  | "pullRequest.saved"
  | "branch.moved"
  | "update.requested"
  | "update.merged"
  | "base.updated"
  | "turn.finished"
  | "message.prepared"
  | "config.added"
  | "mcp.connected"
  | "mcp.failed"
>;

/** The kinds of `context.added` that are shown, and how. */
export const TOLD: Partial<Record<EventData<"context.added">["kind"], string>> = {
  loss: "Told the agent that its sandbox was started afresh",
  nudge: "Nudged the agent",
  merge: "Told the agent what was merged in",
  markers: "Sent the agent back to resolve conflict markers",
  mode: "Told the agent of its mode",
  hidden: "Told the agent what is out of its reach",
  withheld: "Sent the agent back, since its change may not be delivered",
  repair: "Sent the failures back to the agent",
  hook: "Passed a hook's words on to the agent",
};

export type EntryContent =
  | ({ kind: "message" } & EventData<"message.sent">)
  | { kind: "setup"; command: string; running: boolean; result?: EventData<"setup.finished"> }
  | ({ kind: "check"; running: boolean; result?: EventData<"check.finished"> } & EventData<"check.started">)
  | { kind: "proof"; commit: string; running: boolean; result?: EventData<"proof.finished">; parts: Entry[] }
  | { kind: "step"; number: number; reply: EventData<"model.replied">; calls: CallView[]; isSummary: boolean }
  | { kind: "approval"; approval: ApprovalView }
  | { kind: "hook"; hook: HookView }
  | { kind: "refusals"; refused: ReadonlyMap<string, EventData<"network.denied">> }
  | { kind: "modelFailures"; count: number; last: EventData<"model.failed"> }
  | { kind: "pushFailures"; count: number; last: EventData<"delivery.failed"> }
  | { kind: "rewind"; by: string; place: string; irreversible: string[] }
  | { kind: "options"; by: string; changes: string[] }
  | ({ kind: "delivery"; commit: string } & Pick<EventData<"delivery.finished">, "branch" | "files">)
  | { kind: "note"; event: NoteEvent };

/** One item of the timeline. It is replaced, never changed, so that only what differs is drawn again. */
export type Entry = EntryContent & {
  seq: number;
  at: string;
  rewound: boolean;
  /** Of the proof that it is a part of. */
  proofSeq?: number;
};
export type EntryOf<Kind extends Entry["kind"]> = Extract<Entry, { kind: Kind }>;

export function hostKey({ host, port }: { host: string; port: number }): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** A host, or one request to it. */
export function requestedInWords({ request, ...destination }: Omit<RequestedHost, "private">): string {
  return request ? `${request.method} ${hostKey(destination)}${request.path}` : hostKey(destination);
}
