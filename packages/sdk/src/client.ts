import type {
  Approval,
  ApprovalQuery,
  BestOf,
  ChangePasswordRequest,
  CreateBestOfRequest,
  CreateModelRequest,
  CreateRepoRequest,
  CreateSecretRequest,
  CreateTaskRequest,
  DecisionRequest,
  DiffQuery,
  EventQuery,
  FirstAdminRequest,
  ForgeAccess,
  Me,
  MessageRequest,
  ModelQuery,
  Page,
  PageQuery,
  PolicyTest,
  PolicyTestRequest,
  Proof,
  Proposal,
  Repo,
  RepoAccess,
  RepoForge,
  ReviewRequest,
  RewindRequest,
  SavedModel,
  Secret,
  ServerPolicyReply,
  SignInRequest,
  SignInState,
  SystemInfo,
  Task,
  TaskEvent,
  TaskQuery,
  UpdateForgeRequest,
  UpdateModelRequest,
  UpdatePolicyRequest,
  UpdateRepoRequest,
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
import type { Following } from "./socket.ts";
import { type EventsOptions, type LiveEvent, taskEvents, waitForTask } from "./task-events.ts";

/** One method for each route. A call rejects with `ApiError` or `UnreachableError`. */
export class NightjarClient {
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
    this.#options = options;
    this.#http = new Http(options);
    this.people = new PeopleCalls(this.#http);
    this.budgets = new BudgetsCalls(this.#http);
    this.insights = new InsightsCalls(this.#http);
    this.batches = new BatchesCalls(this.#http);
    this.reports = new ReportsCalls(this.#http);
    this.agentConfig = new AgentConfigCalls(this.#http);
    this.slack = new SlackCalls(this.#http);
    this.terminal = new TerminalCalls(this.#http);
    this.attachments = new AttachmentsCalls(this.#http);
    this.extensions = new ExtensionsCalls(this.#http);
  }

  signInState(): Promise<SignInState> {
    return this.#http.get("/auth/state");
  }

  createFirstAdmin(request: FirstAdminRequest): Promise<Me> {
    return this.#http.write("POST", "/auth/first-admin", request);
  }

  signIn(request: SignInRequest): Promise<Me> {
    return this.#http.write("POST", "/auth/sign-in", request);
  }

  async signOut(): Promise<void> {
    await this.#http.send("POST", this.#http.url("/auth/sign-out"));
  }

  /** Needs a session, and ends the account's other ones. */
  async changePassword(request: ChangePasswordRequest): Promise<void> {
    await this.#http.send("POST", this.#http.url("/auth/password"), request);
  }

  me(): Promise<Me> {
    return this.#http.get("/me");
  }

  system(): Promise<SystemInfo> {
    return this.#http.get("/system");
  }

  listModels(query?: Partial<ModelQuery>): Promise<Page<SavedModel>> {
    return this.#http.get("/models", query);
  }

  /** The service tries one real tool call first, which can take minutes with a local model. */
  createModel(request: CreateModelRequest, options?: CreateOptions): Promise<SavedModel> {
    return this.#http.create("/models", request, options);
  }

  updateModel(id: string, request: UpdateModelRequest): Promise<SavedModel> {
    return this.#http.write("PATCH", route`/models/${id}`, request);
  }

  async deleteModel(id: string): Promise<void> {
    await this.#http.send("DELETE", this.#http.url(route`/models/${id}`));
  }

  listRepos(query?: Partial<PageQuery>): Promise<Page<Repo>> {
    return this.#http.get("/repos", query);
  }

  createRepo(request: CreateRepoRequest, options?: CreateOptions): Promise<Repo> {
    return this.#http.create("/repos", request, options);
  }

  getRepo(id: string): Promise<Repo> {
    return this.#http.get(route`/repos/${id}`);
  }

  updateRepo(id: string, request: UpdateRepoRequest): Promise<Repo> {
    return this.#http.write("PATCH", route`/repos/${id}`, request);
  }

  /** Deletes its tasks too. */
  async deleteRepo(id: string): Promise<void> {
    await this.#http.send("DELETE", this.#http.url(route`/repos/${id}`));
  }

  testRepoAccess(id: string): Promise<RepoAccess> {
    return this.#http.write("POST", route`/repos/${id}/access`);
  }

  /** Reads the default branch and saves nothing: pass what you keep of it to `updateRepo`. */
  proposeEnvironment(repoId: string): Promise<Proposal> {
    return this.#http.write("POST", route`/repos/${repoId}/proposal`);
  }

  /** Follow it as any task. Its report is the event `rehearsal.finished`. */
  rehearse(repoId: string, options?: CreateOptions): Promise<Task> {
    return this.#http.create(route`/repos/${repoId}/rehearsals`, undefined, options);
  }

  getForge(repoId: string): Promise<RepoForge> {
    return this.#http.get(route`/repos/${repoId}/forge`);
  }

  updateForge(repoId: string, request: UpdateForgeRequest): Promise<RepoForge> {
    return this.#http.write("PATCH", route`/repos/${repoId}/forge`, request);
  }

  testForgeAccess(repoId: string): Promise<ForgeAccess> {
    return this.#http.write("POST", route`/repos/${repoId}/forge/access`);
  }

  /** The old secret is refused from then on. */
  replaceWebhookSecret(repoId: string): Promise<RepoForge> {
    return this.#http.write("POST", route`/repos/${repoId}/forge/webhook-secret`);
  }

  listSecrets(repoId: string): Promise<Page<Secret>> {
    return this.#http.get(route`/repos/${repoId}/secrets`);
  }

  /** Replaces a secret of the same name. */
  saveSecret(repoId: string, request: CreateSecretRequest): Promise<Secret> {
    return this.#http.write("POST", route`/repos/${repoId}/secrets`, request);
  }

  async deleteSecret(repoId: string, name: string): Promise<void> {
    await this.#http.send("DELETE", this.#http.url(route`/repos/${repoId}/secrets/${name}`));
  }

  getPolicy(): Promise<ServerPolicyReply> {
    return this.#http.get("/policy");
  }

  updatePolicy(request: UpdatePolicyRequest): Promise<ServerPolicyReply> {
    return this.#http.write("PATCH", "/policy", request);
  }

  testPolicy(request: PolicyTestRequest): Promise<PolicyTest> {
    return this.#http.write("POST", "/policy/test", request);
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
  async deleteTask(id: string): Promise<void> {
    await this.#http.send("DELETE", this.#http.url(route`/tasks/${id}`));
  }

  listEvents(taskId: string, query?: Partial<EventQuery>): Promise<Page<TaskEvent>> {
    return this.#http.get(route`/tasks/${taskId}/events`, query);
  }

  /** For reading. To apply it, save the bytes at `diffUrl`: a patch need not be UTF-8. */
  async getDiff(taskId: string, query?: DiffQuery): Promise<string> {
    return this.#http.read(await this.#http.send("GET", this.diffUrl(taskId, query)), "text");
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
