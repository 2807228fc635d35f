import { INPUT_LIMITS, ReviewRequest, Task } from "@nightjar/protocol";
import { InvalidFieldError, type Store } from "@nightjar/store";
import { actorOf } from "../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../idempotency.ts";
import { requireRoom } from "../../message-room.ts";
import { reviewMessage } from "../../review-message.ts";
import type { App, Services } from "../../services.ts";
import { ById } from "./schemas.ts";

/** The message as it is logged. */
async function acceptReview(store: Store, taskId: string, review: ReviewRequest): Promise<string> {
  const { model, repoId } = await store.tasks.get(taskId);
  const masker = await store.repoSecrets.masker(repoId);
  // Before a quote is cut or escaped, which could leave a value that is no longer recognised.
  const read = async (since: "base" | "lastTurn"): Promise<string> =>
    masker.maskBytes(await store.tasks.diff(taskId, { since })).toString();
  const text = reviewMessage(review, { whole: await read("base"), sinceLastTurn: await read("lastTurn") });
  if (text.length > INPUT_LIMITS.messageChars) {
    const most = INPUT_LIMITS.messageChars.toLocaleString("en");
    throw new InvalidFieldError(
      "comments",
      `make a message of more than ${most} characters. Send fewer at once`,
    );
  }
  await requireRoom(store, { field: "comments", text, modelName: model });
  return masker.mask(text);
}

export function reviewRoutes(app: App, { store }: Services): void {
  const accepted = { params: ById, headers: IdempotencyHeaders, response: { 202: Task } };

  app.post(
    "/tasks/:id/reviews",
    {
      schema: {
        operationId: "sendReview",
        summary: "Send comments on lines of a task's diff as one follow-up message",
        ...accepted,
        body: ReviewRequest,
      },
    },
    ({ params, body, caller }, reply) =>
      createOnce(store, reply, {
        status: 202,
        check: () => acceptReview(store, params.id, body),
        make: ({ commands }, text) => commands.message(params.id, text, actorOf(caller)),
      }),
  );

  app.post(
    "/tasks/:id/update-from-base",
    {
      schema: {
        operationId: "updateFromBase",
        summary: "Merge the base branch into an ended task's branch, and prove it again",
        ...accepted,
      },
    },
    ({ params, caller }, reply) =>
      createOnce(store, reply, {
        status: 202,
        async make({ reviews, tasks }): Promise<Task> {
          await reviews.requestUpdate(params.id, actorOf(caller));
          return tasks.get(params.id);
        },
      }),
  );
}
