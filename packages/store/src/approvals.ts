import {
  type Approval,
  type ApprovalQuery,
  type ApprovalStatus,
  type Decision,
  type Page,
  SERVICE_ACTOR,
} from "@nightjar/protocol";
import type { Approval as ApprovalRow } from "../generated/client.ts";
import { type Database, databaseTime, readPage } from "./database.ts";
import { ConflictError, NotFoundError } from "./errors.ts";
import { type LogWriter, wake } from "./log/log-writer.ts";
import { approvePlan } from "./log/plan-mode.ts";
import { type TeamScope, within } from "./owners.ts";
import { addGrants, type Grants } from "./repos.ts";

const WITH_TASK = { task: { select: { title: true } } } as const;
const EXPIRED: Decision = { decision: "deny", scope: "once", expired: true, by: SERVICE_ACTOR };

export function toApproval(row: ApprovalRow & { task: { title: string } }): Approval {
  return {
    id: row.id,
    taskId: row.taskId,
    taskTitle: row.task.title,
    status: row.status as ApprovalStatus,
    createdAt: row.createdAt.toISOString(),
    deadline: row.deadline.toISOString(),
    decision: row.decision && JSON.parse(row.decision),
    ...JSON.parse(row.request),
  };
}

export class Approvals {
  readonly #db: Database;
  readonly #writer: LogWriter;

  constructor(db: Database, writer: LogWriter) {
    this.#db = db;
    this.#writer = writer;
  }

  list({ status, taskId, ...query }: ApprovalQuery, teams?: TeamScope): Promise<Page<Approval>> {
    return readPage(
      query,
      (page) =>
        this.#db.approval.findMany({
          ...page,
          where: { ...page.where, status, taskId, task: { teamId: within(teams) } },
          include: WITH_TASK,
        }),
      toApproval,
    );
  }

  async get(id: string): Promise<Approval> {
    const row = await this.#db.approval.findUnique({ where: { id }, include: WITH_TASK });
    if (!row) throw new NotFoundError("approval", id);
    return toApproval(row);
  }

  /** The first decision wins. In the same transaction, `repoGrants` join the repo's settings and a plan sets the mode. */
  async decide(id: string, decision: Decision, repoGrants?: Grants): Promise<Approval> {
    const { taskId, kind } = await this.get(id);
    await this.#writer.change(taskId, async (log) => {
      const { status } = await log.tx.approval.findUniqueOrThrow({ where: { id }, select: { status: true } });
      if (status !== "pending")
        throw new ConflictError(`This approval is no longer pending: it is ${status}.`);
      if (repoGrants) await addGrants(log.tx, log.repoId, repoGrants);
      if (kind === "plan" && decision.decision === "allow") approvePlan(log, id, decision);
      else log.append({ type: "approval.decided", data: { approvalId: id, ...decision } });
      if (log.progress.status === "waiting") wake(log);
    });
    return this.get(id);
  }

  async expireOverdue(): Promise<void> {
    const overdue = await this.#db.approval.findMany({
      where: { status: "pending", deadline: { lte: await databaseTime(this.#db) } },
      select: { id: true },
    });
    for (const { id } of overdue) {
      await this.decide(id, EXPIRED).catch((error: unknown) => {
        if (!(error instanceof ConflictError)) throw error;
      });
    }
  }
}
