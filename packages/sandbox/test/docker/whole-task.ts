import { createServer } from "node:http";
import type { Task, TaskEvent } from "@nightjar/protocol";
import type { DockerEngine } from "@nightjar/testing/docker-engine";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { type ScriptedReply, startModelServer } from "@nightjar/testing/model-server";
import { startStack } from "@nightjar/testing/stack";
import { expect, onTestFinished, test } from "vitest";
import { isRunningOnHost, serve } from "../support.ts";

const bash = (command: string): ScriptedReply => ({ calls: [{ name: "Bash", input: { command } }] });

export function describeWholeTask(engine: () => DockerEngine): void {
  test("a task comes back as a branch, and what its killed worker left in the engine is reaped", async () => {
    const { docker, host, image } = engine();
    const containers = async (): Promise<string> => docker("ps", "--all", "--quiet");
    const volumes = async (): Promise<string> => docker("volume", "ls", "--quiet");
    const { port } = await serve(createServer((_, response) => response.end("from the mirror\n")));
    const sleeper = `sleep 441.${process.pid}`;
    const replies = [
      { calls: [{ name: "Write", input: { file_path: "/workspace/new.txt", content: "written\n" } }] },
      bash(`curl -sS http://localhost:${port}/ >fetched.txt; whoami >user.txt`),
      { text: "Done." },
      // A guest that is stopped cannot notice that its link has closed, so only the reaper can end it.
      bash(`kill -STOP $PPID; ${sleeper}`),
      bash("cat new.txt ~/set-up >again.txt"),
    ];
    const model = await startModelServer(
      ({ messages }) =>
        replies[messages.filter(({ role }) => role === "assistant").length] ?? { text: "Done again." },
    );
    onTestFinished(() => model.close());
    const stack = await startStack({
      env: {
        DOCKER_HOST: host,
        NIGHTJAR_SANDBOX: undefined,
        NIGHTJAR_SANDBOX_IMAGE: image,
        NIGHTJAR_MODEL: "openai-compatible/scripted",
        NIGHTJAR_MODEL_URL: model.url,
        NIGHTJAR_MODEL_CONTEXT: "200000",
        NIGHTJAR_LEASE_SECONDS: "3",
      },
    });
    onTestFinished(() => stack.stop());
    const git = await createRepo({ "README.md": "Hello\n" }, { parent: stack.folder });
    const settings = { sandbox: { network: { allowedDomains: [`localhost:${port}`] } } };
    const repo = await stack.request("POST", "/repos", {
      url: git.path,
      setup: "echo ready >~/set-up",
      settings,
    });
    const { id } = (await stack.request<Task>("POST", "/tasks", { repoId: repo.body.id, prompt: "Work" }))
      .body;
    const task = async (): Promise<Task> => (await stack.request<Task>("GET", `/tasks/${id}`)).body;
    const delivered = async (): Promise<Record<string, string>> => {
      await expect.poll(task).toMatchObject({ status: "finished" });
      return git.filesAt(`${(await task()).branch}`);
    };

    const files = {
      "README.md": "Hello\n",
      "new.txt": "written\n",
      "fetched.txt": "from the mirror\n",
      "user.txt": "agent\n",
    };
    expect(await delivered()).toEqual(files);
    const { items } = (await stack.request<{ items: TaskEvent[] }>("GET", `/tasks/${id}/events`)).body;
    expect(items.filter(({ type }) => /^(sandbox|network)\./.test(type))).toMatchObject([
      { type: "sandbox.started", data: { driver: "docker" } },
      // The first disk became the snapshot, and the task works on a copy.
      { type: "sandbox.started", data: { driver: "docker" } },
      { type: "network.allowed", data: { host: "localhost", port } },
      { type: "network.traffic", data: { hosts: [{ host: "localhost", port }] } },
    ]);

    await stack.request("POST", `/tasks/${id}/messages`, { text: "Go on" });
    await expect.poll(() => isRunningOnHost(sleeper)).toBe(true);
    stack.processes[0]?.kill("SIGKILL");
    await stack.processes[0]?.exited;
    expect(await containers()).not.toBe("");

    const successor = await stack.processes[0]?.restart();
    expect(await delivered()).toEqual({ ...files, "again.txt": "written\nready\n" });
    await successor?.restart({ NIGHTJAR_WORKSPACE_RETENTION_DAYS: "0", NIGHTJAR_ENVIRONMENT_DISK_MB: "0" });
    await expect.poll(async () => [await containers(), await volumes()]).toEqual(["", ""]);
    expect(isRunningOnHost(sleeper)).toBe(false);
  });
}
