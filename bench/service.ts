import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startPostgres } from "@nightjar/postgres";
import { hasEnded, type Task } from "@nightjar/protocol";
import { openStore, type Store } from "@nightjar/store";
import { type Deployment, type DeploymentOptions, startDeployment } from "@nightjar/testing/deployment";
import type { ScriptedCall, SeenRequest } from "@nightjar/testing/model-server";
import { pino } from "pino";

const SECRET_KEY = "the-benchmark-holds-no-secret-worth-keeping-0123456789";
const ADMIN = { name: "Admin", email: "admin@example.test", password: "a long enough password" };
const POLL_MS = 250;
const GIVE_UP_MS = 15 * 60_000;

export interface Service extends Deployment {
  /** The first admin's session, as a Cookie header. */
  cookie: string;
  /** For standing in for a worker. */
  store: Store;
  /** Resolves with the task once it has ended or waits. */
  settled(taskId: string): Promise<Task>;
}

export async function until(what: string, isSo: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + GIVE_UP_MS;
  while (!(await isSo())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(POLL_MS);
  }
}

export function bash(command: string): ScriptedCall {
  return { name: "Bash", input: { command } };
}

export function repliesIn({ messages }: SeenRequest): number {
  return messages.filter(({ role }) => role === "assistant").length;
}

export function mustBe(status: Task["status"], task: Task): void {
  if (task.status !== status)
    throw new Error(`A task is ${task.status}, not ${status}. ${task.reason?.message ?? ""}`);
}

async function signInFirstAdmin({ url, firstAdminLink }: Deployment["api"]): Promise<string> {
  const response = await fetch(`${url}/api/v1/auth/first-admin`, {
    method: "POST",
    headers: { "content-type": "application/json", origin: url },
    body: JSON.stringify({ ...ADMIN, token: firstAdminLink?.split("#token=")[1] }),
  });
  if (!response.ok) throw new Error(`The first admin was refused: ${await response.text()}`);
  return response.headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}

/** A Postgres that syncs to disk, the real `nightjar api`, a git server and a scripted model. Add the worker. */
export async function startService(options: DeploymentOptions): Promise<Service> {
  await using parts = new AsyncDisposableStack();
  const folder = parts.adopt(await mkdtemp(join(tmpdir(), "nightjar-bench-")), (made) =>
    rm(made, { recursive: true }),
  );
  const { url: databaseUrl } = parts.adopt(await startPostgres({ folder }), (server) => server.stop());
  const env = { ...options.env, NIGHTJAR_DATABASE_URL: databaseUrl, NIGHTJAR_SECRET_KEY: SECRET_KEY };
  const deployment = parts.use(await startDeployment({ ...options, env }));
  const store = parts.adopt(
    await openStore({ databaseUrl, redisUrl: null, secretKey: SECRET_KEY, logger: pino({ level: "warn" }) }),
    (opened) => opened.close(),
  );
  const cookie = await signInFirstAdmin(deployment.api);

  async function settled(taskId: string): Promise<Task> {
    await until("a task has ended or waits", async () => {
      const { status } = await store.tasks.get(taskId);
      return hasEnded(status) || status === "waiting";
    });
    return deployment.client.getTask(taskId);
  }
  const kept = parts.move();
  return { ...deployment, cookie, store, settled, [Symbol.asyncDispose]: () => kept.disposeAsync() };
}
