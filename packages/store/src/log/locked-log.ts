import type { ApprovalStatus, Decision, NewEvent, TaskEvent, TaskProgress } from "@nightjar/protocol";
import type { Task as TaskRow } from "../../generated/client.ts";
import { keepHeld } from "../batches/hold.ts";
import type { Transaction } from "../database.ts";
import { NotFoundError } from "../errors.ts";
import { LOG_CHANNEL, type LogNotice } from "../feed/notices.ts";
import { isInput } from "./inputs.ts";
import { numberEvent } from "./numbering.ts";
import { PROJECTIONS } from "./projections.ts";
import { toEventRow } from "./read.ts";

type LeaseColumns = Pick<TaskRow, "leaseGeneration" | "leaseExpiresAt" | "lastAppendId" | "lostLeases">;
type LockedRow = LeaseColumns & { repoId: string; progress: TaskProgress; lastInputSeq: number; now: Date };

function statusAfter({ decision, expired }: Decision): ApprovalStatus {
  if (expired) return "expired";
  return decision === "allow" ? "allowed" : "denied";
}

/** A task's log while its row is locked, which is what keeps `seq` gapless. Only `LogTail` appends otherwise. */
export class LockedLog {
  readonly tx: Transaction;
  readonly taskId: string;
  readonly repoId: string;
  readonly now: Date;
  readonly lease: LeaseColumns;
  readonly appended: TaskEvent[] = [];
  progress: TaskProgress;
  lastInputSeq: number;
  /** Set by the task's batch as it queues the task. */
  isLetGo = false;

  private constructor(tx: Transaction, taskId: string, row: LockedRow) {
    const { repoId, progress, lastInputSeq, now, ...lease } = row;
    this.tx = tx;
    this.taskId = taskId;
    this.repoId = repoId;
    this.now = now;
    this.lease = lease;
    this.progress = progress;
    this.lastInputSeq = lastInputSeq;
  }

  /** Locks the row, lets `change` append, and writes the events and all that derives from them. */
  static async change(
    tx: Transaction,
    taskId: string,
    change: (log: LockedLog) => void | Promise<void>,
  ): Promise<LockedLog> {
    const [row] = await tx.$queryRaw<LockedRow[]>`
      SELECT "repoId", progress, "lastInputSeq", "leaseGeneration", "leaseExpiresAt", "lastAppendId", "lostLeases",
             clock_timestamp() AS now
      FROM tasks WHERE id = ${taskId} FOR NO KEY UPDATE`;
    if (!row) throw new NotFoundError("task", taskId);
    const log = new LockedLog(tx, taskId, row);
    await change(log);
    await keepHeld(log, row.progress.status);
    if (log.appended.length > 0) await log.#write();
    return log;
  }

  get statusChanged(): boolean {
    return this.appended.some(({ type }) => type === "status.changed");
  }

  append(...events: NewEvent[]): void {
    for (const each of events) {
      const { event, progress } = numberEvent(this.progress, each, this.now);
      this.progress = progress;
      if (isInput(event.type)) this.lastInputSeq = event.seq;
      this.appended.push(event);
    }
  }

  async voidApprovals(): Promise<void> {
    const pending = await this.tx.approval.findMany({
      where: { taskId: this.taskId, status: "pending" },
      select: { id: true },
    });
    for (const { id } of pending) this.append({ type: "approval.voided", data: { approvalId: id } });
  }

  async #write(): Promise<void> {
    const { tx, taskId, progress, lease } = this;
    await tx.event.createMany({ data: this.appended.map((event) => toEventRow(taskId, event)) });
    for (const event of this.appended) await this.#mirrorApproval(event);
    const notice: LogNotice = {
      taskId,
      lastSeq: progress.lastSeq,
      lastInputSeq: this.lastInputSeq,
      leaseGeneration: lease.leaseGeneration,
      statusChanged: this.statusChanged,
    };
    await tx.$executeRaw`
      WITH updated AS (
        UPDATE tasks SET
          progress = ${JSON.stringify(progress)}::jsonb, status = ${progress.status},
          "resumeAt" = ${progress.resumeAt}::timestamptz, "updatedAt" = ${progress.updatedAt}::timestamptz,
          "lastInputSeq" = ${this.lastInputSeq}, "leaseGeneration" = ${lease.leaseGeneration},
          "leaseExpiresAt" = ${lease.leaseExpiresAt}::timestamptz, "lastAppendId" = ${lease.lastAppendId},
          "lostLeases" = ${lease.lostLeases}
        WHERE id = ${taskId}
      )
      SELECT pg_notify(${LOG_CHANNEL}, ${JSON.stringify(notice)})`;
    for (const project of PROJECTIONS) await project(this);
  }

  async #mirrorApproval({ type, data }: TaskEvent): Promise<void> {
    const { approval } = this.tx;
    if (type === "approval.requested") {
      const { approvalId: id, deadline } = data;
      const request = JSON.stringify(data.request);
      await approval.create({
        data: { id, taskId: this.taskId, status: "pending", request, createdAt: this.now, deadline },
      });
    } else if (type === "approval.decided") {
      const { approvalId: id, ...decision } = data;
      await approval.update({
        where: { id },
        data: { status: statusAfter(decision), decision: JSON.stringify(decision) },
      });
    } else if (type === "approval.voided") {
      await approval.update({ where: { id: data.approvalId }, data: { status: "void" } });
    }
  }
}
