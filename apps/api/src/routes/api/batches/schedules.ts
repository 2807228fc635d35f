import {
  CreateScheduleRequest,
  Firing,
  PageQuery,
  PreviewScheduleRequest,
  pageOf,
  Schedule,
  SchedulePreview,
  ScheduleQuery,
  UpdateScheduleRequest,
} from "@nightjar/protocol";
import type { Authorship } from "@nightjar/store";
import { actorOf, type Caller, teamsOf } from "../../../auth/caller.ts";
import { acceptTasks } from "../../../batches/accept.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { READ } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById, NoContent } from "../schemas.ts";

function authorshipOf(caller: Caller): Authorship {
  return { author: actorOf(caller), authorTokenId: caller.tokenId };
}

export function scheduleRoutes(app: App, { store }: Services): void {
  /** Pausing must work whatever has become of the schedule's repos, model and permissions. */
  async function acceptChanges(id: string, changes: UpdateScheduleRequest): Promise<UpdateScheduleRequest> {
    const merged = { ...(await store.schedules.get(id)), ...changes };
    if (changes.paused !== false && Object.keys(changes).every((field) => field === "paused")) return changes;
    return {
      ...changes,
      tasks: await acceptTasks(store, { ...merged, model: merged.model ?? undefined }, merged.tasks),
    };
  }

  app.get(
    "/schedules",
    {
      schema: {
        operationId: "listSchedules",
        summary: "List schedules, newest first",
        querystring: ScheduleQuery,
        response: { 200: pageOf(Schedule) },
      },
    },
    ({ query, caller }) => store.schedules.list(query, teamsOf(caller)),
  );

  app.post(
    "/schedule-previews",
    {
      config: READ,
      schema: {
        operationId: "previewSchedule",
        summary: "Put a cron expression in words, with its next runs",
        body: PreviewScheduleRequest,
        response: { 200: SchedulePreview },
      },
    },
    ({ body }) => store.schedules.preview(body),
  );

  app.post(
    "/schedules",
    {
      schema: {
        operationId: "createSchedule",
        summary: "Make a batch again and again, by a cron expression",
        headers: IdempotencyHeaders,
        body: CreateScheduleRequest,
        response: { 201: Schedule },
      },
    },
    ({ body, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: () => acceptTasks(store, body, body.tasks),
        make: ({ schedules }, tasks) => schedules.create({ ...body, tasks }, authorshipOf(caller)),
      }),
  );

  app.get(
    "/schedules/:id",
    {
      schema: {
        operationId: "getSchedule",
        summary: "Read a schedule",
        params: ById,
        response: { 200: Schedule },
      },
    },
    ({ params }) => store.schedules.get(params.id),
  );

  app.patch(
    "/schedules/:id",
    {
      schema: {
        operationId: "updateSchedule",
        summary: "Pause a schedule, or resume or change it and so become its author",
        params: ById,
        body: UpdateScheduleRequest,
        response: { 200: Schedule },
      },
    },
    async ({ params, body, caller }) =>
      store.schedules.update(params.id, await acceptChanges(params.id, body), authorshipOf(caller)),
  );

  app.delete(
    "/schedules/:id",
    {
      schema: {
        operationId: "deleteSchedule",
        summary: "Delete a schedule. Its batches stay",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.schedules.remove(params.id);
      return reply.code(204).send();
    },
  );

  app.post(
    "/schedules/:id/firings",
    {
      schema: {
        operationId: "runSchedule",
        summary: "Run a schedule now",
        params: ById,
        headers: IdempotencyHeaders,
        response: { 201: Firing },
      },
    },
    ({ params, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: () => acceptChanges(params.id, { paused: false }),
        make: ({ schedules }) => schedules.runNow(params.id, actorOf(caller)),
      }),
  );

  app.get(
    "/schedules/:id/firings",
    {
      schema: {
        operationId: "listFirings",
        summary: "List what came of a schedule's runs, newest first",
        params: ById,
        querystring: PageQuery,
        response: { 200: pageOf(Firing) },
      },
    },
    ({ params, query }) => store.schedules.firings(params.id, query),
  );
}
