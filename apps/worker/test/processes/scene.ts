import { randomUUID } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { EventData, EventType, TaskStatus } from "@nightjar/protocol";
import { type DeploymentOptions, startDeployment } from "@nightjar/testing/deployment";
import type { ScriptedReply, SeenRequest } from "@nightjar/testing/model-server";
import { hasRedis, startRedis } from "@nightjar/testing/redis";
import { requires } from "@nightjar/testing/requirements";
import type { StackProcess } from "@nightjar/testing/stack";
import { vi } from "vitest";

// A test here starts several processes, each of which a busy machine slows down.
vi.setConfig({ testTimeout: 400_000 });

export const HAS_REDIS = requires("redis-server", hasRedis);
export const BACKENDS = HAS_REDIS ? (["Postgres", "Redis"] as const) : (["Postgres"] as const);
/** For a worker whose lease is meant to lapse. Any other keeps its lease for longer than a test lasts. */
export const SHORT_LEASE = { NIGHTJAR_LEASE_SECONDS: "5" };
export const ASK = { ask: ["Bash(tee:*)"] };
export const FILES = { ".gitignore": "built/\n", "notes.txt": "Notes\n" };

type Reply = ScriptedReply | ((request: SeenRequest) => ScriptedReply);

export function bash(...commands: string[]): ScriptedReply {
  return { calls: commands.map((command) => ({ name: "Bash", input: { command } })) };
}

export function until(condition: () => unknown): Promise<unknown> {
  return vi.waitUntil(condition, { timeout: 100_000, interval: 50 });
}

export function disksOf({ dataDir }: StackProcess): Promise<string[]> {
  return readdir(join(dataDir, "sandboxes", "disks"));
}

/** A real API, to which tests add real workers. Each task has a script of its own. */
export async function startScene(
  backend: (typeof BACKENDS)[number],
  options: Partial<Omit<DeploymentOptions, "script">> = {},
) {
  await using parts = new AsyncDisposableStack();
  const redis = backend === "Redis" ? parts.adopt(await startRedis(), ({ stop }) => stop()) : null;
  const scripts = new Map<string, { replies: Reply[]; requests: SeenRequest[] }>();
  const holds = new Map<string, Promise<void>>();

  function script(request: SeenRequest): ScriptedReply {
    const [, own] =
      [...scripts].find(([key]) => request.messages.some(({ text }) => text.includes(key))) ?? [];
    own?.requests.push(request);
    const reply = own?.replies[request.messages.filter(({ role }) => role === "assistant").length];
    return typeof reply === "function" ? reply(request) : (reply ?? { text: "Done." });
  }

  const env = {
    ...{ NIGHTJAR_REDIS_URL: redis?.url, NIGHTJAR_CONCURRENCY: "4" },
    ...{ NIGHTJAR_LEASE_SECONDS: "600", NIGHTJAR_PARK_SECONDS: "600", ...options.env },
  };
  const deployment = parts.use(await startDeployment({ files: FILES, ...options, script, env }));
  const { client, git, repo, witness } = deployment;
  witness.onRequest = (path) => witness.count(path) === 1 && holds.get(path);

  /** Keeps the first request for a path from being answered, until it is released. */
  function hold(path: string) {
    const { promise, resolve } = Promise.withResolvers<void>();
    holds.set(path, promise);
    kept.defer(resolve);
    return { reached: () => until(() => witness.count(path) > 0), release: resolve };
  }

  /** A reply is chosen by how many the conversation holds, so a repeated request gets the same one. */
  function learn(...replies: Reply[]) {
    const prompt = randomUUID();
    const requests: SeenRequest[] = [];
    scripts.set(prompt, { replies, requests });
    return { prompt, requests };
  }

  async function submit(...replies: Reply[]) {
    const { prompt, requests } = learn(...replies);
    const { id, branch } = await client.createTask({ repoId: repo.id, prompt });
    const all = async <Type extends EventType>(type: Type) =>
      (await deployment.events(id)).flatMap((event) =>
        event.type === type ? [event.data as EventData<Type>] : [],
      );
    async function reaches(wanted: TaskStatus) {
      await until(async () => [wanted, "failed"].includes((await client.getTask(id)).status));
      const { status, reason } = await client.getTask(id);
      if (status !== wanted) throw new Error(`The task is ${status}: ${reason?.message}`);
    }
    return {
      ...{ id, branch, requests, all, reaches },
      outcomes: async () => (await all("tool.finished")).map(({ outcome }) => outcome),
      /** Each with its reason, if it has one. */
      statuses: async () => (await all("status.changed")).map(({ status, reason }) => reason?.code ?? status),
      told: (role: "user" | "tool") =>
        requests.at(-1)?.messages.flatMap((message) => (message.role === role ? message.text : [])) ?? [],
      commits: async () => (await git.git("rev-list", `main..${branch}`, "--")).split("\n"),
      delivered: () => reaches("finished").then(() => git.filesAt(branch)),
    };
  }

  const kept = parts.move();
  return { ...deployment, redis, hold, learn, submit, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}

/** A reply that stays open the first time that it is asked for. */
export function stalledOnce(reply: ScriptedReply): Reply {
  let asked = 0;
  return () => (asked++ === 0 ? { text: "Thinking it over.", hold: new Promise(() => {}) } : reply);
}

export type Scene = Awaited<ReturnType<typeof startScene>>;
export type SceneTask = Awaited<ReturnType<Scene["submit"]>>;
