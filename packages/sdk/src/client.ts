import type {
  Approval,
  ApprovalQuery,
  BestOf,
  CreateBestOfRequest,
  CreateTaskRequest,
  DecisionRequest,
  DiffQuery,
  EventQuery,
  MessageRequest,
  Page,
  Proof,
  ReviewRequest,
  RewindRequest,
  Task,
  TaskEvent,
  TaskQuery,
  UpdateTaskRequest,
} from "@nightjar/protocol";
import { followTask, type TaskFollower, type TaskWatcher, watchTasks } from "./follow.ts";
import { AgentConfigCalls } from "./groups/agent-config.ts";
import { AttachmentsCalls } from "./groups/attachments.ts";
import { BatchesCalls } from "./groups/batches.ts";
import { BudgetsCalls } from "./groups/budgets.ts";
import { ExtensionsCalls } from "./groups/extensions.ts";
import { InsightsCalls } from "./groups/insights.ts";
import { PeopleCalls } from "./groups/people.ts";
import { ReportsCalls } from "./groups/reports.ts";
import { SlackCalls } from "./groups/slack.ts";
import { TerminalCalls } from "./groups/terminal.ts";
import { type ClientOptions, type CreateOptions, Http, route } from "./http.ts";
import { SetupCalls } from "./setup-calls.ts";
import type { Following } from "./socket.ts";
import { type EventsOptions, type LiveEvent, taskEvents, waitForTask } from "./task-events.ts";

/** One method for each route. A call rejects with `ApiError` or `UnreachableError`. */
export class NightjarClient extends SetupCalls {
  readonly people: PeopleCalls;
  readonly budgets: BudgetsCalls;
  readonly insights: InsightsCalls;
  readonly batches: BatchesCalls;
  readonly reports: ReportsCalls;
  readonly agentConfig: AgentConfigCalls;
  readonly extensions: ExtensionsCalls;
  readonly slack: SlackCalls;
  readonly terminal: TerminalCalls;
  readonly attachments: AttachmentsCalls;
  readonly #options: ClientOptions;
  readonly #http: Http;

  constructor(options: ClientOptions) {
    const http = new Http(options);
    super(http);
    this.#options = options;
    this.#http = http;
    this.people = new PeopleCalls(http);
    this.budgets = new BudgetsCalls(http);
    this.insights = new InsightsCalls(http);
    this.batches = new BatchesCalls(http);
    this.reports = new ReportsCalls(http);
    this.agentConfig = new AgentConfigCalls(http);
    this.slack = new SlackCalls(http);
    this.terminal = new TerminalCalls(http);
    this.attachments = new AttachmentsCalls(http);
    this.extensions = new ExtensionsCalls(http);
  }

  listTasks(query?: Partial<TaskQuery>): Promise<Page<Task>> {
    return this.#http.get("/tasks", query);
  }

  createTask(request: CreateTaskRequest, options?: CreateOptions): Promise<Task> {
    return this.#http.create("/tasks", request, options);
  }

  getTask(id: string): Promise<Task> {
    return this.#http.get(route`/tasks/${id}`);
  }

  updateTask(id: string, request: UpdateTaskRequest): Promise<Task> {
    return this.#http.write("PATCH", route`/tasks/${id}`, request);
  }

  /** Only one that has ended. Its branch stays. */
  deleteTask(id: string): Promise<void> {
    return this.#http.delete(route`/tasks/${id}`);
  }

  listEvents(taskId: string, query?: Partial<EventQuery>): Promise<Page<TaskEvent>> {
    return this.#http.get(route`/tasks/${taskId}/events`, query);
  }

  /** For reading. To apply it, take `getPatch`: a patch need not be UTF-8. */
  async getDiff(taskId: string, query?: DiffQuery): Promise<string> {
    return this.#http.read(await this.#http.send("GET", this.diffUrl(taskId, query)), "text");
  }

