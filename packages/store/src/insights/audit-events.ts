import { hash } from "node:crypto";
import {
  Actor,
  type ApprovalRequest,
  type AuditChange,
  clipped,
  type EventData,
  type EventOf,
  type RequestedHost,
  type TaskEvent,
} from "@nightjar/protocol";
import { v7 as newId } from "uuid";
import type { Transaction } from "../database.ts";
import { changesBetween } from "./changes.ts";
import type { Subject } from "./facts.ts";
import { insertEntry } from "./record.ts";

/** The log has the whole of a message or a command, for as long as its task is kept. */
const QUOTED_CHARS = 500;

const ACTIONS: Partial<Record<TaskEvent["type"], string>> = {
  "task.rewound": "rewindTask",
  "task.forked": "forkTask",
  "cancel.requested": "cancelTask",
  "retry.requested": "retryTask",
  "compaction.requested": "compactTask",
  "delivery.requested": "deliverTask",
  "update.requested": "updateFromBase",
  "attempt.passedOver": "passOverAttempt",
};

type Deed = TaskEvent & { data: { by: Actor } };

interface Described {
  action: string;
  changes: AuditChange[];
}

export function hasActor(event: TaskEvent): event is Deed {
  return "by" in event.data && Actor.safeParse(event.data.by).success;
}

/** For texts from the log, in which the repo's secrets are masked. */
function quoted(texts: Record<string, string | undefined>): AuditChange[] {
  return Object.entries(texts).flatMap(([field, text]) =>
    text ? { field, from: null, to: clipped(text, QUOTED_CHARS) } : [],
  );
}

function hostInWords({ host, port, request, private: isPrivate }: RequestedHost): string {
  const place = request ? `${request.method} ${host}:${port}${request.path}` : `${host}:${port}`;
  return isPrivate ? `(private) ${place}` : place;
}

function askedFor(request: ApprovalRequest): Record<string, string | undefined> {
  switch (request.kind) {
    case "tool": {
      const { tool, preview, input } = request;
      if (preview.kind === "command") return { tool, command: preview.command };
      return preview.kind === "diff" ? { tool, path: preview.path } : { tool, input };
    }
    case "host":
      return { hosts: request.hosts.map(hostInWords).join("\n"), neededBy: request.neededBy };
    case "plan":
      return { plan: request.plan };
    case "question":
      return { questions: request.questions.map(({ question }) => question).join("\n") };
    case "push":
      return { branch: request.branch, commit: request.commit };
  }
}

async function describeDecision(tx: Transaction, data: EventData<"approval.decided">): Promise<Described> {
  const { approvalId, decision, expired, scope, mode, note } = data;
  const approval = await tx.approval.findUniqueOrThrow({
    where: { id: approvalId },
    select: { request: true },
  });
  const request: ApprovalRequest = JSON.parse(approval.request);
  const saved = request.kind === "tool" && decision === "allow" && scope !== "once" ? request.rules : [];
  return {
    action: `${expired ? "expire" : decision}Approval`,
    changes: quoted({ ...askedFor(request), scope, rules: saved.join("\n"), mode, note }),
  };
}

async function describeUpdate(
  tx: Transaction,
  taskId: string,
  { seq, data: { by: _, ...options } }: EventOf<"task.updated">,
): Promise<Described | null> {
  const earlier = await tx.event.findFirstOrThrow({
    where: { taskId, seq: { lt: seq }, type: { in: ["task.created", "task.updated"] } },
    orderBy: { seq: "desc" },
  });
  const { by: __, baseBranch, ...before }: EventData<"task.updated"> = JSON.parse(earlier.data);
  const changes = changesBetween(
    options.baseBranch === undefined ? before : { ...before, baseBranch },
    options,
  );
  return changes.length > 0 ? { action: "updateTask", changes } : null;
}

async function describe(
  tx: Transaction,
  task: Subject,
  event: Deed,
  events: TaskEvent[],
): Promise<Described | null> {
  switch (event.type) {
    case "task.created": {
      if (task.kind === "rehearsal") return { action: "rehearseRepo", changes: [] };
      const { model, mode, settings } = event.data;
      const prompt = events.find((each) => each.type === "message.sent")?.data.text;
      const changes = [...quoted({ prompt }), ...changesBetween({}, { model, mode, settings })];
      return { action: "createTask", changes };
    }
    case "message.sent":
      // The prompt, which follows `task.created`, is part of that entry.
      return event.seq === 2 ? null : { action: "sendMessage", changes: quoted({ text: event.data.text }) };
    case "task.updated":
      return describeUpdate(tx, task.id, event);
    case "approval.decided":
      return describeDecision(tx, event.data);
    case "terminal.opened":
      return { action: "openTerminal", changes: [] };
    case "terminal.handedBack":
      return { action: "handBackTerminal", changes: [] };
    case "terminal.closed": {
      const { message: ending, paths } = event.data;
      return { action: "closeTerminal", changes: quoted({ ending, files: paths.join("\n") }) };
    }
    default: {
      const { by: _, irreversible: __, ...fields }: Record<string, unknown> = event.data;
      const action =
        ACTIONS[event.type] ?? event.type.replaceAll(/\.(\w)/g, (_dot, first) => first.toUpperCase());
      return { action, changes: changesBetween({}, fields) };
    }
  }
}

/** An entry's id follows from its event, so that none is written twice. */
export async function auditEvents(tx: Transaction, task: Subject, events: TaskEvent[]): Promise<void> {
  const { id, title, teamId, repoId } = task;
  for (const event of events.filter(hasActor)) {
    const described = await describe(tx, task, event, events);
    if (!described) continue;
    const at = new Date(event.at);
    const entryId = newId({ msecs: at.getTime(), seq: event.seq, random: hash("sha256", id, "buffer") });
    const target = { kind: "task", id, name: title };
    await insertEntry(tx, entryId, at, { ...described, actor: event.data.by, target, teamId, repoId });
  }
}
