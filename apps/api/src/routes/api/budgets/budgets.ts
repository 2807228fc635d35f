import { Budget, CreateBudgetRequest, pageOf, UpdateBudgetRequest } from "@nightjar/protocol";
import { teamsOf } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent, problemOf } from "../schemas.ts";

export function budgetRoutes(app: App, { store }: Services): void {
  app.get(
    "/budgets",
    {
      schema: {
        operationId: "listBudgets",
        summary:
          "List the caller's own budgets and their teams', with what is spent. An admin gets everyone's",
        response: { 200: pageOf(Budget) },
      },
    },
    async ({ caller }) => ({ items: await store.budgets.list(teamsOf(caller), caller.me.id), next: null }),
  );

  app.post(
    "/budgets",
    {
      config: ADMIN,
      schema: {
        operationId: "createBudget",
        summary: "Give a team or a person a daily or monthly budget",
        headers: IdempotencyHeaders,
        body: CreateBudgetRequest,
        response: { 201: Budget, 409: problemOf("They have one for that period already.") },
      },
    },
    ({ body }, reply) =>
      createOnce(store, reply, { status: 201, make: ({ budgets }) => budgets.create(body) }),
  );

  app.patch(
    "/budgets/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "updateBudget",
        summary: "Change a budget. Tasks that it no longer stops go on by themselves",
        params: ById,
        body: UpdateBudgetRequest,
        response: { 200: Budget },
      },
    },
    ({ params, body }) => store.budgets.update(params.id, body),
  );

  app.delete(
    "/budgets/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteBudget",
        summary: "Remove a budget",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.budgets.remove(params.id);
      return reply.code(204).send();
    },
  );
}