  /** The diff, byte for byte. */
  async getPatch(taskId: string, query?: DiffQuery): Promise<Blob> {
    return this.#http.read(await this.#http.send("GET", this.diffUrl(taskId, query)), "blob");
  }

  getProof(taskId: string): Promise<Proof> {
    return this.#http.get(route`/tasks/${taskId}/proof`);
  }

  sendReview(taskId: string, request: ReviewRequest, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${taskId}/reviews`, request, options);
  }

  updateFromBase(taskId: string, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${taskId}/update-from-base`, undefined, options);
  }

  /** Pushes work that is held: the chosen one of several attempts, or one whose push was not approved. */
  deliverTask(id: string, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${id}/deliver`, undefined, options);
  }

  createBestOf(request: CreateBestOfRequest, options?: CreateOptions): Promise<BestOf> {
    return this.#http.create("/best-of", request, options);
  }

  getBestOf(id: string): Promise<BestOf> {
    return this.#http.get(route`/best-of/${id}`);
  }

  async getBlob(taskId: string, blobId: string): Promise<Blob> {
    return this.#http.read(await this.#http.send("GET", this.blobUrl(taskId, blobId)), "blob");
  }

  /** The task and its events, as JSONL. */
  async exportTask(taskId: string): Promise<string> {
    return this.#http.read(await this.#http.send("GET", this.exportUrl(taskId)), "text");
  }

  diffUrl(taskId: string, query?: DiffQuery): string {
    return this.#http.url(route`/tasks/${taskId}/diff`, query);
  }

  blobUrl(taskId: string, blobId: string): string {
    return this.#http.url(route`/tasks/${taskId}/blobs/${blobId}`);
  }

  exportUrl(taskId: string): string {
    return this.#http.url(route`/tasks/${taskId}/export`);
  }

  sendMessage(taskId: string, request: MessageRequest, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${taskId}/messages`, request, options);
  }

  cancelTask(id: string, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${id}/cancel`, undefined, options);
  }

  compactTask(id: string, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${id}/compact`, undefined, options);
  }

  retryTask(id: string, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${id}/retry`, undefined, options);
  }

  rewindTask(id: string, request: RewindRequest, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${id}/rewind`, request, options);
  }

  forkTask(id: string, request: RewindRequest, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/tasks/${id}/fork`, request, options);
  }

  listApprovals(query?: Partial<ApprovalQuery>): Promise<Page<Approval>> {
    return this.#http.get("/approvals", query);
  }

  getApproval(id: string): Promise<Approval> {
    return this.#http.get(route`/approvals/${id}`);
  }

  decideApproval(id: string, request: DecisionRequest): Promise<Approval> {
    return this.#http.write("POST", route`/approvals/${id}/decision`, request);
  }

  /**
   * A task's events for `for await`, each once and in order, across dropped connections and restarts, until the
   * task ends. Ignore the types that you do not know. With `live`, streamed text comes between them.
   */
  events(taskId: string, options?: EventsOptions & { live?: false }): AsyncGenerator<TaskEvent, void>;
  events(
    taskId: string,
    options: EventsOptions & { live: boolean },
  ): AsyncGenerator<TaskEvent | LiveEvent, void>;
  events(taskId: string, options: EventsOptions = {}): AsyncGenerator<TaskEvent | LiveEvent, void> {
    return taskEvents(this, taskId, options);
  }

  /** Resolves with the task once it has ended, whether it finished, failed or was cancelled. */
  waitForTask(taskId: string, options: Omit<EventsOptions, "after"> = {}): Promise<Task> {
    return waitForTask(this, taskId, options);
  }

  /** Delivers each of a task's events and each piece of its live text once, across dropped connections. */
  followTask(taskId: string, follower: TaskFollower): Following {
    return followTask(this.#options, taskId, follower);
  }

  watchTasks(watcher: TaskWatcher): Following {
    return watchTasks(this.#options, watcher);
  }
}
