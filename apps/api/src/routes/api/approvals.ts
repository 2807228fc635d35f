import { Approval, ApprovalQuery, DecisionRequest, pageOf } from "@nightjar/protocol";
import { teamsOf } from "../../auth/caller.ts";
import { acceptDecision } from "../../decisions.ts";
import { APPROVE } from "../../plugins/app/guard.ts";
import { ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";
import { ById, problemOf } from "./schemas.ts";

export function approvalRoutes(app: App, { store }: Services): void {
  app.get(
    "/approvals",
    {
      schema: {
        operationId: "listApprovals",
        summary: "List approvals, newest first",
        querystring: ApprovalQuery,
        response: { 200: pageOf(Approval) },
      },
    },
    ({ query, caller }) => store.approvals.list(query, teamsOf(caller)),
  );

  app.get(
    "/approvals/:id",
    {
      schema: {
        operationId: "getApproval",
        summary: "Read an approval",
        params: ById,
        response: { 200: Approval },
      },
    },
    ({ params }) => store.approvals.get(params.id),
  );

  app.post(
    "/approvals/:id/decision",
    {
      config: APPROVE,
      schema: {
        operationId: "decideApproval",
        summary: "Decide an approval. The first decision wins",
        params: ById,
        body: DecisionRequest,
        response: {
          200: Approval,
          404: problemOf("There is no such approval."),
          409: problemOf("It is no longer pending."),
        },
      },
    },
    async ({ params, body, caller }) => {
      const approval = await store.approvals.get(params.id);
      // Said before any fault in the body, which no longer matters. The store settles a race.
      if (approval.status !== "pending")
        throw new ProblemError(409, `This approval is already ${approval.status}.`);
      const { decision, repoGrants } = await acceptDecision(store, approval, body, caller);
      return store.approvals.decide(approval.id, decision, repoGrants);
    },
  );
}
