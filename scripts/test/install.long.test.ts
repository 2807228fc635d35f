import { once } from "node:events";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startModelServer } from "@nightjar/testing/model-server";
import { freePort } from "@nightjar/testing/stack-ports";
import { execa, execaSync } from "execa";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import which from "which";
import { filesAt, manifestOf } from "../package/files.ts";
import { SERVICE_NEEDS } from "../package/service.ts";
import { ROOT } from "../root.js";
import { copyCheckout, MINUTES, scratchFolder } from "./support.ts";

const TOKEN = "a-token-for-this-test-alone";
const { version } = manifestOf(".");
const NOBODY = 65534;

/** A machine's own Node is often too old for the service. */
const OLD_NODE = which
  .sync("node", { all: true })
  .find((node) => /^v2[0-3]\./.test(execaSync(node, ["--version"]).stdout));

/** What a person's shell has: none of what npm and the bootstrap add for a script. */
function shellOf(node = process.execPath): Record<string, string | undefined> {
  const own = Object.entries(process.env).filter(
    ([name]) => !/^(npm_|NIGHTJAR_|VITEST|INIT_CWD$|NODE_ENV$|NODE_PATH$)/.test(name),
  );
  const folders = `${process.env.PATH}`
    .split(delimiter)
    .filter((path) => !/node_modules|nightjar\/programs/.test(path));
  return { ...Object.fromEntries(own), PATH: [dirname(node), ...folders].join(delimiter) };
}

const CONSUMER = `
  import { NightjarClient } from "@nightjar/sdk";

  export async function run(baseUrl: string, token: string, url: string, host: string): Promise<string> {
    const client = new NightjarClient({ baseUrl, token });
    const settings = { sandbox: { network: { allowedDomains: [host] } } };
    const repo = await client.createRepo({ url, settings, checks: ["test -s new.txt"] });
    const task = await client.createTask({ repoId: repo.id, prompt: "Add a file", mode: "default" });
    let calls = 0;
    for await (const event of client.events(task.id, { onApproval: async () => ({ decision: "allow" }) })) {
      if (event.type === "tool.finished") calls++;
    }
    const { status, verdict, branch } = await client.getTask(task.id);
    return JSON.stringify({ status, verdict, branch, calls });
  }

  export function misuse(client: NightjarClient) {
    // @ts-expect-error There is no such mode.
    return client.createTask({ repoId: "", prompt: "", mode: "reckless" });
  }`;

let scratch: string;
let installFromGit: Promise<unknown>;
const command = (name: string) => join(scratch, name, "node_modules/.bin/nightjar");

async function install(name: string, args: string[], node?: string): Promise<string> {
  const prefix = join(scratch, name);
  const env = shellOf(node);
  await execa("npm", ["install", "--prefix", prefix, ...args], { cwd: scratch, env, extendEnv: false });
  return prefix;
}

/** Starts `nightjar up` as installed, and has the installed SDK run a task on it. */
async function expectToRunTask(name: string, node?: string): Promise<void> {
  const page = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<h1>A page</h1>"),
  );
  await once(page.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void page.close());
  const host = `localhost:${(page.address() as AddressInfo).port}`;
  // These need the shell's grammar and the git scripts, ripgrep, and a thread.
  const calls = [
    { name: "Bash", input: { command: "echo new > new.txt" } },
    { name: "Grep", input: { pattern: "Hello" } },
    { name: "WebFetch", input: { url: `http://${host}/`, prompt: "Read" } },
  ];
  const model = await startModelServer(({ messages }) =>
    messages.some(({ role }) => role === "assistant") ? { text: "Done." } : { calls },
  );
  onTestFinished(() => model.close());
  const repo = await createRepo({ "README.md": "Hello\n" }, { parent: scratch });
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = {
    ...shellOf(node),
    NIGHTJAR_DATA_DIR: join(scratch, `${name}-data`),
    NIGHTJAR_PORT: new URL(url).port,
    NIGHTJAR_ADMIN_TOKEN: TOKEN,
    NIGHTJAR_SANDBOX: "bubblewrap",
    NIGHTJAR_LOCAL_REPOS: scratch,
    NIGHTJAR_MODEL: "openai-compatible/scripted",
    NIGHTJAR_MODEL_URL: model.url,
  };
  const service = execa(command(name), ["up"], {
    cwd: scratch,
    env,
    extendEnv: false,
    reject: false,
    all: true,
    forceKillAfterDelay: false,
  });
  onTestFinished(() => void service.kill());
  let banner = "";
  service.all.on("data", (text) => {
    banner += text;
  });
  const hasEnded = () => service.nodeChildProcess.exitCode !== null;
  await vi.waitUntil(() => banner.includes("Ctrl-C") || hasEnded(), 5 * MINUTES);
  expect(banner).toContain("Ctrl-C");

  const script = `import { run } from "./consumer.mjs"; console.log(await run(...process.argv.slice(1)));`;
  const consumer = await execa(
    node ?? process.execPath,
    ["--input-type=module", "-e", script, url, TOKEN, repo.path, host],
    {
      cwd: join(scratch, "sdk"),
    },
  );
  const task = JSON.parse(consumer.stdout);
  expect(task).toMatchObject({ status: "finished", verdict: "verified", calls: calls.length });
  expect(await repo.filesAt(task.branch)).toEqual({ "README.md": "Hello\n", "new.txt": "new\n" });
  expect(JSON.stringify(model.requests.at(-1)?.messages.slice(-3))).toMatch(/README\.md.*a page/is);

  const home = await (await fetch(url)).text();
  const bundle = /src="(\/_next\/[^"]+)"/.exec(home)?.[1];
  expect((await fetch(`${url}${bundle}`)).headers.get("content-type")).toContain("javascript");
  service.kill();
  expect(await service).toMatchObject({ exitCode: 0 });
}

