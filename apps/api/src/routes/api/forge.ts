import { ForgeError, isAppKey, openForge } from "@nightjar/forges";
import { ForgeAccess, RepoForge, UpdateForgeRequest } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { ADMIN } from "../../plugins/app/guard.ts";
import { publicOrigin } from "../../public-origin.ts";
import type { App, Services } from "../../services.ts";
import { ById } from "./schemas.ts";

export function forgeRoutes(app: App, { store, settings, stopping }: Services): void {
  const ofRepo = { params: ById, response: { 200: RepoForge } };

  function describe(repoId: string): Promise<RepoForge> {
    return store.forges.describe(
      repoId,
      new URL(`/api/v1/repos/${repoId}/webhook`, publicOrigin(app, settings)).href,
    );
  }

  async function testAccess(repoId: string): Promise<ForgeAccess> {
    try {
      const connection = await store.forges.connection(repoId);
      if (!connection) return { ok: false, message: "The repo has no forge." };
      return await (await openForge({ ...connection.options, signal: stopping })).testAccess();
    } catch (error) {
      if (error instanceof ForgeError) return { ok: false, message: error.message };
      throw error;
    }
  }

  app.get(
    "/repos/:id/forge",
    {
      config: ADMIN,
      schema: { operationId: "getForge", summary: "Read a repo's forge settings and webhook", ...ofRepo },
    },
    ({ params }) => describe(params.id),
  );

  app.patch(
    "/repos/:id/forge",
    {
      config: ADMIN,
      schema: {
        operationId: "updateForge",
        summary: "Change a repo's forge settings",
        ...ofRepo,
        body: UpdateForgeRequest,
      },
    },
    async ({ params, body }) => {
      if (body.auth?.type === "githubApp" && !isAppKey(body.auth.privateKey))
        throw new InvalidFieldError("auth.privateKey", "must be the text of the App's .pem file");
      await store.forges.update(params.id, body);
      return describe(params.id);
    },
  );

  app.post(
    "/repos/:id/forge/access",
    {
      config: ADMIN,
      schema: {
        operationId: "testForgeAccess",
        summary: "Try a repo's forge settings",
        params: ById,
        response: { 200: ForgeAccess },
      },
    },
    ({ params }) => testAccess(params.id),
  );

  app.post(
    "/repos/:id/forge/webhook-secret",
    {
      config: ADMIN,
      schema: { operationId: "replaceWebhookSecret", summary: "Make a new webhook secret", ...ofRepo },
    },
    async ({ params }) => {
      await store.forges.replaceWebhookSecret(params.id);
      return describe(params.id);
    },
  );
}
