import {
  EnablePluginRequest,
  Plugin,
  PluginName,
  PluginOffers,
  PreviewPluginsRequest,
  pageOf,
} from "@nightjar/protocol";
import { actorOf } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { ADMIN } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";
import { PluginSources } from "./plugin-sources.ts";

export function pluginRoutes(app: App, { store, settings }: Services): void {
  const sourcesFor = async (repoId: string, request: PreviewPluginsRequest): Promise<PluginSources> =>
    new PluginSources(await store.repos.remote(repoId), request, settings.localRepoFolders);

  app.get(
    "/repos/:id/plugins",
    {
      schema: {
        operationId: "listPlugins",
        summary: "List the plugins that are enabled for a repo",
        params: ById,
        response: { 200: pageOf(Plugin) },
      },
    },
    async ({ params }) => ({
      items: await store.plugins.list((await store.repos.get(params.id)).id),
      next: null,
    }),
  );

  app.post(
    "/repos/:id/plugin-offers",
    {
      config: ADMIN,
      schema: {
        operationId: "previewPlugins",
        summary: "List the plugins in the repo, or at a git URL. Saves nothing",
        params: ById,
        body: PreviewPluginsRequest,
        response: { 200: PluginOffers },
      },
    },
    async ({ params, body }) => (await sourcesFor(params.id, body)).offers(),
  );

  app.post(
    "/repos/:id/plugins",
    {
      config: ADMIN,
      schema: {
        operationId: "enablePlugin",
        summary: "Enable a plugin, pinned to its present commit, in the place of any with its name",
        params: ById,
        headers: IdempotencyHeaders,
        body: EnablePluginRequest,
        response: { 201: Plugin },
      },
    },
    ({ params, body, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: async () => (await sourcesFor(params.id, body)).fetch(body.name),
        make: ({ plugins }, fetched) => plugins.enable(params.id, { ...fetched, enabledBy: actorOf(caller) }),
      }),
  );

  app.delete(
    "/repos/:id/plugins/:name",
    {
      config: ADMIN,
      schema: {
        operationId: "disablePlugin",
        summary: "Disable a plugin",
        params: ById.extend({ name: PluginName }),
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.plugins.disable(params.id, params.name);
      return reply.code(204).send();
    },
  );
}
