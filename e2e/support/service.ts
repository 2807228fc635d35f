import type { CreateRepoRequest, CreateTaskRequest, Repo, Task } from "@nightjar/protocol";
import { NightjarClient } from "@nightjar/sdk";
import { createRepo, type FixtureFiles, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import { type ModelServer, type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { type Stack, startStack, type Variables } from "@nightjar/testing/stack";
import { type Browser, type BrowserContextOptions, type Page, request } from "playwright-core";
import { afterAll, beforeAll } from "vitest";
import { launchBrowser, openPage } from "./browser.ts";
import { type Replies, scriptOf } from "./script.ts";
import { TaskPage } from "./task-page.ts";

export const ADMIN = { name: "Admin", email: "admin@example.test", password: "a long enough password" };
export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

type TaskFields = Omit<CreateTaskRequest, "repoId" | "prompt">;

/** A running service with a model and an admin, and a browser, shared by the tests of one suite. */
export class Service {
  readonly replies: Replies = new Map();
  stack!: Stack;
  model!: ModelServer;
  api!: NightjarClient;
  #browser!: Browser;
  #session: BrowserContextOptions["storageState"];

  constructor(env: Variables = {}) {
    beforeAll(() => this.#start(env));
    afterAll(() => Promise.all([this.#browser?.close(), this.stack?.stop(), this.model?.close()]));
  }

  /** Signed in, unless `storageState` says otherwise. */
  async open(path: string, options: BrowserContextOptions = {}): Promise<Page> {
    const page = await this.newPage(options);
    await page.goto(path);
    return page;
  }

  newPage(options: BrowserContextOptions = {}): Promise<Page> {
    return openPage(this.#browser, { baseURL: this.stack.url, storageState: this.#session, ...options });
  }

  async addModel(id: string): Promise<void> {
    await this.api.createModel({
      name: `anthropic/${id}`,
      url: this.model.url,
      key: "unchecked",
      contextTokens: 200_000,
      prices: { input: 1, output: 10, cacheRead: 1, cacheWrite: 1 },
    });
  }

  async addRepo(
    fields: Partial<CreateRepoRequest> = {},
    files: FixtureFiles = {},
  ): Promise<{ git: FixtureRepo; repo: Repo }> {
    const git = await createRepo({ "README.md": "# Shop\n", ...files }, { parent: this.stack.folder });
    return { git, repo: await this.api.createRepo({ url: git.path, ...fields }) };
  }

  /** On a new repo. */
  async addTask(
    prompt: string,
    replies: ScriptedReply[],
    fields: TaskFields = {},
  ): Promise<Task & { git: FixtureRepo }> {
    this.replies.set(prompt, replies);
    const { git, repo } = await this.addRepo();
    return { ...(await this.api.createTask({ repoId: repo.id, prompt, ...fields })), git };
  }

  async openTask({ id }: Pick<Task, "id">, options?: BrowserContextOptions): Promise<TaskPage> {
    return new TaskPage(await this.open(`/tasks/${id}`, options));
  }

  async #start(env: Variables): Promise<void> {
    this.model = await startModelServer(scriptOf(this.replies));
    this.#browser = await launchBrowser();
    this.stack = await startStack({ env: { NIGHTJAR_CONCURRENCY: "2", ...env } });
    const { url, token, firstAdminLink } = this.stack;
    this.api = new NightjarClient({ baseUrl: url, token });
    await this.addModel("scripted");
    const visitor = await request.newContext({ baseURL: url, extraHTTPHeaders: { origin: url } });
    const data = { ...ADMIN, token: firstAdminLink?.split("#token=")[1] };
    await visitor.post("/api/v1/auth/first-admin", { data, failOnStatusCode: true });
    this.#session = await visitor.storageState();
    await visitor.dispose();
  }
}
