import { existsSync } from "node:fs";
import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDatabaseEmpty } from "@nightjar/postgres";
import { createTestDatabase } from "@nightjar/testing/database";
import type { FixtureRepo } from "@nightjar/testing/git-fixtures";
import { type ModelServer, startModelServer } from "@nightjar/testing/model-server";
import { type Request, type Stack, startStack } from "@nightjar/testing/stack";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bash, refusal, submitTask, untilFinished } from "./support.ts";

const MODEL_KEY = "a-key-that-only-the-database-holds";
const REPLIES = [
  bash("echo première > one.txt"),
  { text: "Done." },
  bash("cat one.txt > two.txt"),
  { text: "Done again." },
];

let model: ModelServer;
let stack: Stack;
let task: { id: string; git: FixtureRepo };
let original: unknown[];
let file: string;

function recordOf(request: Request): Promise<unknown[]> {
  const parts = ["", "/export", "/diff"];
  return Promise.all(parts.map(async (part) => (await request("GET", `/tasks/${task.id}${part}`)).body));
}

async function emptyDatabase(): Promise<string> {
  const database = await createTestDatabase();
  onTestFinished(() => database.drop());
  return database.url;
}

beforeAll(async () => {
  model = await startModelServer(
    ({ messages }) => REPLIES[messages.filter(({ role }) => role === "assistant").length] ?? { status: 400 },
    { key: MODEL_KEY },
  );
  stack = await startStack({ database: "embedded" });
  await stack.request("POST", "/models", {
    name: "openai-compatible/scripted",
    url: model.url,
    key: MODEL_KEY,
  });
  task = await submitTask(stack, "Write a file");
  await untilFinished(stack.request, task.id);
  original = await recordOf(stack.request);
  file = join(stack.folder, "night ly.backup");
  expect(await stack.run(["backup", file])).toMatchObject({ code: 0 });
  // The backup used the running service's database, and must have left it running.
  expect((await fetch(`${stack.url}/readyz`)).status).toBe(200);
  await stack.processes[0]?.stop();
});

afterAll(async () => {
  await stack?.stop();
  await model?.close();
});

test("only its owner can read a backup", async () => {
  expect((await stat(file)).mode & 0o777).toBe(0o600);
});

test("a restore into an empty data folder keeps the task whole and the model's key usable", async () => {
  const env = { NIGHTJAR_DATA_DIR: join(stack.folder, "restored") };
  expect(await stack.run(["restore", file], env)).toMatchObject({ code: 0 });
  const { request, stop } = await stack.startUp(env);
  expect(await recordOf(request)).toEqual(original);

  await request("POST", `/tasks/${task.id}/messages`, { text: "Copy it" });
  const { branch } = await untilFinished(request, task.id);
  expect(model.requests.at(-1)?.headers.authorization).toBe(`Bearer ${MODEL_KEY}`);
  expect(await task.git.filesAt(String(branch))).toEqual({
    "README.md": "Hello\n",
    "one.txt": "première\n",
    "two.txt": "première\n",
  });
  await stop();
});

test("a stopped service's backup moves to an external database, and names the key to set", async () => {
  const second = join(stack.folder, "stopped.backup");
  expect(await stack.run(["backup", second])).toMatchObject({ code: 0 });
  const env = {
    NIGHTJAR_DATA_DIR: join(stack.folder, "moved"),
    NIGHTJAR_DATABASE_URL: await emptyDatabase(),
  };
  const keyFile = join(env.NIGHTJAR_DATA_DIR, "secret.key");
  expect(await stack.run(["restore", second], env)).toMatchObject({
    code: 0,
    output: expect.stringContaining(`Set NIGHTJAR_SECRET_KEY to the key in ${keyFile}`),
  });
  const api = await stack.startApi({ ...env, NIGHTJAR_SECRET_KEY: await readFile(keyFile, "utf8") });
  expect(await recordOf(api.request)).toEqual(original);
  await api.stop();
});

test("a backup replaces no file, and a restore no data", async () => {
  expect(await stack.run(["backup", file])).toMatchObject(refusal(/already exists/));
  expect(await stack.run(["restore", file])).toMatchObject(refusal(/already holds data/));
});

test("neither goes ahead with another secret key", async () => {
  const env = { NIGHTJAR_SECRET_KEY: "another-key-altogether" };
  const refused = refusal(/another secret key/);
  expect(await stack.run(["backup", join(stack.folder, "useless.backup")], env)).toMatchObject(refused);
  expect((await readdir(stack.folder)).join()).not.toContain("useless");
  const url = await emptyDatabase();
  expect(await stack.run(["restore", file], { ...env, NIGHTJAR_DATABASE_URL: url })).toMatchObject(refused);
  expect(await isDatabaseEmpty(url)).toBe(true);
});

test.each([
  ["cut short", (bytes: Buffer) => bytes.subarray(0, -2000), /Nothing was restored/],
  ["empty", () => "", /not a Nightjar backup/],
  [
    "from a newer release",
    () => '{"nightjarBackup":2,"version":"9.0.0","secretKey":"k"}\n',
    /newer.*9\.0\.0/,
  ],
])("a backup that is %s restores nothing", async (name, damage, output) => {
  const damaged = join(stack.folder, `${name}.backup`);
  await writeFile(damaged, damage(await readFile(file)));
  const env = { NIGHTJAR_DATA_DIR: join(stack.folder, name), NIGHTJAR_DATABASE_URL: await emptyDatabase() };
  expect(await stack.run(["restore", damaged], env)).toMatchObject(refusal(output));
  expect(await isDatabaseEmpty(env.NIGHTJAR_DATABASE_URL)).toBe(true);
  expect(existsSync(join(env.NIGHTJAR_DATA_DIR, "secret.key"))).toBe(false);
});
