import {
  type Approval,
  DecideManyRequest,
  DecisionResult,
  Inbox,
  InboxCount,
  pageOf,
} from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { type Caller, isAdmin, teamsOf } from "../../../auth/caller.ts";
import { decideOne } from "../../../decisions.ts";
import { barredTasks } from "../../../other-approver.ts";
import { APPROVE } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";

/** Undefined is all teams. */
function teamsToDecideFor(caller: Caller): string[] | undefined {
  return isAdmin(caller)
    ? undefined
    : caller.me.teams.flatMap(({ id, role }) => (role === "member" ? id : []));
}

/** Only tells the caller beforehand. `acceptDecision` is what refuses. */
function whyBarred(approval: Approval, teamId: string, caller: Caller, askedFor: Set<string>): string | null {
  if (teamsToDecideFor(caller)?.includes(teamId) === false) return "A member of the team decides this.";
  if (approval.kind === "host" && approval.hosts.some((host) => host.private) && !isAdmin(caller))
    return "Only an admin may allow a host with a private address.";
  if (approval.kind !== "question" && askedFor.has(approval.taskId))
    return "You asked for this task, and its repo needs someone else to allow this.";
  return null;
}

async function readInbox(store: Store, caller: Caller): Promise<Inbox> {
  const teams = teamsOf(caller);
  const [groups, pending] = await Promise.all([store.inbox.groups(teams), store.inbox.count(teams)]);
  const taskIds = groups.flatMap(({ entries }) => entries.map(({ approval }) => approval.taskId));
  const askedFor = await barredTasks(store, caller, taskIds);
  const items = groups.map((group) => ({
    ...group,
    entries: group.entries.map((entry) => ({
      ...entry,
      barred: whyBarred(entry.approval, group.teamId, caller, askedFor),
    })),
  }));
  return { items, next: null, pending };
}

export function inboxRoutes(app: App, { store }: Services): void {
  app.get(
    "/inbox",
    {
      schema: {
        operationId: "getInbox",
        summary:
          "List the pending approvals of the caller's teams, with those that ask the same in one group",
        response: { 200: Inbox },
      },
    },
    ({ caller }) => readInbox(store, caller),
  );

  app.get(
    "/inbox/count",
    {
      schema: {
        operationId: "countInbox",
        summary: "Count the pending approvals of the teams in which the caller may decide",
        response: { 200: InboxCount },
      },
    },
    async ({ caller }) => ({ pending: await store.inbox.count(teamsToDecideFor(caller)) }),
  );

  app.post(
    "/inbox/decisions",
    {
      config: { ...APPROVE, checksEachItself: true },
      schema: {
        operationId: "decideMany",
        summary: "Give several approvals one decision. Each has its own result, and the first decision wins",
        body: DecideManyRequest,
        response: { 200: pageOf(DecisionResult) },
      },
    },
    async ({ body: { approvalIds, ...request }, caller }) => {
      const items: DecisionResult[] = [];
      for (const approvalId of new Set(approvalIds))
        items.push({ approvalId, ...(await decideOne(store, approvalId, request, caller)) });
      return { items, next: null };
    },
  );
}
