import { BatchPreview, IssueQuery, OpenIssue, PreviewBatchRequest, pageOf } from "@nightjar/protocol";
import { InvalidFieldError } from "@nightjar/store";
import { readCsv } from "../../../batches/csv-tasks.ts";
import { Issues } from "../../../batches/issues.ts";
import { readList } from "../../../batches/list-tasks.ts";
import type { App, Services } from "../../../services.ts";
import { ById } from "../schemas.ts";

export function previewRoutes(app: App, services: Services): void {
  app.post(
    "/batch-previews",
    {
      schema: {
        operationId: "previewBatch",
        summary: "Read a list or a CSV into tasks, without making any",
        body: PreviewBatchRequest,
        response: { 200: BatchPreview },
      },
    },
    async ({ body: { teamId, repoId, list, csv } }) => {
      const repos = await services.store.batches.reposOf(teamId);
      if (repoId && !repos.some(({ id }) => id === repoId))
        throw new InvalidFieldError("repoId", "names no repo of the team");
      if (csv !== undefined && list === undefined)
        return readCsv(Buffer.from(csv, "base64"), { repos, repoId });
      if (list !== undefined && csv === undefined) return readList(list, { repos, repoId });
      throw new InvalidFieldError("list", "or else csv must be given, and not both");
    },
  );

  app.get(
    "/repos/:id/issues",
    {
      schema: {
        operationId: "listIssues",
        summary: "List the open issues on a repo's forge, newest first",
        params: ById,
        querystring: IssueQuery,
        response: { 200: pageOf(OpenIssue) },
      },
    },
    ({ params, query }) => new Issues(services).list(params.id, query),
  );
}
