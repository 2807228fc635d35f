import { Task, terminalRefusal } from "@nightjar/protocol";
import { actorOf } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { PERSON } from "../../../plugins/app/guard.ts";
import { ProblemError } from "../../../problem.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";

export function terminalRoutes(app: App, { store }: Services): void {
  const command = { params: ById, headers: IdempotencyHeaders, response: { 202: Task } };

  async function requireAllowed(taskId: string): Promise<void> {
    const { repoId } = await store.tasks.get(taskId);
    const refusal = terminalRefusal(await store.policy.get(), await store.repos.named(repoId));
    if (refusal) throw new ProblemError(403, refusal);
  }

  app.post(
    "/tasks/:id/terminal",
    {
      config: PERSON,
      schema: {
        operationId: "openTerminal",
        summary: "Take a task's sandbox over in a terminal. The agent holds until it is handed back",
        ...command,
      },
    },
    ({ params, caller }, reply) =>
      createOnce(store, reply, {
        status: 202,
        check: () => requireAllowed(params.id),
        make: ({ terminals }) => terminals.open(params.id, actorOf(caller)),
      }),
  );

  app.post(
    "/tasks/:id/terminal/hand-back",
    {
      schema: {
        operationId: "handBackTerminal",
        summary: "Close a task's terminal, whoever has it, and keep its edits",
        ...command,
      },
    },
    ({ params, caller }, reply) =>
      createOnce(store, reply, {
        status: 202,
        make: ({ terminals }) => terminals.handBack(params.id, actorOf(caller)),
      }),
  );
}
