import { randomBytes } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { allItems, NightjarClient } from "@nightjar/sdk";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { startModelServer } from "@nightjar/testing/model-server";
import { inOwnNamespaces } from "@nightjar/testing/namespaces";
import { hasRedis, startRedis } from "@nightjar/testing/redis";
import { IS_FULL_RUN, requires } from "@nightjar/testing/requirements";
import { startStack } from "@nightjar/testing/stack";
import type { CliProcess } from "@nightjar/testing/stack-process";
import { startWitness } from "@nightjar/testing/witness";
import { expect, test } from "vitest";
import { bash, type Replies, scriptOf } from "../support/script.ts";
import { Hub } from "./hub.ts";

const FILES = { "notes.txt": "Notes\n", "old.txt": "Old\n", "gone.txt": "Gone\n" };

function untilLogged(worker: CliProcess, message: string): Promise<void> {
  return expect.poll(() => worker.output()).toContain(`"msg":"${message}"`);
}

function leasesOf(worker: CliProcess): number[] {
  return [...worker.output().matchAll(/"lease":(\d+),"msg":"took a task"/g)].map(([, lease]) =>
    Number(lease),
  );
}

/** The hub runs the API, and offers the machines only Postgres, Redis and their tasks' outside world. */
async function startHub(parts: AsyncDisposableStack, replies: Replies) {
  const closing = <Server extends { close(): Promise<void> }>(server: Server): Server =>
    parts.adopt(server, () => server.close());
  const redis = parts.adopt(await startRedis(), ({ stop }) => stop());
  const git = parts.adopt(await createRepo(FILES, { bare: true }), ({ remove }) => remove());
  const gitServer = closing(await startGitHttpServer(git));
  const model = closing(await startModelServer(scriptOf(replies)));
  const witness = closing(await startWitness());
  const stack = parts.adopt(await startStack({ parts: [] }), (started) => started.stop());
  const hub = parts.use(await Hub.open());
  hub.hide(stack.folder, git.path);

  const shared = {
    NIGHTJAR_DATABASE_URL: await hub.publish(stack.databaseUrl ?? ""),
    NIGHTJAR_REDIS_URL: await hub.publish(redis.url),
    NIGHTJAR_SECRET_KEY: randomBytes(32).toString("hex"),
  };
  const api = await stack.startApi({
    ...shared,
    NIGHTJAR_MODEL: "openai-compatible/scripted",
    NIGHTJAR_MODEL_URL: await hub.publish(model.url),
    NIGHTJAR_MODEL_CONTEXT: "200000",
  });
  // Before the hub, through which it reaches its database.
  parts.adopt(api, () => api.stop());
  const client = new NightjarClient({ baseUrl: stack.url, token: stack.token });
  const { host } = new URL(await hub.publish(`http://${witness.host}`));
  const repo = await client.createRepo({
    url: await hub.publish(gitServer.url),
    settings: { sandbox: { network: { allowedDomains: [host] } } },
  });
  return {
    hub,
    shared,
    client,
    repo,
    git,
    witness,
    curl: (path: string) => `curl -fsS http://${host}/${path}`,
  };
}

inOwnNamespaces(import.meta.filename, () => {
  test.runIf(requires("redis-server", hasRedis))(
    "a task moves between machines by a drain and by a cut link, and delivers its files",
    { timeout: 500_000 },
    async () => {
      await using parts = new AsyncDisposableStack();
      const replies: Replies = new Map();
      const { hub, shared, client, repo, git, witness, curl } = await startHub(parts, replies);
      const [east, west] = [await hub.addMachine("east"), await hub.addMachine("west")];
      const env = { ...shared, NIGHTJAR_SANDBOX: "bubblewrap", NIGHTJAR_DRAIN_SECONDS: "300" };
      const holds = { drained: Promise.withResolvers<void>(), cut: Promise.withResolvers<void>() };
      witness.onRequest = (path) => holds[path as keyof typeof holds].promise;
      for (const { resolve } of Object.values(holds)) parts.defer(resolve);
      const steps = [
        `echo east >> notes.txt; mv old.txt new.txt; ${curl("drained")}; echo drained >> notes.txt`,
        "echo west >> notes.txt; rm gone.txt; mkdir bin; echo true > bin/run; chmod +x bin/run",
        `echo lost >> notes.txt; ${curl("cut")}`,
        "bin/run && echo east again >> notes.txt",
      ];
      replies.set("Take notes", [...steps.map((step) => ({ calls: [bash(step)] })), { text: "Done." }]);
      const { id, branch } = await client.createTask({ repoId: repo.id, prompt: "Take notes" });
      const events = () => allItems((after) => client.listEvents(id, { after: Number(after ?? 0) }));
      const untilFinished = () => expect.poll(async () => (await client.getTask(id)).status).toBe("finished");

      const first = await east.startWorker(env);
      const [second] = await Promise.all([
        untilLogged(first, "took a task").then(() =>
          west.startWorker({ ...env, NIGHTJAR_LEASE_SECONDS: "5" }),
        ),
        expect.poll(() => witness.count("drained")).toBe(1),
      ]);
      first.kill("SIGTERM");
      await untilLogged(first, "draining");
      holds.drained.resolve();
      expect(await first.exited).toEqual({ code: 0, signal: null });

      await expect.poll(() => witness.count("cut")).toBe(1);
      expect((await west.run("ip", "route", "get", hub.address)).failed).toBe(false);
      expect((await west.run("ip", "route", "get", east.address)).failed).toBe(true);
      const seen = await west.run("find", hub.folder, "-name", "notes.txt", "-exec", "cat", "{}", ";");
      expect(seen.stdout).toBe("Notes\neast\ndrained\nwest\nlost");

      await west.cutLink();
      // Its disk holds the task as it was two calls ago.
      const third = await east.startWorker(env);
      await untilFinished();
      const delivered = {
        "notes.txt": "Notes\neast\ndrained\nwest\neast again\n",
        "new.txt": "Old\n",
        "bin/run": "true\n",
      };
      expect(await git.filesAt(branch)).toEqual(delivered);
      expect(await git.git("ls-tree", branch, "bin/run")).toMatch(/^100755/);
      expect([first, second, third].map(leasesOf)).toEqual([[1], [2], [4]]);
      const log = await events();
      expect(log.flatMap(({ type, data }) => (type === "tool.finished" ? data.outcome : []))).toEqual([
        ...["ok", "ok", "interrupted", "ok"],
      ]);
      expect([witness.count("drained"), witness.count("cut")]).toEqual([1, 1]);

      await west.mendLink();
      // The kernel's retries have by now backed off to many seconds.
      if (!IS_FULL_RUN) return second.kill("SIGKILL");
      await untilLogged(second, "lost a task");
      await expect.poll(() => readdir(join(west.disk, "data/sandboxes/disks"))).toEqual([]);
      expect(await events()).toEqual(log);
      await third.stop();
      replies.set("Once more", [{ calls: [bash("echo west again >> notes.txt")] }, { text: "Done." }]);
      await client.sendMessage(id, { text: "Once more" });
      await untilFinished();
      expect(await git.filesAt(branch)).toEqual({
        ...delivered,
        "notes.txt": `${delivered["notes.txt"]}west again\n`,
      });
      expect(leasesOf(second)).toEqual([2, 5]);
    },
  );
});
