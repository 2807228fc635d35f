import { describeModel, probeModel } from "@nightjar/models";
import {
  CreateModelRequest,
  type ModelConnection,
  PageQuery,
  pageOf,
  SavedModel,
  UpdateModelRequest,
} from "@nightjar/protocol";
import { InvalidFieldError, type StoredModel } from "@nightjar/store";
import { createOnce, IdempotencyHeaders } from "../../idempotency.ts";
import { ADMIN } from "../../plugins/app/guard.ts";
import { ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";
import { ById, NoContent } from "./schemas.ts";

const UNSET = { url: null, key: null, contextTokens: null, prices: null };

function toSavedModel(model: StoredModel): SavedModel {
  const { id, name, url, key, isDefault, isFallback, fromEnvironment, createdAt } = model;
  const { contextTokens, prices } = describeModel(model);
  return {
    id,
    name,
    url,
    hasKey: key !== null,
    contextTokens,
    prices,
    isDefault,
    isFallback,
    fromEnvironment,
    createdAt,
  };
}

async function tryModel(connection: ModelConnection, stopping: AbortSignal): Promise<void> {
  if (connection.url === null && connection.name.startsWith("openai-compatible/")) {
    throw new InvalidFieldError("url", "is required for an openai-compatible model. It ends in /v1");
  }
  const result = await probeModel(connection, stopping);
  if (stopping.aborted) throw new ProblemError(503, "The service is stopping, and the model was not saved.");
  if (!result.ok) throw new ProblemError(422, result.message);
}

/** The URL and key are written as the pair that was tried, so that two changes at once cannot mix theirs. */
async function triedChanges(
  saved: StoredModel,
  request: UpdateModelRequest,
  stopping: AbortSignal,
): Promise<UpdateModelRequest> {
  const { url = saved.url, key = saved.key, ...others } = request;
  if (url === saved.url && key === saved.key) return others;
  if (url !== saved.url && key !== null && request.key === undefined) {
    throw new InvalidFieldError("key", "must be given again, or removed, when the URL changes");
  }
  await tryModel({ ...saved, ...others, url, key }, stopping);
  return { ...others, url, key };
}

export function modelRoutes(app: App, { store, stopping }: Services): void {
  app.get(
    "/models",
    {
      schema: {
        operationId: "listModels",
        summary: "List saved models, oldest first",
        querystring: PageQuery,
        response: { 200: pageOf(SavedModel) },
      },
    },
    async ({ query: { after = "", limit } }) => {
      const rest = (await store.models.list()).filter(({ id }) => id > after);
      const items = rest.slice(0, limit).map(toSavedModel);
      return { items, next: rest.length > limit ? (items.at(-1)?.id ?? null) : null };
    },
  );

  app.post(
    "/models",
    {
      config: ADMIN,
      schema: {
        operationId: "createModel",
        summary: "Try one tool call on a model, then save it",
        headers: IdempotencyHeaders,
        body: CreateModelRequest,
        response: { 201: SavedModel },
      },
    },
    ({ body }, reply) =>
      createOnce(store, reply, {
        status: 201,
        async check(): Promise<void> {
          // The store refuses a name that is taken, so trying it would only cost a call.
          const isTaken = (await store.models.list()).some(({ name }) => name === body.name);
          if (!isTaken) await tryModel({ ...UNSET, ...body }, stopping);
        },
        make: async ({ models }) => toSavedModel(await models.create(body)),
      }),
  );

  app.patch(
    "/models/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "updateModel",
        summary: "Change a model. A new URL or key is tried first",
        params: ById,
        body: UpdateModelRequest,
        response: { 200: SavedModel },
      },
    },
    async ({ params: { id }, body }) => {
      const changes = await triedChanges(await store.models.get(id), body, stopping);
      return toSavedModel(await store.models.update(id, changes));
    },
  );

  app.delete(
    "/models/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteModel",
        summary: "Delete a model",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.models.remove(params.id);
      return reply.code(204).send();
    },
  );
}
