import { Id, McpCredential, pageOf, SaveMcpCredentialRequest } from "@nightjar/protocol";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

export function mcpCredentialRoutes(app: App, { store }: Services): void {
  app.get(
    "/repos/:id/mcp-credentials",
    {
      schema: {
        operationId: "listMcpCredentials",
        summary: "List the credentials for a repo's MCP servers, without their values",
        params: ById,
        response: { 200: pageOf(McpCredential) },
      },
    },
    async ({ params }) => ({
      items: await store.mcpCredentials.list((await store.repos.get(params.id)).id),
      next: null,
    }),
  );

  app.post(
    "/repos/:id/mcp-credentials",
    {
      config: ADMIN,
      schema: {
        operationId: "saveMcpCredential",
        summary: "Save a credential, in the place of any for its origin and header. Repeating it is harmless",
        params: ById,
        body: SaveMcpCredentialRequest,
        response: { 201: McpCredential },
      },
    },
    async ({ params, body }, reply) => reply.code(201).send(await store.mcpCredentials.save(params.id, body)),
  );

  app.delete(
    "/repos/:id/mcp-credentials/:credentialId",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteMcpCredential",
        summary: "Delete a credential",
        params: ById.extend({ credentialId: Id }),
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.mcpCredentials.remove(params.id, params.credentialId);
      return reply.code(204).send();
    },
  );
}
