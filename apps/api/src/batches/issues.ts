import { type Forge, ForgeError, openForge } from "@nightjar/forges";
import type { BatchTaskRequest, IssueQuery, OpenIssue, Page } from "@nightjar/protocol";
import {
  ConflictError,
  type ForgeConnection,
  InvalidFieldError,
  type NewBatchTask,
  Prompts,
} from "@nightjar/store";
import { ProblemError } from "../problem.ts";
import type { Services } from "../services.ts";

const NO_FORGE = "The repo has no forge. An admin can set one up on the repo's page.";

interface OpenedForge {
  connection: ForgeConnection;
  forge: Forge;
}

/** The issues that one request reads. */
export class Issues {
  readonly #services: Services;
  readonly #forges = new Map<string, Promise<OpenedForge>>();

  constructor(services: Services) {
    this.#services = services;
  }

  async list(repoId: string, { after = 0 }: IssueQuery): Promise<Page<OpenIssue>> {
    try {
      const { connection, forge } = await this.#open(repoId);
      const { items, hasMore } = await forge.listOpenIssues(after + 1);
      const numbers = items.map(({ number }) => number);
      const taskIds = await this.#services.store.forgeLinks.tasksOfIssues(connection, numbers);
      return {
        items: items.map((issue) => ({ ...issue, taskId: taskIds.get(issue.number) ?? null })),
        next: hasMore ? String(after + 1) : null,
      };
    } catch (error) {
      if (!(error instanceof ForgeError)) throw error;
      throw new ProblemError(502, `The forge did not list the repo's issues. ${error.message}`);
    }
  }

  /** The issue's text is quoted as a stranger's, as it is for a task that a label starts. */
  async taskFor(
    { repoId, issue: number, prompt }: BatchTaskRequest & { issue: number },
    asker: string,
    taskUrl: (taskId: string) => string,
  ): Promise<Pick<NewBatchTask, "prompt" | "link">> {
    try {
      const { connection, forge } = await this.#open(repoId);
      const issue = await forge.readIssue(number);
      if (!issue.isOpen) throw new InvalidFieldError("issue", "is closed");
      if (issue.isConfidential)
        throw new InvalidFieldError("issue", "is confidential, and a branch and its pull request are not");
      const prompts = new Prompts(await this.#services.store.repoSecrets.masker(repoId));
      const comment = (taskId: string): string =>
        `Nightjar has queued [a task](${taskUrl(taskId)}) for this issue.`;
      return {
        prompt: prompts.issue(issue, asker, prompt ?? null),
        link: { place: connection.place, issue: number, comment },
      };
    } catch (error) {
      if (!(error instanceof ForgeError || error instanceof ConflictError)) throw error;
      throw new InvalidFieldError("issue", `could not be read. ${error.message}`);
    }
  }

  #open(repoId: string): Promise<OpenedForge> {
    const { store, stopping } = this.#services;
    const opened =
      this.#forges.get(repoId) ??
      store.forges.connection(repoId).then(async (connection) => {
        if (!connection) throw new ConflictError(NO_FORGE);
        return { connection, forge: await openForge({ ...connection.options, signal: stopping }) };
      });
    this.#forges.set(repoId, opened);
    return opened;
  }
}
