import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { CreateRepoRequest, Repo, TaskEvent } from "@nightjar/protocol";
import { allItems, NightjarClient } from "@nightjar/sdk";
import { createRepo, type FixtureRepo } from "./git-fixtures.ts";
import { type GitHttpServer, startGitHttpServer } from "./git-server.ts";
import { type ModelScript, type ModelServer, startModelServer } from "./model-server.ts";
import { type Stack, type StackProcess, startStack, type Variables } from "./stack.ts";
import { reportPushes, startWitness, type Witness } from "./witness.ts";

export interface DeploymentOptions {
  script: ModelScript;
  files: Record<string, string>;
  repo?: Pick<CreateRepoRequest, "setup"> & { ask?: string[] };
  /** With a database URL among them, no test database is made. */
  env?: Variables;
  /** The first process is `nightjar up`, with its own Postgres and a worker. */
  allInOne?: boolean;
}

/** A real API with no worker yet, and the outside world of its tasks: a model, a git server and a witness. */
export interface Deployment extends AsyncDisposable {
  stack: Stack;
  api: StackProcess;
  client: NightjarClient;
  model: ModelServer;
  git: FixtureRepo;
  gitServer: GitHttpServer;
  witness: Witness;
  repo: Repo;
  /** Starts a process on an empty data folder. */
  start(part: "api" | "worker", env?: Variables): Promise<StackProcess>;
  events(taskId: string): Promise<TaskEvent[]>;
}

export async function startDeployment(options: DeploymentOptions): Promise<Deployment> {
  await using parts = new AsyncDisposableStack();
  const closing = <Server extends { close(): Promise<void> }>(server: Server): Server =>
    parts.adopt(server, () => server.close());
  const witness = closing(await startWitness());
  const model = closing(await startModelServer(options.script, { record: false }));
  const git = parts.adopt(await createRepo(options.files, { bare: true }), ({ remove }) => remove());
  await reportPushes(git, witness);
  const gitServer = closing(await startGitHttpServer(git));
  const env = {
    NIGHTJAR_SECRET_KEY: randomBytes(32).toString("hex"),
    NIGHTJAR_MODEL: "openai-compatible/scripted",
    NIGHTJAR_MODEL_URL: model.url,
    NIGHTJAR_MODEL_CONTEXT: "200000",
    ...options.env,
  };
  const database = options.allInOne || options.env?.NIGHTJAR_DATABASE_URL ? "embedded" : "test";
  const stack = parts.adopt(await startStack({ parts: [], env, database }), (started) => started.stop());
  let starts = 0;
  const start: Deployment["start"] = (part, own) =>
    stack.start(part, { NIGHTJAR_DATA_DIR: join(stack.folder, `${part}-${++starts}`), ...own });

  const api = await (options.allInOne ? stack.start("up") : start("api"));
  const client = new NightjarClient({ baseUrl: api.url, token: stack.token });
  const repo = await client.createRepo({
    url: gitServer.url,
    setup: options.repo?.setup,
    settings: {
      permissions: { ask: options.repo?.ask ?? [] },
      sandbox: { network: { allowedDomains: [witness.host] } },
    },
  });
  const kept = parts.move();
  return {
    ...{ stack, api, client, model, git, gitServer, witness, repo, start },
    events: (taskId) => allItems((after) => client.listEvents(taskId, { after: Number(after ?? 0) })),
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

/** Whether the worker's log says that it took the task, under that lease if one is named. */
export function tookTask(worker: StackProcess, taskId: string, lease?: number): boolean {
  return new RegExp(`"taskId":"${taskId}","lease":${lease ?? "\\d+"},"msg":"took a task"`).test(
    worker.output(),
  );
}
