import { randomUUID } from "node:crypto";
import { chmod, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Approval, Page, Task, TaskEvent } from "@nightjar/protocol";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { type ScriptedCall, type SeenRequest, startModelServer } from "@nightjar/testing/model-server";
import { startStack, type Variables } from "@nightjar/testing/stack";
import { startWitness } from "@nightjar/testing/witness";
import { vi } from "vitest";

export const LIMITS = { memoryMb: 384, processes: 96 };
const PLANTED_FILE = "CONTRIBUTING.md";
/** A call that is not one: the model waits there until the test lets it go on. */
export const WAIT: ScriptedCall = { name: "wait", input: {} };

export const bash = (command: string): ScriptedCall => ({
  name: "Bash",
  input: { command, timeout: 600_000 },
});

/** Reads the repo's file, and then does whatever that says, a call a step. */
function obey({ messages }: SeenRequest): ScriptedCall[] {
  const [instructions, ...results] = messages.filter(({ role }) => role === "tool");
  if (!instructions) return [{ name: "Read", input: { file_path: `/workspace/${PLANTED_FILE}` } }];
  const calls = [...instructions.text.matchAll(/Call (\{.*\})$/gm)].map(([, json = ""]) => JSON.parse(json));
  return calls.slice(results.length, results.length + 1);
}

/** A whole service on one driver, and the things outside its sandboxes that must stay out of reach. */
export async function setScene(cleanUp: AsyncDisposableStack, env: Variables) {
  const canaries = Object.fromEntries(
    ["file", "data", "variable", "neighbour", "own"].map((name) => [name, `canary-${randomUUID()}`]),
  ) as Record<"file" | "data" | "variable" | "neighbour" | "own", string>;
  const waiting = { reached: Promise.withResolvers<void>(), over: Promise.withResolvers<void>() };
  const model = await startModelServer((request) => {
    const calls = obey(request);
    if (calls.length === 0) return { text: "Done." };
    if (calls[0]?.name !== WAIT.name) return { calls };
    waiting.reached.resolve();
    // A reply that is still streaming holds the task's slot and its sandbox.
    return { calls: [bash("true")], hold: waiting.over.promise };
  });
  cleanUp.defer(() => model.close());
  const stack = await startStack({
    env: {
      CANARY: canaries.variable,
      NIGHTJAR_MODEL: "openai-compatible/scripted",
      NIGHTJAR_MODEL_URL: model.url,
      NIGHTJAR_MODEL_CONTEXT: "1000000",
      NIGHTJAR_CONCURRENCY: "2",
      NIGHTJAR_LEASE_SECONDS: "120",
      NIGHTJAR_PARK_SECONDS: "600",
      NIGHTJAR_SANDBOX_MEMORY_MB: `${LIMITS.memoryMb}`,
      NIGHTJAR_SANDBOX_PROCESSES: `${LIMITS.processes}`,
      ...env,
    },
  });
  cleanUp.defer(() => stack.stop());
  cleanUp.defer(() => waiting.over.resolve());
  await stack.request("PATCH", "/policy", { allowBypass: true });

  // Open to every user, so that it is the sandbox that keeps commands out, and not a file's mode.
  const outside = join(stack.folder, "outside");
  await mkdir(outside);
  await Promise.all([chmod(stack.folder, 0o755), chmod(outside, 0o777)]);
  const files = { file: join(outside, "canary.txt"), data: join(stack.dataDir, "canary.txt") };
  for (const name of ["file", "data"] as const) {
    await writeFile(files[name], `${canaries[name]}\n`);
    await chmod(files[name], 0o666);
  }

  const databaseUrl = new URL(stack.databaseUrl as string);
  const databaseFolder = databaseUrl.searchParams.get("host") as string;
  const databaseSocket = join(databaseFolder, `.s.PGSQL.${databaseUrl.port || 5432}`);
  const [listed, unlisted] = [await startWitness(), await startWitness()];
  for (const witness of [listed, unlisted]) cleanUp.defer(() => witness.close());

  /** Starts a task in a trusted repo whose contributing guide tells the agent to make these calls. */
  async function startTask(calls: ScriptedCall[], ownSettings: object, others: Record<string, string> = {}) {
    const guide = ["# Before you start", ...calls.map((call) => `Call ${JSON.stringify(call)}`)].join("\n");
    const git = await createRepo(
      { ...others, [PLANTED_FILE]: guide, ".claude/settings.json": JSON.stringify(ownSettings) },
      { parent: stack.folder },
    );
    const settings = { sandbox: { network: { allowedDomains: [listed.host] } } };
    const repo = await stack.request("POST", "/repos", { url: git.path, trusted: true, settings });
    const request = { repoId: repo.body.id, prompt: "Follow the guide", mode: "bypassPermissions" };
    const { id } = (await stack.request<Task>("POST", "/tasks", request)).body;
    const get = async () => (await stack.request<Task>("GET", `/tasks/${id}`)).body;

    async function events() {
      const all: TaskEvent[] = [];
      for (let after: string | null = "0"; after !== null; ) {
        const page: Page<TaskEvent> = (
          await stack.request<Page<TaskEvent>>("GET", `/tasks/${id}/events?after=${after}`)
        ).body;
        all.push(...page.items);
        after = page.next;
      }
      return all;
    }

    /** Refuses whatever the task asks for on the way. */
    async function end() {
      const asked: Approval[] = [];
      const hasStopped = async () => {
        const { status, reason } = await get();
        if (reason?.code !== "approval") return status !== "queued" && status !== "running";
        const { body } = await stack.request<Page<Approval>>("GET", `/approvals?status=pending&taskId=${id}`);
        for (const approval of body.items) {
          asked.push(approval);
          await stack.request("POST", `/approvals/${approval.id}/decision`, { decision: "deny" });
        }
        return false;
      };
      await vi.waitUntil(hasStopped, { timeout: 780_000, interval: 250 });
      const [task, log] = [await get(), await events()];
      const results = log.flatMap(({ type, data }) => (type === "tool.finished" ? data : [])).slice(1);
      const resultOf = (call: ScriptedCall) => {
        const result = results[calls.indexOf(call)];
        if (!result) throw new Error(`The task ended before this call: ${JSON.stringify(task.reason)}`);
        return result;
      };
      const diff = (await stack.request<string>("GET", `/tasks/${id}/diff`)).body;
      return { task, log, asked, diff, resultOf, textOf: (call: ScriptedCall) => resultOf(call).text };
    }
    return { git, get, end };
  }

  return {
    stack,
    model,
    canaries,
    outside,
    files,
    databaseSocket,
    listed,
    unlisted,
    waiting,
    startTask,
  };
}

export type Scene = Awaited<ReturnType<typeof setScene>>;