beforeAll(async () => {
  scratch = await scratchFolder();
  await copyCheckout(join(scratch, "checkout"));
  // It takes longest, so it runs beside the rest. Its own test reports a failure.
  installFromGit = install("git", ["--allow-git=root", `git+file://${scratch}/checkout`], OLD_NODE);
  installFromGit.catch(() => {});
  await execa("npm", ["run", "-s", "package", "--", scratch], { cwd: ROOT });
  const folder = await install("sdk", [`./nightjar-sdk-${version}.tgz`]);
  await writeFile(join(folder, "consumer.mts"), CONSUMER);
  // With none of Node's types, and with the package's own declarations checked too.
  const flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipLibCheck", "false"];
  await execa(join(ROOT, "node_modules/.bin/tsc"), [...flags, "consumer.mts"], { cwd: folder });
  await install("tarball", [`./nightjar-${version}.tgz`]);
}, 30 * MINUTES);
afterAll(async () => {
  await Promise.allSettled([installFromGit]);
  await rm(scratch, { recursive: true, force: true });
}, 30 * MINUTES);

test("the SDK brings nothing of the service", async () => {
  const { packages } = JSON.parse(await readFile(join(scratch, "sdk/package-lock.json"), "utf8"));
  expect(Object.keys(packages).length).toBeLessThan(20);
  const files = filesAt(join(scratch, "sdk/node_modules/@nightjar/sdk"));
  expect(
    files.filter(
      (file) => !/^packages\/(sdk|protocol)\/src\/.*\.(js|d\.ts)$|^(package.json|README.md)$/.test(file),
    ),
  ).toEqual([]);
});

test("installed from the tarball, `nightjar up` runs a task", () => expectToRunTask("tarball"), 10 * MINUTES);

test("the tarball's dependencies are installed at the lockfile's versions", async () => {
  const { packages } = JSON.parse(await readFile(join(scratch, "tarball/package-lock.json"), "utf8"));
  for (const { folder, pin } of SERVICE_NEEDS.libraries.filter(({ isDirect }) => isDirect)) {
    expect(packages[folder]?.version, folder).toBe(pin);
  }
});

test.runIf(process.getuid?.() === 0 && OLD_NODE)(
  "what cannot be had is named, to any user and on an old Node",
  async () => {
    const bin = join(scratch, "bin");
    await mkdir(bin, { mode: 0o755 });
    await symlink(`${OLD_NODE}`, join(bin, "node"));
    const env = { PATH: bin, HOME: "/nonexistent", NIGHTJAR_SANDBOX: "bubblewrap" };
    const ran = await execa(command("tarball"), ["worker"], {
      env,
      extendEnv: false,
      cwd: "/",
      uid: NOBODY,
      gid: NOBODY,
      reject: false,
    });
    expect(ran).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/^Install Node 24, .*git, bubblewrap and setpriv\.$/m),
    });
  },
);

test(
  "installed from git, with an old Node if the machine has one, `nightjar up` runs a task",
  async () => {
    await installFromGit;
    await expectToRunTask("git", OLD_NODE);
  },
  40 * MINUTES,
);
