import {
  CreateTaskRequest,
  EventQuery,
  MessageRequest,
  pageOf,
  RewindRequest,
  Task,
  TaskEvent,
  TaskQuery,
  UpdateTaskRequest,
} from "@nightjar/protocol";
import { allowedModel } from "@nightjar/store";
import { actorOf, requireAdmin, teamsOf } from "../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../idempotency.ts";
import { requireModeAllowed } from "../../modes.ts";
import { requireNoNewGrants, requireNoWayRound } from "../../other-approver.ts";
import type { App, Services } from "../../services.ts";
import { checkSettings } from "../../settings-check.ts";
import { acceptPrompt, acceptText } from "../../task-request.ts";
import { uploaderOf } from "./attachments/uploads.ts";
import { bestOfRoutes } from "./best-of.ts";
import { asStored, ById, NoContent } from "./schemas.ts";

const SUMMARIES = {
  cancel: "Stop a task and keep its work so far",
  compact: "Summarise the conversation before the next model call",
  retry: "Wake a waiting or failed task",
  rewind: "Take files and conversation back to the step that holds an event",
  fork: "Start a new task from the step that holds an event",
};

function commandRoutes(app: App, { store }: Services): void {
  const idempotent = { params: ById, headers: IdempotencyHeaders };

  /** A fork is a new task with its source's options, which the rules may no longer allow. */
  async function requireForkable(taskId: string): Promise<void> {
    const { kind, repoId, teamId, mode, model, settings } = await store.tasks.get(taskId);
    if (kind !== "task") return;
    await allowedModel(store.db, teamId, model);
    await requireModeAllowed(store, mode, repoId);
    await requireNoNewGrants(store, repoId, settings);
  }

  app.post(
    "/tasks/:id/messages",
    {
      schema: {
        operationId: "sendMessage",
        summary: "Steer a running task, or continue one that has ended",
        ...idempotent,
        body: MessageRequest,
        response: { 202: Task },
      },
    },
    ({ params, body, caller }, reply) =>
      createOnce(store, reply, {
        status: 202,
        check: () => acceptText(store, params.id, body.text),
        make: ({ commands }, text) =>
          commands.message(params.id, text, actorOf(caller), {
            attachments: body.attachments,
            uploader: uploaderOf(caller),
          }),
      }),
  );

  for (const command of ["cancel", "compact", "retry"] as const) {
    app.post(
      `/tasks/:id/${command}`,
      {
        schema: {
          operationId: `${command}Task`,
          summary: SUMMARIES[command],
          ...idempotent,
          response: { 202: Task },
        },
      },
      ({ params, caller }, reply) =>
        createOnce(store, reply, {
          status: 202,
          make: ({ commands }) => commands[command](params.id, actorOf(caller)),
        }),
    );
  }

  for (const command of ["rewind", "fork"] as const) {
    const status = command === "fork" ? 201 : 200;
    app.post(
      `/tasks/:id/${command}`,
      {
        schema: {
          operationId: `${command}Task`,
          summary: SUMMARIES[command],
          ...idempotent,
          body: RewindRequest,
          response: { [status]: Task },
        },
      },
      ({ params, body, caller }, reply) =>
        createOnce(store, reply, {
          status,
          async check(): Promise<string | undefined> {
            if (command === "fork") await requireForkable(params.id);
            return body.text && acceptText(store, params.id, body.text);
          },
          make: ({ commands }, text) => commands[command](params.id, { ...body, text }, actorOf(caller)),
        }),
    );
  }
}

export function taskRoutes(app: App, services: Services): void {
  const { store } = services;

  app.get(
    "/tasks",
    {
      schema: {
        operationId: "listTasks",
        summary: "List tasks, or else rehearsals, newest first",
        querystring: TaskQuery,
        response: { 200: pageOf(Task) },
      },
    },
    ({ query, caller }) => store.tasks.list(query, teamsOf(caller)),
  );

  app.post(
    "/tasks",
    {
      schema: {
        operationId: "createTask",
        summary: "Start a task",
        headers: IdempotencyHeaders,
        body: CreateTaskRequest,
        response: { 201: Task },
      },
    },
    ({ body, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: () => acceptPrompt(store, body),
        make: ({ commands }, prompt) =>
          commands.create({ ...body, prompt, uploader: uploaderOf(caller) }, actorOf(caller)),
      }),
  );

  app.get(
    "/tasks/:id",
    { schema: { operationId: "getTask", summary: "Read a task", params: ById, response: { 200: Task } } },
    ({ params }) => store.tasks.get(params.id),
  );

  app.patch(
    "/tasks/:id",
    {
      schema: {
        operationId: "updateTask",
        summary: "Change a task's mode, model, limits, settings, approval deadline or unpinned base",
        params: ById,
        body: UpdateTaskRequest,
        response: { 200: Task },
      },
    },
    async ({ params, body, caller }) => {
      const task = await store.tasks.get(params.id);
      // An update wakes a waiting task, which a request that names nothing should not.
      if (Object.keys(body).length === 0) return task;
      checkSettings(body.settings, "task");
      if (body.mode !== task.mode) await requireModeAllowed(store, body.mode, task.repoId);
      await requireNoWayRound(store, caller, task, body);
      return store.commands.update(task.id, body, actorOf(caller));
    },
  );

  app.delete(
    "/tasks/:id",
    {
      schema: {
        operationId: "deleteTask",
        summary: "Delete a task that has ended, with its log. Its branch stays",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params, caller }, reply) => {
      const { createdBy } = await store.tasks.get(params.id);
      if (createdBy.id === null || createdBy.id !== caller.me.id)
        requireAdmin(caller, "delete a task that someone else started");
      await store.commands.remove(params.id);
      return reply.code(204).send();
    },
  );

  app.get(
    "/tasks/:id/events",
    {
      // A newer worker may write types and fields that this API does not know.
      serializerCompiler: asStored,
      schema: {
        operationId: "listEvents",
        summary: "Read a task's log",
        params: ById,
        querystring: EventQuery,
        response: { 200: pageOf(TaskEvent) },
      },
    },
    async ({ params, query }) => store.tasks.events((await store.tasks.get(params.id)).id, query),
  );

  commandRoutes(app, services);
  bestOfRoutes(app, services);
}
