import { hash } from "node:crypto";
import {
  type Actor,
  type Approval,
  INBOX_APPROVALS,
  type InboxEntry,
  type InboxGroup,
} from "@nightjar/protocol";
import type { Prisma } from "../../generated/client.ts";
import { toApproval } from "../approvals.ts";
import type { Database } from "../database.ts";
import { type TeamScope, within } from "../owners.ts";

type Group = Omit<InboxGroup, "entries"> & { entries: Omit<InboxEntry, "barred">[] };

const NAME = { select: { name: true } } as const;
const WITH_TASK = {
  task: { select: { title: true, createdBy: true, teamId: true, team: NAME, repoId: true, repo: NAME } },
} as const;

/** What two approvals must share to be one decision. */
function askedFor(approval: Approval): unknown {
  switch (approval.kind) {
    case "host":
      return approval.hosts
        .map(({ host, port, request, ...rest }) =>
          JSON.stringify([host, port, rest.private, request?.method, request?.path]),
        )
        .sort();
    case "tool": {
      const { tool, preview, rules, input } = approval;
      if (preview.kind !== "command") return [tool, rules, preview, input];
      return rules.length > 0 ? [tool, rules.toSorted()] : [tool, preview];
    }
    case "question":
      return approval.questions;
    case "plan":
    case "push":
      return approval.id;
  }
}

function pendingIn(teams: TeamScope): Prisma.ApprovalWhereInput {
  return { status: "pending", task: teams && { teamId: within(teams) } };
}

export class PendingApprovals {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  count(teams: TeamScope): Promise<number> {
    return this.#db.approval.count({ where: pendingIn(teams) });
  }

  /** The oldest approvals, and the group that has waited longest first. */
  async groups(teams: TeamScope): Promise<Group[]> {
    const rows = await this.#db.approval.findMany({
      where: pendingIn(teams),
      orderBy: [{ createdAt: "asc" }, { id: "asc" }],
      take: INBOX_APPROVALS,
      include: WITH_TASK,
    });
    const groups = new Map<string, Group>();
    for (const row of rows) {
      const { teamId, team, repoId, repo, createdBy } = row.task;
      const approval = toApproval(row);
      const key = hash("sha256", JSON.stringify([teamId, approval.kind, askedFor(approval)]));
      const group = groups.get(key) ?? { key, teamId, teamName: team.name, entries: [] };
      group.entries.push({ approval, repoId, repoName: repo.name, requestedBy: createdBy as Actor });
      groups.set(key, group);
    }
    return [...groups.values()];
  }
}
