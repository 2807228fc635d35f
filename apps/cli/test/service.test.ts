import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { startModelServer } from "@nightjar/testing/model-server";
import { descendantsOf, stillRuns } from "@nightjar/testing/process-tree";
import { IS_FULL_RUN } from "@nightjar/testing/requirements";
import { expect, onTestFinished, test } from "vitest";
import { bash, refusal, stackForTest, submitTask, untilFinished } from "./support.ts";

const CLEAN_EXIT = { code: 0, signal: null };

function linesOf(log: string): object[] {
  return log
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

test("SIGINT and SIGTERM stop the database and a running command, and the task goes on later", async () => {
  const model = await startModelServer(({ messages }) =>
    messages.filter(({ role }) => role === "assistant").length < 2 ? bash("sleep 3599") : { text: "Done." },
  );
  onTestFinished(() => model.close());
  const env = { NIGHTJAR_MODEL: "openai-compatible/scripted", NIGHTJAR_MODEL_URL: model.url };
  const stack = await stackForTest({ database: "embedded", parts: [], env });
  let service = await stack.startUp();
  const { id } = await submitTask(stack, "Wait");

  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    await expect.poll(() => descendantsOf(service.pid).map(({ command }) => command)).toContain("sleep 3599");
    const started = descendantsOf(service.pid);
    expect(started.map(({ command }) => command).join()).toContain("postgres");
    // One Ctrl-C arrives from the terminal and again from npm.
    service.kill(signal);
    service.kill(signal);
    expect(await service.exited).toEqual(CLEAN_EXIT);
    await expect.poll(() => started.filter(stillRuns)).toEqual([]);
    service = await service.restart();
  }
  await untilFinished(stack.request, id);
});

test.runIf(IS_FULL_RUN)(
  "a stop during the first start leaves a folder that starts, and a kill leaves no process",
  async () => {
    const stack = await stackForTest({ database: "embedded", parts: [] });
    const first = stack.spawn(["up"]);
    await expect.poll(() => first.output()).toContain("Creating the database");
    expect(await first.stop()).toEqual(CLEAN_EXIT);

    const second = await stack.startUp();
    const started = descendantsOf(second.pid);
    expect(started).not.toEqual([]);
    second.kill("SIGKILL");
    await expect.poll(() => started.filter(stillRuns)).toEqual([]);
  },
);

test.runIf(IS_FULL_RUN)(
  "two data folders run side by side and share nothing, and each needs its own key",
  async () => {
    const start = () => stackForTest({ database: "embedded" });
    const [one, two] = await Promise.all([start(), start()]);
    const model = await startModelServer(() => ({ text: "Done." }));
    onTestFinished(() => model.close());
    await one.request("POST", "/models", { name: "openai-compatible/scripted", url: model.url });
    expect((await one.request("GET", "/models")).body.items).toHaveLength(1);
    expect(one.firstAdminLink).toContain(one.url);
    await one.processes[0]?.stop();
    expect((await two.request("GET", "/models")).body.items).toEqual([]);

    const log = await readFile(join(one.dataDir, "logs/nightjar.log"), "utf8");
    expect(linesOf(log).at(-1)).toMatchObject({ msg: "stopped" });
    expect(log).not.toContain(one.firstAdminLink?.split("=")[1]);

    await rm(join(one.dataDir, "secret.key"));
    expect(await one.run(["up"])).toMatchObject(refusal(/secret\.key is missing/));
    expect(existsSync(join(one.dataDir, "secret.key"))).toBe(false);
  },
);

test("a port in use is named before anything is made", async () => {
  const stack = await stackForTest({ database: "embedded", parts: [] });
  await using other = createServer().listen(0, "127.0.0.1");
  await once(other, "listening");
  const { port } = other.address() as AddressInfo;
  expect(await stack.run(["up"], { NIGHTJAR_PORT: String(port) })).toMatchObject(
    refusal(new RegExp(`^Port ${port} is taken.*NIGHTJAR_PORT`)),
  );
  expect(existsSync(stack.dataDir)).toBe(false);
});

test("bad and misspelt settings are named before anything is made", async () => {
  const stack = await stackForTest({ database: "embedded", parts: [] });
  expect(await stack.run(["up"], { NIGHTJAR_PROT: "80", NIGHTJAR_CONCURRENCY: "0" })).toMatchObject(
    refusal(/^Warning: NIGHTJAR_PROT is not a setting.*\nNIGHTJAR_CONCURRENCY must be .* 1 to 1000\.\n$/),
  );
  expect(existsSync(stack.dataDir)).toBe(false);
});

test("a git that is too old stops the start, and not each task", async () => {
  const stack = await stackForTest({ database: "embedded", parts: [] });
  await writeFile(join(stack.folder, "git"), "#!/bin/sh\necho git version 2.25.1\n", { mode: 0o755 });
  expect(await stack.run(["up"], { PATH: `${stack.folder}:${process.env.PATH}` })).toMatchObject(
    refusal(/^Nightjar needs git 2\.34 or newer, and found git version 2\.25\.1\.\n$/),
  );
});

test("parts that run apart log JSON on standard output, and need the database's own key", async () => {
  const stack = await stackForTest({ parts: [] });
  const parts = { api: stack.spawn(["api"]), worker: stack.spawn(["worker"]) };
  for (const [command, part] of Object.entries(parts)) {
    await part.untilRunning();
    expect(await part.stop()).toEqual(CLEAN_EXIT);
    expect(linesOf(part.stdout())).toContainEqual(expect.objectContaining({ msg: "started", command }));
    expect(part.stdout()).not.toContain("#token=");
  }

  expect(await stack.run(["api"], { NIGHTJAR_SECRET_KEY: undefined })).toMatchObject(
    refusal(/^NIGHTJAR_SECRET_KEY is needed with NIGHTJAR_DATABASE_URL/m),
  );
  const wrong = stack.spawn(["worker"], { NIGHTJAR_SECRET_KEY: "another-key-altogether" });
  expect((await wrong.exited).code).toBe(1);
  expect(linesOf(wrong.stdout())[0]).toMatchObject({
    level: 60,
    err: { message: expect.stringContaining("another secret key") },
  });
});
