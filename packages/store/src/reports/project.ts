import { hash } from "node:crypto";
import {
  clipped,
  EDITED_CODE,
  type EventOf,
  type TaskEvent,
  type TaskProgress,
  UNSTARTED_CODES,
  VERDICT_WORDS,
} from "@nightjar/protocol";
import type { LockedLog } from "../log/locked-log.ts";
import { type Announcement, announce } from "./announce.ts";
import { restOf } from "./rest.ts";
import { askedBy, askSentence } from "./wording.ts";

const SUMMARY_CHARS = 600;
/** Waits that are a person's own doing, that are for a turn in a batch, or that have an announcement of their own. */
const UNANNOUNCED_WAITS = ["approval", "rewound", "budget", ...UNSTARTED_CODES, EDITED_CODE];

interface Subject {
  kind: string;
  title: string;
  teamId: string;
  batchId: string | null;
  createdById: string | null;
  repo: { name: string; needsOtherApprover: boolean };
}

type Told = Omit<Announcement, "key" | "teamId" | "userId"> & Partial<Pick<Announcement, "userId">>;

function isNews({ type, data }: TaskEvent): boolean {
  if (type === "approval.requested") return true;
  if (type === "rehearsal.finished") return data.problems.length > 0;
  if (type !== "status.changed") return false;
  if (data.status !== "waiting") return data.status === "finished" || data.status === "failed";
  return !data.resumeAt && !UNANNOUNCED_WAITS.includes(data.reason?.code ?? "");
}

function approvalNews({ data: { approvalId, request } }: EventOf<"approval.requested">, task: Subject): Told {
  const needsAdmin = request.kind === "host" && request.hosts.some((host) => host.private);
  return {
    kind: "approval",
    title: `Approval needed: ${task.title}`,
    text: askSentence(request),
    path: "/inbox",
    topic: hash("sha256", `${task.teamId} ${askedBy(request)}`),
    condition: { approvalId },
    // Whoever started the task may be unable to decide it.
    ...((needsAdmin || task.repo.needsOtherApprover) && { userId: null }),
  };
}

function endingWords({ status, verdict, held, reason, summary }: TaskProgress): [word: string, text: string] {
  if (status !== "finished") return [status === "failed" ? "Failed" : "Stopped", reason?.message ?? ""];
  const word = verdict && verdict !== "noChange" ? VERDICT_WORDS[verdict] : "Answered";
  return [held ? `${word}, not pushed` : word, `The agent says: ${clipped(summary ?? "", SUMMARY_CHARS)}`];
}

function newsOf(event: TaskEvent, task: Subject, { taskId, repoId, progress }: LockedLog): Told | null {
  if (event.type === "approval.requested") return approvalNews(event, task);
  const path = `/tasks/${taskId}`;
  const condition = { taskId, taskStatus: progress.status, taskSeq: event.seq };
  if (task.kind === "rehearsal") {
    const text =
      event.type === "rehearsal.finished" ? event.data.problems.join("\n") : progress.reason?.message;
    const title = `The rehearsal of ${task.repo.name} found a problem`;
    return text ? { kind: "rehearsal", title, text, path, topic: `rehearsal:${repoId}` } : null;
  }
  // Its batch's report speaks for it, but not for a follow-up.
  if (task.batchId && event.turn === 1) return null;
  const [word, text] = endingWords(progress);
  return { kind: "ending", title: `${word}: ${task.title}`, text, path, topic: `task:${taskId}`, condition };
}

export async function projectNotifications(log: LockedLog): Promise<void> {
  const events = log.appended.filter(isNews);
  if (events.length === 0) return;
  const { tx, taskId } = log;
  const task = await tx.task.findUniqueOrThrow({
    where: { id: taskId },
    select: {
      ...{ kind: true, title: true, teamId: true, batchId: true, createdById: true },
      repo: { select: { name: true, needsOtherApprover: true } },
    },
  });
  // A batch tells its maker of its rehearsals' problems, but an approval may be for others to decide.
  const isBatchRehearsal =
    task.kind === "rehearsal" && (await tx.batch.count({ where: { rehearsalIds: { has: taskId } } })) > 0;
  for (const event of events) {
    if (isBatchRehearsal && event.type !== "approval.requested") continue;
    const news = newsOf(event, task, log);
    if (!news || (news.kind === "ending" && (await restOf(tx, taskId))?.seq !== event.seq)) continue;
    const key = `${taskId}:${event.seq}`;
    await announce(tx, { key, teamId: task.teamId, userId: task.createdById, ...news });
  }
}
