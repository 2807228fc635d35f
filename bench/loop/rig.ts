import { setTimeout as sleep } from "node:timers/promises";
import { type CreateRepoRequest, hasEnded, type Task } from "@nightjar/protocol";
import { allItems, NightjarClient } from "@nightjar/sdk";
import { canRunDockerEngine, type DockerEngine, startDockerEngine } from "@nightjar/testing/docker-engine";
import { type StackProcess, startStack } from "@nightjar/testing/stack";
import { UsageError } from "../benchmark.ts";
import { type Call, type InstantModel, type Request, startInstantModel } from "./instant-model.ts";
import { createSourceTree } from "./source-tree.ts";

const DRIVERS = ["bubblewrap", "docker"] as const;
const POLL_MS = 100;

export type Driver = (typeof DRIVERS)[number];

export const DRIVERS_FLAG = { initial: DRIVERS.join(), about: "the sandboxes to measure; Docker needs root" };

export function readDrivers(text: string): Driver[] {
  const drivers = DRIVERS.filter((driver) => text.split(",").includes(driver));
  if (drivers.length === text.split(",").length) return drivers;
  throw new UsageError(`--drivers takes ${DRIVERS.join(" and ")}, joined by a comma.`);
}

export async function openEngine(): Promise<DockerEngine & AsyncDisposable> {
  if (!canRunDockerEngine()) throw new UsageError("This needs root, to start a Docker engine of its own.");
  const engine = await startDockerEngine();
  return { ...engine, [Symbol.asyncDispose]: engine.stop };
}

export interface Run {
  repoId: string;
  calls: Call[];
  onRequest(request: Request, step: number): void;
}

/** `nightjar up` as it is installed: its own Postgres, with fsync on. */
export interface Rig extends AsyncDisposable {
  model: InstantModel;
  client: NightjarClient;
  service: StackProcess;
  addRepo(files: number, options?: Pick<CreateRepoRequest, "setup">): Promise<string>;
  /** Rejects unless every call succeeded and the task finished. */
  runTask(run: Run): Promise<Task>;
}

/** On bubblewrap without an engine. */
export async function startRig(engine: DockerEngine | null, contextTokens = 200_000): Promise<Rig> {
  await using parts = new AsyncDisposableStack();
  const model = parts.use(await startInstantModel());
  const env = {
    NIGHTJAR_MODEL: "openai-compatible/instant",
    NIGHTJAR_MODEL_URL: model.url,
    NIGHTJAR_MODEL_CONTEXT: String(contextTokens),
    ...(engine && {
      NIGHTJAR_SANDBOX: "docker",
      NIGHTJAR_SANDBOX_IMAGE: engine.image,
      DOCKER_HOST: engine.host,
    }),
  };
  const stack = parts.adopt(await startStack({ env, parts: [], database: "embedded" }), (each) =>
    each.stop(),
  );
  const service = await stack.startUp();
  const client = new NightjarClient({ baseUrl: stack.url, token: stack.token });

  async function runTask({ repoId, calls, onRequest }: Run): Promise<Task> {
    let lastRequestAt = performance.now();
    model.play({
      calls,
      onRequest(request, step): void {
        lastRequestAt = request.arrivedAt;
        onRequest(request, step);
      },
    });
    let task = await client.createTask({ repoId, prompt: "Go.", limits: { maxSteps: calls.length + 1 } });
    while (!hasEnded(task.status) && task.status !== "waiting") {
      await sleep(POLL_MS);
      // Not while steps are being timed.
      if (performance.now() - lastRequestAt > 10 * POLL_MS) task = await client.getTask(task.id);
    }
    const events = await allItems((after) => client.listEvents(task.id, { after: Number(after ?? 0) }));
    const succeeded = events.filter(({ type, data }) => type === "tool.finished" && data.outcome === "ok");
    if (task.status === "finished" && succeeded.length === calls.length) return task;
    const cause = task.reason?.message ?? `${succeeded.length} of ${calls.length} calls succeeded`;
    throw new Error(`A task is ${task.status}: ${cause}`);
  }

  const kept = parts.move();
  return {
    ...{ model, client, service, runTask },
    async addRepo(files, options): Promise<string> {
      const { path } = await createSourceTree(files, stack.folder);
      return (await client.createRepo({ url: path, ...options })).id;
    },
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}
