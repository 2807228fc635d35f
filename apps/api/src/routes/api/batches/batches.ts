import {
  Batch,
  BatchDetail,
  BatchQuery,
  CreateBatchRequest,
  DropDependencyRequest,
  pageOf,
  ResumeBatchRequest,
  UpdateBatchRequest,
} from "@nightjar/protocol";
import { InvalidFieldError, type NewBatchTask } from "@nightjar/store";
import { actorOf, teamsOf } from "../../../auth/caller.ts";
import { aboutTask, acceptTasks, requirePrices } from "../../../batches/accept.ts";
import { Issues } from "../../../batches/issues.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { publicOrigin } from "../../../public-origin.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";

export function batchRoutes(app: App, services: Services): void {
  const { store, settings } = services;
  const ofBatch = { params: ById, response: { 200: BatchDetail } };

  function taskUrl(taskId: string): string {
    return new URL(`/tasks/${taskId}`, publicOrigin(app, settings)).href;
  }

  async function withPrompts({ tasks }: CreateBatchRequest, asker: string): Promise<NewBatchTask[]> {
    const issues = new Issues(services);
    const prompted: NewBatchTask[] = [];
    for (const [index, { issue, ...task }] of tasks.entries()) {
      const text = await aboutTask(index, async () => {
        if (issue === undefined && task.prompt) return { prompt: task.prompt };
        if (issue === undefined)
          throw new InvalidFieldError("prompt", "is required, unless the task has an issue");
        await store.repos.named(task.repoId);
        return issues.taskFor({ ...task, issue }, asker, taskUrl);
      });
      prompted.push({ ...task, ...text });
    }
    return prompted;
  }

  async function checkNewBudget(batchId: string): Promise<void> {
    const { teamId, entries, maxUsd } = await store.batches.get(batchId);
    const models = entries.map(({ task }) => task.model);
    if (maxUsd === null) await requirePrices(store, teamId, models);
  }

  app.get(
    "/batches",
    {
      schema: {
        operationId: "listBatches",
        summary: "List batches, newest first",
        querystring: BatchQuery,
        response: { 200: pageOf(Batch) },
      },
    },
    ({ query, caller }) => store.batches.list(query, teamsOf(caller)),
  );

  app.post(
    "/batches",
    {
      schema: {
        operationId: "createBatch",
        summary: "Make a batch with all of its tasks, and rehearse its repos",
        headers: IdempotencyHeaders,
        body: CreateBatchRequest,
        response: { 201: BatchDetail },
      },
    },
    ({ body, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: async () => acceptTasks(store, body, await withPrompts(body, caller.me.name)),
        make: ({ batches }, tasks) => batches.create({ ...body, tasks }, actorOf(caller)),
      }),
  );

  app.get(
    "/batches/:id",
    {
      schema: { operationId: "getBatch", summary: "Read a batch with its tasks and rehearsals", ...ofBatch },
    },
    ({ params }) => store.batches.get(params.id),
  );

  app.patch(
    "/batches/:id",
    {
      schema: {
        operationId: "updateBatch",
        summary: "Change a batch's name, times, budget or caps",
        ...ofBatch,
        body: UpdateBatchRequest,
      },
    },
    async ({ params, body }) => {
      if (body.maxUsd) await checkNewBudget(params.id);
      return store.batches.update(params.id, body);
    },
  );

  app.post(
    "/batches/:id/resume",
    {
      schema: {
        operationId: "resumeBatch",
        summary: "Go on with what the deadline or the budget stopped, by default with the proposed values",
        ...ofBatch,
        headers: IdempotencyHeaders,
        body: ResumeBatchRequest,
      },
    },
    ({ params, body }, reply) =>
      createOnce(store, reply, {
        status: 200,
        check: async () => body.maxUsd && checkNewBudget(params.id),
        make: ({ batches }) => batches.resume(params.id, body),
      }),
  );

  app.post(
    "/batches/:id/cancel",
    {
      schema: {
        operationId: "cancelBatch",
        summary: "Cancel a batch's tasks that have not ended",
        ...ofBatch,
      },
    },
    ({ params, caller }) => store.batches.cancel(params.id, actorOf(caller)),
  );

  app.post(
    "/batches/:id/drop-dependency",
    {
      schema: {
        operationId: "dropDependency",
        summary: "Let a task start without the one that it comes after",
        ...ofBatch,
        body: DropDependencyRequest,
      },
    },
    ({ params, body }) => store.batches.dropDependency(params.id, body.taskId),
  );
}
