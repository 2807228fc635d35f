import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { descendantsOf, lingerCommand, processesMarked } from "@nightjar/testing/process-tree";
import { expect, test } from "vitest";
import { bash, disksOf, FILES, SHORT_LEASE, startScene, until } from "./scene.ts";

test("a frozen worker that wakes writes nothing: not to the log, the network or the branch", async () => {
  await using scene = await startScene("Postgres");
  const { witness, gitServer } = scene;
  const [host, port] = witness.host.split(":");
  const reply = Promise.withResolvers<void>();
  const listing = Promise.withResolvers<void>();

  const streaming = await scene.submit(() => ({
    ...bash(streaming.requests.length === 1 ? "echo stale >> notes.txt" : "echo fresh >> notes.txt"),
    hold: streaming.requests.length === 1 ? reply.promise : undefined,
  }));
  // It opens a tunnel, and uses that and a new connection only once the worker is frozen.
  const calling = await scene.submit(
    bash(`exec 3<>/dev/tcp/127.0.0.1/$(grep -oE '[0-9]+/?$' <<<"$http_proxy" | tr -d /)
      printf 'CONNECT ${host}:${port} HTTP/1.1\\r\\nHost: ${host}\\r\\n\\r\\n' >&3; read -r _ <&3
      printf 'GET /early HTTP/1.1\\r\\nHost: ${host}\\r\\n\\r\\n' >&3
      until [ -e frozen ]; do sleep 0.05; done
      printf 'GET /late HTTP/1.1\\r\\nHost: ${host}\\r\\n\\r\\n' >&3
      ${witness.curl("late")} & touch sent; wait`),
  );

  // Never answered, or the server would close the tunnel as idle.
  const early = scene.hold("early");
  const sleeper = await scene.start("worker", SHORT_LEASE);
  await early.reached();
  await until(() => streaming.requests.length > 0);

  // Held as it asks where the branch stands, which is its last look before a push.
  let isListing = false;
  const delivering: Awaited<ReturnType<typeof scene.submit>> = await scene.submit(
    bash("echo more >> notes.txt"),
    () => {
      gitServer.intercept = async () => {
        gitServer.intercept = null;
        isListing = true;
        return listing.promise.then(() => false);
      };
      return { text: "Done." };
    },
  );
  await until(() => isListing);
  sleeper.kill("SIGSTOP");

  const disk = (await disksOf(sleeper)).find((name) => name.startsWith(calling.id)) ?? "";
  const workspace = join(sleeper.dataDir, "sandboxes", "disks", disk, "workspace");
  await writeFile(join(workspace, "frozen"), "");
  await until(() => existsSync(join(workspace, "sent")));
  await scene.client.cancelTask(delivering.id);
  await scene.start("worker");
  await Promise.all([
    streaming.reaches("finished"),
    calling.reaches("finished"),
    delivering.reaches("cancelled"),
  ]);
  const readLogs = () => Promise.all([streaming, calling, delivering].map(({ id }) => scene.events(id)));
  const logs = await readLogs();

  reply.resolve();
  listing.resolve();
  await until(() => !descendantsOf(sleeper.pid).some(({ command }) => command.includes("ls-remote")));
  sleeper.kill("SIGCONT");
  await until(() => sleeper.output().match(/"lost a task"/g)?.length === 3);
  await until(async () => descendantsOf(sleeper.pid).length === 0 && (await disksOf(sleeper)).length === 0);

  expect(await readLogs()).toEqual(logs);
  expect(await streaming.delivered()).toEqual({ ...FILES, "notes.txt": "Notes\nfresh\n" });
  expect(await calling.outcomes()).toEqual(["interrupted"]);
  expect(witness.count("late")).toBe(0);
  expect(await scene.git.branches()).not.toContain(delivering.branch);
  expect(await scene.client.getDiff(delivering.id)).toContain("+more");
});

test("a worker on the same data folder reaps a frozen one's sandbox, and keeps the task's own disk", async () => {
  await using scene = await startScene("Postgres");
  const mark = randomUUID();
  const task = await scene.submit(bash(lingerCommand(mark)), bash(scene.witness.curl("call")));
  const call = scene.hold("call");
  const sleeper = await scene.start("worker", SHORT_LEASE);
  await call.reached();
  sleeper.kill("SIGSTOP");
  const successor = await scene.start("worker", { NIGHTJAR_DATA_DIR: sleeper.dataDir });
  await task.reaches("finished");
  expect(processesMarked(mark)).toHaveLength(1);

  // A worker reaps as it starts.
  await successor.restart();
  const [, latest] = await task.all("sandbox.started");
  await expect.poll(() => disksOf(sleeper)).toEqual([latest?.diskId]);
  expect(processesMarked(mark)).toEqual([]);
});
