import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Task, TaskEvent } from "@nightjar/protocol";
import { type Deployment, startDeployment } from "@nightjar/testing/deployment";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ApprovalClosedError, NightjarClient } from "../src/index.ts";

const ROOT = join(import.meta.dirname, "../../..");
const STEPS = [
  { name: "Write", input: { file_path: "fixed.txt", content: "fixed\n" } },
  { name: "Bash", input: { command: "touch unwanted.txt" } },
];

let deployment: Deployment;
let client: NightjarClient;

beforeAll(async () => {
  deployment = await startDeployment({
    files: { "README.md": "Shop\n" },
    script: ({ messages }) => {
      const call = STEPS[messages.filter(({ role }) => role === "assistant").length];
      return call ? { calls: [call] } : { text: "All is done here.", eventDelayMs: 100 };
    },
  });
  client = deployment.client;
  await deployment.start("worker");
});
afterAll(() => deployment?.[Symbol.asyncDispose]());

function createTask(): Promise<Task> {
  return client.createTask({ repoId: deployment.repo.id, prompt: "Fix it", mode: "default" });
}

async function tokenFor(name: string): Promise<{ id: string; secret: string }> {
  const teamIds = [deployment.repo.teamId];
  return client.people.createServiceToken({ name, scopes: ["read", "tasks", "approvals"], teamIds });
}

test("the ten lines in docs/sdk.md run a task and answer its approvals", async () => {
  const lines = /```ts\n(.*?)\n```/s.exec(await readFile(join(ROOT, "docs/sdk.md"), "utf8"))?.[1] ?? "";
  expect(lines.split("\n").length).toBeLessThanOrEqual(10);
  const { stdout } = await execa(process.execPath, ["--input-type=module-typescript"], {
    cwd: ROOT,
    input: lines,
    env: {
      NIGHTJAR_URL: deployment.api.url,
      NIGHTJAR_TOKEN: (await tokenFor("Script")).secret,
      REPO_ID: deployment.repo.id,
      NO_COLOR: "1",
    },
  });
  const task = (await client.listTasks()).items[0] as Task;
  const log = await deployment.events(task.id);
  expect(stdout.split("\n")).toEqual([...log.map(({ seq, type }) => `${seq} ${type}`), "unchecked"]);
  expect(await deployment.git.filesAt(task.branch)).toEqual({
    "README.md": "Shop\n",
    "fixed.txt": "fixed\n",
  });
});

test("a loop that joins late outlasts a killed API, another's decision and an earlier turn's end", async () => {
  const { id } = await createTask();
  await expect.poll(async () => (await client.getTask(id)).reason?.code).toBe("approval");
  const { lastSeq: after } = await client.getTask(id);
  const [seen, asked, reasons]: [TaskEvent[], string[], unknown[]] = [[], [], []];
  const events = client.events(id, {
    after,
    async onApproval(approval, { signal }) {
      asked.push(approval.kind === "tool" ? approval.tool : approval.kind);
      signal.addEventListener("abort", () => reasons.push(signal.reason));
      if (asked.length === 2) {
        await client.decideApproval(approval.id, { decision: "deny" });
        return new Promise(() => {});
      }
      deployment.api.kill("SIGKILL");
      await deployment.api.exited;
      void deployment.api.restart();
      return { decision: "allow" };
    },
  });
  for await (const event of events) seen.push(event);
  expect(seen).toEqual((await deployment.events(id)).slice(after));
  expect(asked).toEqual(["Write", "Bash"]);
  expect(reasons).toEqual([expect.any(ApprovalClosedError)]);
  expect(reasons[0]).toMatchObject({ decision: { decision: "deny" } });

  await client.sendMessage(id, { text: "And now?" });
  const replayed = await Array.fromAsync(client.events(id, { onApproval: () => expect.unreachable() }));
  expect(replayed).toEqual(await deployment.events(id));
  expect(await client.waitForTask(id)).toMatchObject({ status: "finished", turn: 2 });
  await expect(client.events(id, { after: 9999 }).next()).rejects.toThrow(RangeError);
});

test("a revoked token and an aborted signal each end the wait, and the task goes on", async () => {
  const { id } = await createTask();
  const token = await tokenFor("Revoked");
  const revoked = new NightjarClient({ baseUrl: deployment.api.url, token: token.secret }).waitForTask(id, {
    onApproval: async () => void (await client.people.revokeServiceToken(token.id)),
  });
  await expect(revoked).rejects.toMatchObject({ name: "ApiError", status: 401 });

  const leaving = new AbortController();
  const left = client.waitForTask(id, {
    signal: leaving.signal,
    onApproval: () => void leaving.abort("enough"),
  });
  await expect(left).rejects.toBe("enough");
  const refused = client.waitForTask(id, { onApproval: () => ({ decision: "allow", mode: "auto" }) });
  await expect(refused).rejects.toMatchObject({ status: 422 });
  expect((await client.listApprovals({ taskId: id })).items).toMatchObject([{ status: "pending" }]);
});
