import { propose } from "@nightjar/environment";
import {
  CreateRepoRequest,
  PageQuery,
  Proposal,
  pageOf,
  Repo,
  RepoAccess,
  Task,
  UpdateRepoRequest,
} from "@nightjar/protocol";
import { checkAccess, GitError, peek } from "@nightjar/workspace";
import { actorOf, teamsOf } from "../../auth/caller.ts";
import { createOnce, IdempotencyHeaders } from "../../idempotency.ts";
import { imageChanges, savedImage } from "../../image-login.ts";
import { ADMIN } from "../../plugins/app/guard.ts";
import { ProblemError } from "../../problem.ts";
import { newRepo, repoChanges } from "../../repo-changes.ts";
import type { App, Services } from "../../services.ts";
import { ById, NoContent } from "./schemas.ts";

export function repoRoutes(app: App, { store, settings: { localRepoFolders } }: Services): void {
  app.get(
    "/repos",
    {
      schema: {
        operationId: "listRepos",
        summary: "List repos, newest first",
        querystring: PageQuery,
        response: { 200: pageOf(Repo) },
      },
    },
    ({ query, caller }) => store.repos.list(query, teamsOf(caller)),
  );

  app.post(
    "/repos",
    {
      config: ADMIN,
      schema: {
        operationId: "createRepo",
        summary: "Register a repo",
        headers: IdempotencyHeaders,
        body: CreateRepoRequest,
        response: { 201: Repo },
      },
    },
    ({ body }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: () => newRepo(body, localRepoFolders),
        make: ({ repos }, fields) => repos.create(fields),
      }),
  );

  app.get(
    "/repos/:id",
    {
      schema: { operationId: "getRepo", summary: "Read a repo", params: ById, response: { 200: Repo } },
    },
    ({ params }) => store.repos.get(params.id),
  );

  app.patch(
    "/repos/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "updateRepo",
        summary: "Change a repo",
        params: ById,
        body: UpdateRepoRequest,
        response: { 200: Repo },
      },
    },
    async ({ params: { id }, body }) =>
      store.repos.update(id, {
        ...(await repoChanges(await store.repos.remote(id), body, localRepoFolders)),
        ...imageChanges(await savedImage(store, id), body),
      }),
  );

  app.delete(
    "/repos/:id",
    {
      config: ADMIN,
      schema: {
        operationId: "deleteRepo",
        summary: "Delete a repo and its tasks, which must have ended",
        params: ById,
        response: { 204: NoContent },
      },
    },
    async ({ params }, reply) => {
      await store.repos.remove(params.id);
      return reply.code(204).send();
    },
  );

  app.post(
    "/repos/:id/access",
    {
      schema: {
        operationId: "testRepoAccess",
        summary: "Try a repo's URL and credential",
        params: ById,
        response: { 200: RepoAccess },
      },
    },
    async ({ params }) => checkAccess(await store.repos.remote(params.id)),
  );

  app.post(
    "/repos/:id/proposal",
    {
      config: ADMIN,
      schema: {
        operationId: "proposeEnvironment",
        summary: "Propose setup, checks, image and services from the default branch. Saves nothing",
        params: ById,
        response: { 200: Proposal },
      },
    },
    async ({ params }) =>
      peek(await store.repos.remote(params.id), propose).catch((error: unknown) => {
        throw error instanceof GitError ? new ProblemError(422, error.messageWithDetail) : error;
      }),
  );

  app.post(
    "/repos/:id/rehearsals",
    {
      schema: {
        operationId: "rehearse",
        summary: "Run a repo's setup, services and checks with no model, and try its push credential",
        params: ById,
        headers: IdempotencyHeaders,
        response: { 201: Task },
      },
    },
    ({ params, caller }, reply) =>
      createOnce(store, reply, {
        status: 201,
        check: () => store.repos.get(params.id),
        make: ({ commands }, repo) => commands.rehearse(repo.id, actorOf(caller)),
      }),
  );
}
