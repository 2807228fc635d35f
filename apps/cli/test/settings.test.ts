import { readFile } from "node:fs/promises";
import { availableParallelism, homedir, totalmem } from "node:os";
import { join } from "node:path";
import { ENVIRONMENT_NAMES } from "@nightjar/protocol";
import { expect, test } from "vitest";
import { readSettings } from "../src/settings.ts";

const read = (env: NodeJS.ProcessEnv, command = "up") => readSettings(env, command);

test("with nothing set, the service is private to this machine and ignores providers' variables", () => {
  expect(read({ ANTHROPIC_API_KEY: "k", DATABASE_URL: "postgresql:///other", PORT: "80" })).toMatchObject({
    host: "127.0.0.1",
    port: 7470,
    databaseUrl: null,
    adminToken: null,
    model: null,
    taskRetentionDays: null,
  });
});

test("a worker's capacity is its machine's unless it is set, and its slots follow it", () => {
  expect(read({}).workerCpus).toBe(availableParallelism());
  expect(read({}).workerMemoryMb).toBeLessThanOrEqual(totalmem() / 1024 ** 2);
  const sized = (cpus: string, memory: string) =>
    read({ NIGHTJAR_WORKER_CPUS: cpus, NIGHTJAR_WORKER_MEMORY_MB: memory });
  expect(sized("1.7", "65536")).toMatchObject({ workerCpus: 1.7, workerMemoryMb: 65_536, concurrency: 3 });
  expect([sized("64", "9000").concurrency, sized("0.1", "128").concurrency]).toEqual([4, 1]);
});

test.each([
  ["NIGHTJAR_PORT", "80a"],
  ["NIGHTJAR_PORT", "65536"],
  ["NIGHTJAR_PORT", "0x50"],
  ["NIGHTJAR_HOST", "localhost:7470"],
  ["NIGHTJAR_PUBLIC_URL", "nightjar.example.test"],
  ["NIGHTJAR_PUBLIC_URL", "https://example.test/nightjar"],
  ["NIGHTJAR_SECRET_KEY", "too-brief"],
  ["NIGHTJAR_ADMIN_TOKEN", "x".repeat(23)],
  ["NIGHTJAR_ADMIN_TOKEN", "a token with spaces in the middle"],
  ["NIGHTJAR_DATABASE_URL", "mysql://me:secret@db.test/nightjar"],
  ["NIGHTJAR_REDIS_URL", "redis.test:6379"],
  ["NIGHTJAR_SANDBOX", "none"],
  ["NIGHTJAR_CONCURRENCY", "1.5"],
  ["NIGHTJAR_WORKER_CPUS", "all"],
  ["NIGHTJAR_WORKER_MEMORY_MB", "64"],
  ["NIGHTJAR_MODEL", "no-provider"],
  ["NIGHTJAR_SANDBOX_MEMORY_MB", "4G"],
  ["NIGHTJAR_SANDBOX_CPUS", "1,5"],
  ["NIGHTJAR_TASK_RETENTION_DAYS", "0.0"],
  ["NIGHTJAR_LOG_LEVEL", "verbose"],
  ["NIGHTJAR_TRUSTED_PROXIES", "10.0.0.1, proxy.example.test"],
])("%s=%s is refused by name, without repeating the value", (name, value) => {
  expect(() => read({ [name]: value })).toThrow(new RegExp(`^${name} must [^\n]+$`));
  expect(() => read({ [name]: value })).not.toThrow(value);
});

