import { BestOf, CreateBestOfRequest, Task } from "@nightjar/protocol";
import { actorOf, requireRight } from "../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../idempotency.ts";
import { requireOtherThanAsker } from "../../other-approver.ts";
import type { App, Services } from "../../services.ts";
import { acceptPrompt } from "../../task-request.ts";
import { uploaderOf } from "./attachments/uploads.ts";
import { ById } from "./schemas.ts";

export function bestOfRoutes(app: App, { store }: Services): void {
  app.post(
    "/best-of",
    {
      schema: {
        operationId: "createBestOf",
        summary: "Start several attempts at one prompt, of which none is pushed until it is chosen",
        headers: IdempotencyHeaders,
        body: CreateBestOfRequest,
        response: { 201: BestOf },
      },
    },
    ({ body, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: () => acceptPrompt(store, body, body.models),
        make: ({ commands }, prompt) =>
          commands.createBestOf({ ...body, prompt, uploader: uploaderOf(caller) }, actorOf(caller)),
      }),
  );

  app.get(
    "/best-of/:id",
    {
      schema: {
        operationId: "getBestOf",
        summary: "Read a set of attempts with their proofs, best first",
        params: ById,
        response: { 200: BestOf },
      },
    },
    ({ params }) => store.commands.bestOf(params.id),
  );

  app.post(
    "/tasks/:id/deliver",
    {
      schema: {
        operationId: "deliverTask",
        summary: "Push work that is held: choose an attempt, or overrule a refused push",
        params: ById,
        headers: IdempotencyHeaders,
        response: { 202: Task },
      },
    },
    ({ params, caller }, reply) =>
      createOnce(store, reply, {
        status: 202,
        async check(): Promise<void> {
          const { held, repoId } = await store.tasks.get(params.id);
          if (held !== "denied" && !(await store.repos.get(repoId)).pushNeedsApproval) return;
          // The worker takes this request for the push's approval.
          requireRight(caller, "approve");
          await requireOtherThanAsker(store, caller, params.id, "allow its push");
        },
        make: ({ commands }) => commands.deliver(params.id, actorOf(caller)),
      }),
  );
}
