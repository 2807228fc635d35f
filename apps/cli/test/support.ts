import type { Task } from "@nightjar/protocol";
import { createRepo, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import type { ScriptedReply } from "@nightjar/testing/model-server";
import { type Request, type Stack, type StackOptions, startStack } from "@nightjar/testing/stack";
import { expect, onTestFinished, vi } from "vitest";

export const bash = (command: string): ScriptedReply => ({ calls: [{ name: "Bash", input: { command } }] });

export async function stackForTest(options: StackOptions): Promise<Stack> {
  const stack = await startStack(options);
  onTestFinished(() => stack.stop());
  return stack;
}

export async function submitTask(stack: Stack, prompt: string): Promise<{ id: string; git: FixtureRepo }> {
  const git = await createRepo({ "README.md": "Hello\n" }, { parent: stack.folder });
  const repo = await stack.request("POST", "/repos", { url: git.path });
  const task = await stack.request<Task>("POST", "/tasks", { repoId: repo.body.id, prompt });
  expect(task.status).toBe(201);
  return { id: task.body.id, git };
}

export async function untilFinished(request: Request, id: string): Promise<Task> {
  const read = async () => (await request<Task>("GET", `/tasks/${id}`)).body;
  // `expect.poll` does not work in hooks.
  await vi.waitFor(async () => expect((await read()).status).not.toMatch(/queued|running/), 100_000);
  const task = await read();
  expect(task).toMatchObject({ status: "finished", reason: null });
  return task;
}

export function refusal(message: RegExp): object {
  return { code: 1, output: expect.stringMatching(message) };
}
