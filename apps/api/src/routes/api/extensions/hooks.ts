import { AdminHook, CreateHookRequest, pageOf, UpdateHookRequest } from "@nightjar/protocol";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

export function hookRoutes(app: App, { store }: Services): void {
  app.get(
    "/hooks",
    {
      config: ADMIN,
      schema: {
        operationId: "listHooks",
        summary: "List the hooks that no repo can switch off, oldest first",
        response: { 200: pageOf(AdminHook) },
      },
    },
    async () => ({ items: await store.hooks.list(), next: null }),
  );

  app.post(
    "/hooks",
    {
      config: ADMIN,
      schema: {
        operationId: "createHook",
        summary: "Add a hook for every repo, or for one. Running tasks follow within seconds",
        headers: IdempotencyHeaders,
        body: CreateHookRequest,
        response: { 201: AdminHook },
      },
    },
    ({ body }, reply) => createOnce(store, reply, { status: 201, make: ({ hooks }) => hooks.create(body) }),
  );

  app.patch(
    "/hooks/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "updateHook",
        summary: "Change a hook",
        params: ById,
        body: UpdateHookRequest,
        response: { 200: AdminHook },
      },
    },
    ({ params, body }) => store.hooks.update(params.id, body),
  );

  app.delete(
    "/hooks/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteHook",
        summary: "Delete a hook",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.hooks.remove(params.id);
      return reply.code(204).send();
    },
  );
}
