import type {
  ChangePasswordRequest,
  CreateModelRequest,
  CreateRepoRequest,
  CreateSecretRequest,
  FirstAdminRequest,
  ForgeAccess,
  Me,
  ModelQuery,
  Page,
  PageQuery,
  PolicyTest,
  PolicyTestRequest,
  Proposal,
  Repo,
  RepoAccess,
  RepoForge,
  SavedModel,
  Secret,
  ServerPolicyReply,
  SignInRequest,
  SignInState,
  SystemInfo,
  Task,
  UpdateForgeRequest,
  UpdateModelRequest,
  UpdatePolicyRequest,
  UpdateRepoRequest,
} from "@nightjar/protocol";
import { type CreateOptions, type Http, route } from "./http.ts";

/** The client's calls on what tasks need first: an account, models, repos and the policy. */
export class SetupCalls {
  readonly #http: Http;

  constructor(http: Http) {
    this.#http = http;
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

  deleteModel(id: string): Promise<void> {
    return this.#http.delete(route`/models/${id}`);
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
  deleteRepo(id: string): Promise<void> {
    return this.#http.delete(route`/repos/${id}`);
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

  deleteSecret(repoId: string, name: string): Promise<void> {
    return this.#http.delete(route`/repos/${repoId}/secrets/${name}`);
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
}
