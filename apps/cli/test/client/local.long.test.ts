import { glob, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startModelServer } from "@nightjar/testing/model-server";
import { listen } from "@nightjar/testing/network";
import { expect, onTestFinished, test } from "vitest";
import { bash, stackForTest } from "../support.ts";
import { commandLine, inTerminal, KEYS, nightjar, shellWords, start } from "./command.ts";
import { modelVariables, scriptOf } from "./model.ts";

const FILES = {
  "package.json": JSON.stringify({ name: "shop", version: "1.0.0", scripts: { test: "test -f new.txt" } }),
};

test("--local runs beside `up` and itself, keeps the work at Ctrl-C, and resumes nothing of a killed run", async () => {
  const model = await startModelServer(
    scriptOf({
      "Take long": [bash("echo half > half.txt"), bash("sleep 600")],
      "Get killed": [bash("sleep 601")],
      "Add a file": [bash("cp draft.txt new.txt")],
    }),
  );
  onTestFinished(() => model.close());
  const stack = await stackForTest({ database: "embedded" });
  const repo = await createRepo(FILES, { parent: stack.folder });
  await writeFile(join(repo.path, "draft.txt"), "Draft\n");
  const env = {
    NIGHTJAR_DATA_DIR: stack.dataDir,
    NIGHTJAR_PORT: new URL(stack.url).port,
    NIGHTJAR_SANDBOX: "bubblewrap",
    NIGHTJAR_LOCAL_REPOS: "",
    NIGHTJAR_LEASE_SECONDS: "3",
    NIGHTJAR_TOKEN: "for-another-command",
  };
  const local = ["run", "--local", "--setup", ""];
  expect(await nightjar([...local, "-q", "Add a file"], { cwd: repo.path, env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^No model is set\..*--local-model/),
  });

  const place = { cwd: repo.path, env: { ...env, ...modelVariables(model) } };
  const killed = start([...local, "--progress", "Get killed"], place);
  await killed.shows("sleep 601");
  const terminal = inTerminal(commandLine([...local, "Take long"]), place);
  await terminal.shows("sleep 600");
  killed.kill("SIGKILL");
  terminal.type(KEYS.ctrlC);
  await terminal.shows("Its work so far is in");
  expect((await terminal.ended).code).toBe(130);
  expect(await readFile(/\S+\.patch/.exec(terminal.text)?.[0] ?? "", "utf8")).toContain("+half");
  const servers = () => Array.fromAsync(glob("local/**/postmaster.pid", { cwd: stack.dataDir }));
  await expect.poll(servers).toEqual([]);

  model.requests.length = 0;
  const ran = await nightjar([...local, "--changes", "--progress", "Add a file"], place);
  expect(ran).toMatchObject({ code: 0, stderr: expect.stringContaining("Check: npm run test") });
  expect(JSON.stringify(model.requests.map(({ messages }) => messages))).not.toMatch(/Get killed|Take long/);
  const [, branch = "", ...others] = await repo.branches();
  expect([(await repo.filesAt(branch))["new.txt"], others]).toEqual(["Draft\n", []]);
  expect(await servers()).toEqual([]);
  expect((await stack.request("GET", "/tasks")).body.items).toEqual([]);
}, 600_000);

test("--local-model serves the model, and --allow-host lets setup reach a private mirror", async () => {
  const { folder, dataDir } = await stackForTest({ database: "embedded", parts: [] });
  const repo = await createRepo({ ...FILES, ".env": "KEY=1\n" }, { parent: folder });
  const standIn = shellWords([process.execPath, join(import.meta.dirname, "llama-server.ts")]);
  await writeFile(join(folder, "llama-server"), `#!/bin/sh\nexec ${standIn} "$@"\n`, { mode: 0o755 });
  await writeFile(join(folder, "tiny.gguf"), "GGUF");
  using mirror = await listen(createServer((_, response) => response.end("From the mirror\n")));
  const host = `localhost:${mirror.port}`;
  const env = {
    NIGHTJAR_DATA_DIR: dataDir,
    NIGHTJAR_SANDBOX: "bubblewrap",
    PATH: `${folder}:${process.env.PATH}`,
  };
  const flags = [
    "--allow-host",
    host,
    "--setup",
    `curl -fsS http://${host}/ > "$HOME/fetched"`,
    "--check",
    "",
  ];

  const args = ["run", `--local-model=${folder}/tiny.gguf`, ...flags, "--json", "Fetch it"];
  const { code, stdout, stderr } = await nightjar(args, { cwd: repo.path, env });
  expect([code, stderr]).toEqual([5, ""]);
  expect(JSON.parse(stdout).proof.hiddenFiles.paths).toEqual([".env"]);
  expect((await repo.filesAt(JSON.parse(stdout).branch))["new.txt"]).toBe("From the mirror\n");
});
