import { CreateSecretRequest, pageOf, Secret, SecretName } from "@nightjar/protocol";
import { newSecret } from "../../new-secret.ts";
import { ADMIN } from "../../plugins/app/guard.ts";
import type { App, Services } from "../../services.ts";
import { ById, NoContent } from "./schemas.ts";

export function secretRoutes(app: App, { store }: Services): void {
  app.get(
    "/repos/:id/secrets",
    {
      schema: {
        operationId: "listSecrets",
        summary: "List a repo's secrets by name, without their values",
        params: ById,
        response: { 200: pageOf(Secret) },
      },
    },
    async ({ params }) => ({
      items: await store.repoSecrets.list((await store.repos.get(params.id)).id),
      next: null,
    }),
  );

  app.post(
    "/repos/:id/secrets",
    {
      config: ADMIN,
      schema: {
        operationId: "saveSecret",
        summary: "Save a secret, in the place of any with its name. Repeating it is harmless",
        params: ById,
        body: CreateSecretRequest,
        response: { 201: Secret },
      },
    },
    async ({ params, body }, reply) =>
      reply.code(201).send(await store.repoSecrets.save(params.id, newSecret(body))),
  );

  app.delete(
    "/repos/:id/secrets/:name",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteSecret",
        summary: "Delete a secret",
        params: ById.extend({ name: SecretName }),
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.repoSecrets.remove(params.id, params.name);
      return reply.code(204).send();
    },
  );
}
