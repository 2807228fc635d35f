import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  type CreateTaskRequest,
  type Decision,
  type EventOf,
  type EventType,
  type ServiceSettings,
  TaskEvent,
  type TaskStatus,
  type UpdateModelRequest,
} from "@nightjar/protocol";
import { removeTree } from "@nightjar/sandbox";
import { openStore, type RepoChanges } from "@nightjar/store";
import { createTestDatabase } from "@nightjar/testing/database";
import { createRepo } from "@nightjar/testing/git-fixtures";
import {
  type ModelScript,
  type ModelServerOptions,
  type ScriptedReply,
  type SeenRequest,
  startModelServer,
} from "@nightjar/testing/model-server";
import { multistream, pino } from "pino";
import { expect, onTestFinished } from "vitest";
import { startWorker, type WorkerOptions } from "../src/index.ts";
import { machineWith } from "./network/support.ts";

export const ADMIN = { id: null, name: "Admin" };
export const DONE = { text: "All done." };
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

export const call = (name: string, input: object | string): ScriptedReply => ({ calls: [{ name, input }] });
export const bash = (command: string) => call("Bash", { command });
export const write = (file_path: string, content: string) => call("Write", { file_path, content });

/** Answers by how many replies the conversation holds, so a repeated request gets the same answer. */
export function steps(...replies: (ScriptedReply | ModelScript)[]): ModelScript {
  return (request) => {
    const reply = replies[request.messages.filter(({ role }) => role === "assistant").length] ?? DONE;
    return typeof reply === "function" ? reply(request) : reply;
  };
}

export function textsOf(request: SeenRequest | undefined, role: "user" | "tool"): string[] {
  return request?.messages.filter((message) => message.role === role).map(({ text }) => text) ?? [];
}

export interface RigOptions {
  script: ModelScript;
  files?: Record<string, string | Uint8Array>;
  repo?: RepoChanges;
  model?: UpdateModelRequest & { name?: string };
  server?: ModelServerOptions;
  settings?: Partial<ServiceSettings>;
  network?: WorkerOptions["network"];
  machine?: WorkerOptions["machine"];
}

/** A real store, worker, sandbox and repo around a scripted model. It is taken down when the test ends. */
export async function startRig(options: RigOptions) {
  const cleanUp = new AsyncDisposableStack();
  onTestFinished(() => cleanUp.disposeAsync());
  const folder = cleanUp.adopt(await mkdtemp(join(tmpdir(), "nightjar-rig-")), removeTree);
  const database = cleanUp.adopt(await createTestDatabase(), ({ drop }) => drop());
  const warnings: object[] = [];
  const logger = pino(
    { level: "trace" },
    multistream([
      { level: "warn", stream: { write: (line) => warnings.push(JSON.parse(line)) } },
      { level: process.env.NIGHTJAR_LOG_LEVEL ?? "silent", stream: process.stdout },
    ]),
  );
  const base = {
    databaseUrl: database.url,
    redisUrl: options.settings?.redisUrl ?? null,
    secretKey: "a key for tests",
  };
  const store = cleanUp.adopt(await openStore({ ...base, logger }), ({ close }) => close());
  const model = cleanUp.adopt(await startModelServer(options.script, options.server), (server) =>
    server.close(),
  );
  await store.models.create({
    name: "openai-compatible/scripted",
    url: model.url,
    key: "key",
    contextTokens: 200_000,
    ...options.model,
  });
  const git = await createRepo(options.files ?? { "README.md": "Hello\n" }, { parent: folder });
  const repo = await store.repos.create({ name: "repo", url: git.path, ...options.repo });

  async function addWorker(dataDir = "data", own: Partial<ServiceSettings> = {}) {
    const settings: ServiceSettings = {
      ...{
        version: "0",
        host: "",
        port: 0,
        publicUrl: null,
        adminToken: null,
        model: null,
        localRepoFolders: [],
      },
      ...{
        sandbox: "bubblewrap",
        sandboxImage: null,
        sandboxMemoryMb: 2048,
        sandboxCpus: 2,
        sandboxProcesses: 1024,
      },
      ...{ dockerRuntime: null, microvmImage: null, microvmAccel: "tcg" },
      ...{ upstreamProxy: null, caFile: null, search: null },
      ...{ concurrency: 2, leaseSeconds: 15, parkSeconds: 600, taskDiskMb: 1024, environmentDiskMb: 4096 },
      ...{ workerCpus: 4, workerMemoryMb: 8192 },
      ...{ workspaceRetentionDays: 7, taskRetentionDays: null, dataDir: join(folder, dataDir) },
      ...base,
      ...options.settings,
      ...own,
    };
    return cleanUp.adopt(
      await startWorker({
        settings,
        store,
        logger,
        network: options.network,
        machine: options.machine ?? machineWith({}),
      }),
      (worker) => worker.stop(),
    );
  }

  async function events(id: string) {
    const { items } = await store.tasks.events(id, { after: 0, limit: 1_000_000 });
    return items.map((event) => TaskEvent.parse(event));
  }

  async function submit(request: Partial<CreateTaskRequest> = {}) {
    const { id } = await store.commands.create({ repoId: repo.id, prompt: "Do the task", ...request }, ADMIN);
    return follow(id);
  }

  function follow(id: string) {
    const get = () => store.tasks.get(id);
    const all = async <Type extends EventType>(type: Type) =>
      (await events(id)).filter((event): event is EventOf<Type> => event.type === type);
    /** Waits until the task has come to rest, and fails at once if that is in another status. */
    async function settles(status: TaskStatus, code?: string) {
      await expect.poll(async () => (await get()).status).not.toMatch(/queued|running/);
      const task = await get();
      expect({ status: task.status, code: code && task.reason?.code }, task.reason?.message).toEqual({
        status,
        code,
      });
      return task;
    }
    async function approval() {
      await settles("waiting", "approval");
      const { items } = await store.approvals.list({ taskId: id, status: "pending", limit: 10 });
      expect(items).toHaveLength(1);
      return items[0] as (typeof items)[number];
    }
    async function decide(decision: Partial<Decision> = {}) {
      const pending = await approval();
      await store.approvals.decide(pending.id, {
        decision: "allow",
        scope: "once",
        expired: false,
        by: ADMIN,
        ...decision,
      });
      return pending;
    }
    return {
      ...{ id, get, all, settles, approval, decide },
      events: () => events(id),
      logs: (type: EventType, count = 1) =>
        expect.poll(async () => (await all(type)).length).toBeGreaterThanOrEqual(count),
      reaches: (status: TaskStatus) => expect.poll(async () => (await get()).status).toBe(status),
      say: (text: string) => store.commands.message(id, text, ADMIN),
      diff: async () => String(await store.tasks.diff(id)),
      delivered: async () => git.filesAt((await settles("finished")).branch),
    };
  }

  return { folder, store, model, git, repo, warnings, addWorker, submit, follow, worker: await addWorker() };
}
