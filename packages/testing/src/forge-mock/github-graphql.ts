import {
  buildClientSchema,
  execute,
  type GraphQLSchema,
  type IntrospectionQuery,
  parse,
  validate,
} from "graphql";
import { type GitHubPlan, NO_DRAFTS } from "./github-routes.ts";
import type { Reply } from "./server.ts";
import type { World } from "./world.ts";

let published: GraphQLSchema | undefined;

/** Runs a request on GitHub's published schema, and throws if it does not fit. */
export async function answerGraphql(world: World, plan: GitHubPlan, body: unknown): Promise<Reply> {
  published ??= buildClientSchema(
    (await import("@octokit/graphql-schema")).schema.json as IntrospectionQuery,
    { assumeValid: true },
  );
  const { query, variables } = body as { query: string; variables?: Record<string, unknown> };
  const document = parse(query);
  let refusal: { type: string; message: string } | undefined;
  const setDraft =
    (draft: boolean) =>
    ({ input }: { input: { pullRequestId: string } }): object | null => {
      const pull = world.repos
        .flatMap(({ threads }) => threads)
        .find(({ id }) => `node-${id}` === input.pullRequestId);
      if (!pull) refusal = { type: "NOT_FOUND", message: "Could not resolve to a node." };
      else if (draft && !plan.hasDrafts) refusal = { type: "UNPROCESSABLE", message: NO_DRAFTS };
      else return { pullRequest: { isDraft: Object.assign(pull, { draft }).draft } };
      return null;
    };
  const rootValue = {
    convertPullRequestToDraft: setDraft(true),
    markPullRequestReadyForReview: setDraft(false),
  };

  const [invalid] = validate(published, document);
  if (invalid) throw new Error(`GraphQL: ${invalid.message}`);
  const { data, errors } = await execute({
    schema: published,
    document,
    rootValue,
    variableValues: variables,
  });
  if (errors) throw new Error(`GraphQL: ${errors[0]?.message}`);
  return { body: { data, errors: refusal && [refusal] } };
}
