import { Id, Memory, MemoryChange, PageQuery, pageOf, SaveMemoryRequest } from "@nightjar/protocol";
import { carryOver, changedLines, memoryProblem, tidyMarkdown } from "@nightjar/repo-config";
import { ConflictError, InvalidFieldError, NotFoundError } from "@nightjar/store";
import { actorOf } from "../../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../../idempotency.ts";
import { PERSON } from "../../../plugins/app/guard.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";

function carrying(base: string, edited: string, conflict: string): (current: string) => string {
  return (current) => {
    const text = carryOver(base, edited, current);
    const problem = text === null ? conflict : memoryProblem(text);
    if (text === null || problem) throw new ConflictError(problem ?? conflict);
    return text;
  };
}

export function memoryRoutes(app: App, { store }: Services): void {
  app.get(
    "/repos/:id/memory",
    {
      schema: {
        operationId: "getMemory",
        summary: "Read a repo's memory",
        params: ById,
        response: { 200: Memory },
      },
    },
    async ({ params }) => store.memories.get((await store.repos.get(params.id)).id),
  );

  app.put(
    "/repos/:id/memory",
    {
      config: PERSON,
      schema: {
        operationId: "saveMemory",
        summary: "Edit a repo's memory, keeping what others have written since the version that was edited",
        params: ById,
        body: SaveMemoryRequest,
        response: { 200: Memory },
      },
    },
    async ({ params: { id }, body: { text, baseVersion }, caller }) => {
      const edited = (await store.repoSecrets.masker(id)).mask(tidyMarkdown(text));
      const problem = memoryProblem(edited);
      if (problem) throw new InvalidFieldError("text", `is too long. ${problem}`);
      const base = baseVersion === 0 ? "" : (await store.memories.change(id, { version: baseVersion }))?.text;
      if (base === undefined) throw new InvalidFieldError("baseVersion", "is not a version that is kept");
      const conflict =
        "A line that you changed has been changed by someone else meanwhile. Nothing was saved.";
      return store.memories.update(id, { by: actorOf(caller) }, carrying(base, edited, conflict));
    },
  );

  app.get(
    "/repos/:id/memory/changes",
    {
      schema: {
        operationId: "listMemoryChanges",
        summary: "List the changes to a repo's memory, newest first",
        params: ById,
        querystring: PageQuery,
        response: { 200: pageOf(MemoryChange) },
      },
    },
    async ({ params, query }) => {
      const { items, next } = await store.memories.changes((await store.repos.get(params.id)).id, query);
      return {
        next,
        items: items.map(({ before, text, ...change }) => ({ ...change, ...changedLines(before, text) })),
      };
    },
  );

  app.post(
    "/repos/:id/memory/changes/:changeId/revert",
    {
      config: PERSON,
      schema: {
        operationId: "revertMemoryChange",
        summary: "Take back one change to a repo's memory, and keep the later ones",
        params: ById.extend({ changeId: Id }),
        headers: IdempotencyHeaders,
        response: { 200: Memory },
      },
    },
    ({ params: { id, changeId }, caller }, reply) =>
      createOnce(store, reply, {
        status: 200,
        check: async () => {
          const change = await store.memories.change(id, { id: changeId });
          if (!change) throw new NotFoundError("change to this memory", changeId);
          const masker = await store.repoSecrets.masker(id);
          const conflict =
            "A later change has touched the same lines. Revert that one first, or edit the memory.";
          return {
            reverts: change.version,
            rewrite: carrying(change.text, masker.mask(change.before), conflict),
          };
        },
        make: ({ memories }, { reverts, rewrite }) =>
          memories.update(id, { by: actorOf(caller), reverts }, rewrite),
      }),
  );
}
