// Real package managers in a real sandbox. Only the worker's own settings tell them where the registry is.
import { spawnSync } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { request } from "node:http";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createEgress, openDriver, type Sandbox, trustCertificates } from "@nightjar/sandbox";
import { createRepo } from "@nightjar/testing/git-fixtures";
import { startGitHttpServer } from "@nightjar/testing/git-server";
import { createPrivateCa, listen, standIns, startCompanyProxy } from "@nightjar/testing/network";
import { requires } from "@nightjar/testing/requirements";
import { TEST_LIMITS } from "@nightjar/testing/sandbox";
import { pino } from "pino";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { findRegistries } from "../../src/registries/index.ts";
import { MAVEN_PARENT, pom, registryFiles } from "./packages.ts";
import { machineWith } from "./support.ts";

const HOST = "registry.test";
const ORIGIN = `https://${HOST}`;
const SECRET = { name: "TOKEN", value: "a-registry-token", header: "Authorization", scheme: "Bearer" };
const WORKER = machineWith(
  {
    "~/.cargo/config.toml": `source.crates-io.replace-with = "own"\nsource.own.registry = "sparse+${ORIGIN}/cargo/"`,
    "~/.m2/settings.xml": `<settings><mirrors><mirror>
      <id>own</id><mirrorOf>*</mirrorOf><url>${ORIGIN}/maven</url></mirror></mirrors></settings>`,
  },
  {
    npm_config_registry: `${ORIGIN}/npm/`,
    PIP_INDEX_URL: `${ORIGIN}/pip/`,
    GOPROXY: `${ORIGIN}/go`,
    GOSUMDB: "off",
  },
);
const CHILD = pom(`<parent>${MAVEN_PARENT}</parent><artifactId>app</artifactId><name>\${text}</name>`);
/** As Gradle's wrapper downloads. */
const DOWNLOAD = `class Get { public static void main(String[] urls) throws Exception {
  new java.net.URL(urls[0]).openStream().transferTo(System.out); } }`;
const COMMANDS = {
  npm: `npm install --no-audit greeting && node -p 'require("greeting")'`,
  // A machine's own pip.conf and settings.xml show in the sandbox, and may name other registries.
  python3: "python3 -m pip install --retries 0 --no-compile --target . greeting && python3 -m greeting",
  mvn: `echo '${CHILD}' > pom.xml && echo '<settings/>' > none.xml && mvn -B -C -gs none.xml validate`,
  java: `echo '${DOWNLOAD}' > Get.java && java Get.java ${ORIGIN}/java`,
  go: "go mod init app && go get modules.test/greeting && go list -f '{{.Doc}}' modules.test/greeting",
  cargo:
    "cargo init -q --vcs none --name app && cargo add greeting && cargo fetch && cat ~/.cargo/registry/src/*/*/src/*",
  git: `git clone -q ${ORIGIN}/repo.git && cat repo/README`,
  curl: `curl -fsS ${ORIGIN}/curl`,
  node: `node -e 'fetch("${ORIGIN}/node").then((reply) => reply.text()).then(console.log)'`,
};

const has = (program: string) =>
  requires(program, spawnSync("sh", ["-c", `command -v ${program}`]).status === 0);

describe.runIf(has("python3")).each([
  { way: "with a private CA", isGuarded: false },
  { way: "that wants a secret, behind a company's proxy", isGuarded: true },
])("from a registry $way", ({ isGuarded }) => {
  const cleanUp = new AsyncDisposableStack();
  let sandbox: Sandbox;
  afterAll(() => cleanUp.disposeAsync());
  beforeAll(async () => {
    const dataDir = await mkdtemp(join(tmpdir(), "nightjar-toolchains-"));
    cleanUp.defer(() => rm(dataDir, { recursive: true }));
    const ca = cleanUp.use(createPrivateCa([HOST]));
    await trustCertificates(ca.caFile);
    const repo = await createRepo({ README: "hello from git" }, { parent: dataDir });
    const git = cleanUp.adopt(await startGitHttpServer(repo), (server) => server.close());
    const files = registryFiles(ORIGIN);
    const registry = createServer(ca.server, (incoming, response) => {
      const { url = "", method, headers } = incoming;
      if (headers.authorization !== (isGuarded ? `Bearer ${SECRET.value}` : undefined))
        response.writeHead(401).end();
      else if (url.startsWith("/repo.git/")) {
        const onward = request(new URL(url, git.url), { method, headers });
        incoming.pipe(onward).on("response", (reply) => reply.pipe(response.writeHead(200, reply.headers)));
      } else response.writeHead(url in files ? 200 : 404, { "content-type": "text/html" }).end(files[url]);
    });
    const sites = { [`${HOST}:443`]: cleanUp.use(await listen(registry)).port };
    const proxy = cleanUp.use(await startCompanyProxy({ sites }));
    const route = isGuarded
      ? {
          ...standIns({ "proxy.test:80": proxy.port }),
          upstreamProxy: { url: "http://proxy.test", except: [] },
        }
      : standIns(sites);
    const egress = createEgress({
      ...route,
      rule: ({ host }) => ({ allowed: host === HOST, allowPrivate: false, reason: "By the test." }),
      onDecision: () => {},
      secrets: {
        attachedTo: () => (isGuarded ? [SECRET] : []),
        rule: ({ request }) => ({
          decision: /upload-pack$/.test(request.path) ? "allow" : "unlisted",
          reason: "",
        }),
      },
    });
    const plain = await openDriver({
      choice: "bubblewrap",
      dataDir,
      installationId: "test",
      image: null,
      hiddenFolders: [],
    });
    const { driver } = findRegistries({
      driver: plain,
      machine: WORKER,
      route,
      logger: pino({ level: "silent" }),
    });
    cleanUp.defer(() => driver.removeDisk("toolchains"));
    sandbox = await driver.start({ diskId: "toolchains", limits: TEST_LIMITS, egress });
  });

  for (const [program, script] of Object.entries(COMMANDS)) {
    test.runIf(has(program))(`${program} gets a package`, async () => {
      const command = `mkdir ${program} && cd ${program} && ${script}`;
      const { exitCode, output } = await sandbox.shell({ command, cwd: "/workspace", timeoutMs: 100_000 });
      expect({ exitCode, output }).toEqual({
        exitCode: 0,
        output: expect.stringContaining(`hello from ${program}`),
      });
    });
  }
});