test.each([
  [{ NIGHTJAR_MODEL: "anthropic/some-model" }, "NIGHTJAR_MODEL_KEY"],
  [{ NIGHTJAR_MODEL: "openai-compatible/some-model" }, "NIGHTJAR_MODEL_URL"],
  [{ NIGHTJAR_MODEL_KEY: "key" }, "NIGHTJAR_MODEL"],
  [{ NIGHTJAR_MODEL: "bedrock/some-model", NIGHTJAR_MODEL_KEY: "key" }, "NIGHTJAR_MODEL_REGION"],
  [{ NIGHTJAR_MODEL: "azure/some-model", NIGHTJAR_MODEL_KEY: "key" }, "NIGHTJAR_MODEL_URL"],
  [
    {
      NIGHTJAR_MODEL: "vertex/some-model",
      NIGHTJAR_MODEL_PROJECT: "shop",
      NIGHTJAR_MODEL_LOCATION: "global",
    },
    "NIGHTJAR_MODEL_SERVICE_ACCOUNT_KEY",
  ],
])("%o needs %s", (env, name) => {
  expect(() => read(env)).toThrow(`${name} is needed`);
});

test("single sign-on needs a client, and an issuer that cannot be impersonated", () => {
  const client = { NIGHTJAR_OIDC_CLIENT_ID: "nightjar", NIGHTJAR_OIDC_CLIENT_SECRET: "secret" };
  const at = (issuer: string) =>
    read({ ...client, NIGHTJAR_OIDC_ISSUER: issuer, NIGHTJAR_OIDC_VERIFIED_DOMAINS: "A.test, b.test" }).oidc;
  expect(at("https://id.example.test/")).toMatchObject({
    issuer: "https://id.example.test",
    verifiedDomains: ["a.test", "b.test"],
  });
  for (const issuer of ["http://localhost.example.test", "https://id.example.test/.well-known/x"])
    expect(() => at(issuer)).toThrow("NIGHTJAR_OIDC_ISSUER must");
  expect(() => read(client)).toThrow("NIGHTJAR_OIDC_ISSUER is needed");
});

test("values from a file of variables mean the same as typed ones", () => {
  const saved = {
    NIGHTJAR_PORT: " 8000\r",
    NIGHTJAR_DATA_DIR: "~/nightjar/\r",
    NIGHTJAR_PUBLIC_URL: "https://Nightjar.example.test/\r",
    NIGHTJAR_REDIS_URL: "",
  };
  expect(read(saved)).toMatchObject({
    port: 8000,
    dataDir: join(homedir(), "nightjar"),
    publicUrl: "https://nightjar.example.test",
    redisUrl: null,
  });
});

test.each([
  ["up", {}, [homedir()]],
  ["up", { NIGHTJAR_HOST: "0.0.0.0" }, []],
  ["api", {}, []],
  ["up", { NIGHTJAR_LOCAL_REPOS: "" }, []],
  ["api", { NIGHTJAR_LOCAL_REPOS: "/srv/git/:~/code:" }, ["/srv/git", join(homedir(), "code")]],
])("`%s` with %o allows repos under %o", (command, env, folders) => {
  expect(read(env, command).localRepoFolders).toEqual(folders);
});

test("the manual's table has exactly the settings that exist", async () => {
  const manual = await readFile(join(import.meta.dirname, "../../../docs/running.md"), "utf8");
  expect(manual.match(/(?<=^\| `)NIGHTJAR_\w+/gm)?.sort()).toEqual(ENVIRONMENT_NAMES.toSorted());
});

test("a cloud's model is set by variables alone", () => {
  const env = {
    NIGHTJAR_MODEL: "bedrock/some-model",
    NIGHTJAR_MODEL_REGION: "eu-west-1",
    NIGHTJAR_MODEL_ACCESS_KEY_ID: "MADEUPACCESSKEYID",
    NIGHTJAR_MODEL_SECRET_ACCESS_KEY: "secret",
    AWS_SESSION_TOKEN: "decoy",
  };
  expect(readSettings(env, "up").model).toEqual({
    name: "bedrock/some-model",
    url: null,
    key: null,
    region: "eu-west-1",
    accessKeyId: "MADEUPACCESSKEYID",
    secretAccessKey: "secret",
    contextTokens: null,
    prices: null,
  });
});
