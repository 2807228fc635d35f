import { describeModel, probeModel } from "@nightjar/models";
import {
  CREDENTIAL_FIELDS,
  CreateModelRequest,
  connectionFault,
  DESTINATION_FIELDS,
  type ModelConnection,
  ModelQuery,
  pageOf,
  SavedModel,
  UpdateModelRequest,
} from "@nightjar/protocol";
import { InvalidFieldError, type StoredModel } from "@nightjar/store";
import { isAdmin, sees } from "../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../idempotency.ts";
import { ADMIN } from "../../plugins/app/guard.ts";
import { ProblemError } from "../../problem.ts";
import type { App, Services } from "../../services.ts";
import { ById, NoContent } from "./schemas.ts";

const CONNECTION_FIELDS = [...DESTINATION_FIELDS, ...CREDENTIAL_FIELDS];
const UNSET = { url: null, key: null, contextTokens: null, prices: null };

function toSavedModel(model: StoredModel): SavedModel {
  const { id, name, url, isDefault, isFallback, teamIds, fromEnvironment, createdAt } = model;
  const { contextTokens, prices } = describeModel(model);
  return {
    id,
    name,
    url,
    region: model.region ?? null,
    project: model.project ?? null,
    location: model.location ?? null,
    hasKey: CREDENTIAL_FIELDS.some((field) => model[field]),
    contextTokens,
    prices,
    isDefault,
    isFallback,
    teamIds,
    fromEnvironment,
    createdAt,
  };
}

async function tryModel(connection: ModelConnection, stopping: AbortSignal): Promise<void> {
  if (connection.url === null && connection.name.startsWith("openai-compatible/")) {
    throw new InvalidFieldError("url", "is required for an openai-compatible model. It ends in /v1");
  }
  const fault = connectionFault(connection);
  if (fault) throw new InvalidFieldError(fault.field, fault.message);
  const result = await probeModel(connection, stopping);
  if (stopping.aborted) throw new ProblemError(503, "The service is stopping, and the model was not saved.");
  if (!result.ok) throw new ProblemError(422, result.message);
}

/** The destination and credentials are written as the set that was tried, so that two changes at once cannot mix theirs. */
async function triedChanges(
  saved: StoredModel,
  request: UpdateModelRequest,
  stopping: AbortSignal,
): Promise<UpdateModelRequest> {
  // Credentials are replaced together: an old session token is of no use with a new access key.
  const hasNewCredentials = CREDENTIAL_FIELDS.some((field) => request[field] !== undefined);
  const tried: UpdateModelRequest = {};
  for (const field of DESTINATION_FIELDS)
    tried[field] = request[field] === undefined ? (saved[field] ?? null) : request[field];
  for (const field of CREDENTIAL_FIELDS) tried[field] = (hasNewCredentials ? request : saved)[field] ?? null;

  const changed = CONNECTION_FIELDS.find((field) => tried[field] !== (saved[field] ?? null));
  const { contextTokens, prices, isDefault, isFallback, teamIds } = request;
  if (!changed) return { contextTokens, prices, isDefault, isFallback, teamIds };
  const kept = hasNewCredentials ? undefined : CREDENTIAL_FIELDS.find((field) => saved[field]);
  if (kept) {
    const what = changed === "url" ? "URL" : changed;
    const isOptional = !connectionFault({ name: saved.name, url: tried.url });
    throw new InvalidFieldError(
      kept,
      `must be given again${isOptional ? ", or removed," : ""} when the ${what} changes`,
    );
  }
  await tryModel({ ...saved, ...request, ...tried }, stopping);
  return { ...request, ...tried };
}

export function modelRoutes(app: App, { store, stopping }: Services): void {
  app.get(
    "/models",
    {
      schema: {
        operationId: "listModels",
        summary: "List the saved models that the caller's teams may use, oldest first",
        querystring: ModelQuery,
        response: { 200: pageOf(SavedModel) },
      },
    },
    async ({ query: { after = "", limit, teamId }, caller }) => {
      if (teamId !== undefined && !sees(caller, teamId)) return { items: [], next: null };
      const rest = (await store.models.list(teamId))
        .map((model) => ({ ...model, teamIds: model.teamIds?.filter((id) => sees(caller, id)) ?? null }))
        .filter(({ id, teamIds }) => id > after && (isAdmin(caller) || teamIds?.length !== 0));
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
        summary: "Change a model. A new destination or new credentials are tried first",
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
