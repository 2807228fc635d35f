import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openDriver, type SandboxDriver } from "@nightjar/sandbox";
import { NO_EGRESS, TEST_LIMITS } from "@nightjar/testing/sandbox";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { cargo } from "../../src/registries/cargo.ts";
import { go } from "../../src/registries/go.ts";
import { findRegistries } from "../../src/registries/index.ts";
import { maven } from "../../src/registries/maven.ts";
import { npm } from "../../src/registries/npm.ts";
import { pip } from "../../src/registries/pip.ts";
import { machineWith } from "./support.ts";

const LOGIN = "me:hunter2@";
const FILES = {
  "/usr/etc/npmrc": "registry=https://overridden.test/\n@team:registry = https://team.test/npm/\n",
  "~/.npmrc": `; mine\nregistry="https://${LOGIN}npm.test/?key=hunter2"\n//npm.test/:_authToken=hunter2
@paid:registry=https://paid.test/\${TOKEN}/\n`,
  "/etc/pip.conf":
    "[global]\nindex-url = https://overridden.test/\n[search]\nindex-url = https://search.test\n",
  "~/.config/pip/pip.conf": `[global]\n# index-url = https://old.test/\nindex_url: https://${LOGIN}pip.test/simple
extra-index-url =\n    http://inner.test:8081/a\n    file:///wheels\n    https://pip.test/b
trusted-host = inner.test:8081 pip.test\nproxy = http://${LOGIN}proxy.test\n`,
  "~/.config/go/env": `GOPROXY=https://${LOGIN}go.test/a|spare.test/b,direct\nGONOSUMDB=*.team.test\n`,
  "~/.cargo/config.toml": `[source.crates-io]\nreplace-with = "own"\n[source.own]
registry = "sparse+https://${LOGIN}cargo.test/index/"\n[source.vendored]\ndirectory = "/vendor"
[registries.team]\nindex = "https://team.test/index.git"\ntoken = "hunter2"\n`,
  "~/.m2/settings.xml": `<?xml version="1.0"?><settings xmlns="urn:settings">
    <servers><server><id>own</id><password>hunter2</password></server></servers>
    <mirrors><!-- <mirror><url>https://old.test</url></mirror> -->
      <mirror><id>own</id><mirrorOf>*</mirrorOf><url> https://${LOGIN}maven.test/all </url></mirror></mirrors>
    <profiles>
      <profile><id>on</id><repositories><repository><id>1</id><url>https://team.test/m</url></repository></repositories></profile>
      <profile><id>off</id><repositories><repository><id>2</id><url>https://off.test</url></repository></repositories></profile>
    </profiles><activeProfiles><activeProfile>on</activeProfile></activeProfiles></settings>`,
  "/usr/share/maven/conf/settings.xml": `<settings><profiles/><mirrors>
    <mirror><id>blocker</id><url>http://0.0.0.0/</url><blocked>true</blocked></mirror></mirrors></settings>`,
};
const AS_WINDOWS_SAVES = Object.fromEntries(
  Object.entries(FILES).map(([path, text]) => [path, `\uFEFF${text.replaceAll("\n", "\r\n")}`]),
);
const route = { resolve: async (host: string) => [host === "inner.test" ? "10.0.0.1" : "11.0.0.1"] };

test.each([
  { tool: npm, urls: ["https://npm.test/", "https://team.test/npm/"] },
  { tool: pip, urls: ["https://pip.test/simple", "http://inner.test:8081/a", "https://pip.test/b"] },
  { tool: go, urls: ["https://go.test/a", "https://spare.test/b"] },
  { tool: cargo, urls: ["https://team.test/index.git", "sparse+https://cargo.test/index/"] },
  { tool: maven, urls: ["https://maven.test/all", "https://team.test/m"] },
])(
  "the files of $tool.name give its registries, and settings that hold no credential",
  async ({ tool, urls }) => {
    const machine = machineWith(FILES);
    const settings = await tool.read(machine);
    expect(settings.urls).toEqual(urls);
    expect(settings.text).not.toContain("hunter2");
    expect(await tool.read(machineWith(AS_WINDOWS_SAVES))).toEqual(settings);
    const written = { [tool.userFile(machine.env).replace("/home/worker", "~")]: settings.text };
    expect(await tool.read(machineWith(written))).toEqual(settings);
    expect((await tool.read(machineWith({}))).urls).toEqual([]);
  },
);

test.each([
  { tool: npm, name: "NPM_CONFIG_REGISTRY", replaced: "npm.test" },
  { tool: pip, name: "PIP_INDEX_URL", replaced: "simple" },
  { tool: go, name: "GOPROXY", replaced: "go.test" },
  { tool: cargo, name: "CARGO_REGISTRIES_TEAM_INDEX", replaced: "team.test" },
])("$name wins over the files", async ({ tool, name, replaced }) => {
  const { text } = await tool.read(machineWith(FILES, { [name]: `https://${LOGIN}set.test/` }));
  expect(text).toContain("https://set.test/");
  expect(text).not.toContain(replaced);
});

test("the image's registries are found too, and the worker's fill in only where it names none", async () => {
  const dataDir = await mkdtemp(join(tmpdir(), "nightjar-registries-"));
  onTestFinished(() => rm(dataDir, { recursive: true }));
  const real = await openDriver({
    choice: "bubblewrap",
    dataDir,
    installationId: "",
    image: null,
    hiddenFolders: [],
  });
  // Real sandboxes, which show an image's variables and files in place of this machine's.
  const image = machineWith({ "/etc/pip.conf": "[global]\nindex-url = https://image.test/" });
  const withImage: SandboxDriver = {
    ...real,
    name: "docker",
    async start(spec) {
      const sandbox = await real.start(spec);
      const exec = sandbox.exec.bind(sandbox);
      sandbox.exec = (request) => exec({ ...request, env: { GOPROXY: "https://image.test/go" } });
      sandbox.readFile = image.read;
      return sandbox;
    },
  };
  const lines: string[] = [];
  const logger = pino({}, { write: (line) => lines.push(line) });
  const machine = machineWith({ ...FILES, "~/.cargo/config.toml": 'token = "hunter2' });
  const registries = findRegistries({ driver: withImage, machine, route, logger });
  await registries.settled;
  expect(registries.found.map(({ entry, tools }) => `${entry} ${tools}`)).toEqual([
    ...["npm.test npm", "team.test npm,maven", "pip.test pip", "inner.test:8081 pip", "go.test go"],
    ...["spare.test go", "maven.test maven", "image.test pip,go"],
  ]);
  expect(registries.found.filter((registry) => registry.private)).toMatchObject([
    { host: "inner.test", port: 8081 },
  ]);
  expect(lines).toEqual([expect.stringContaining("could not parse the settings of cargo")]);
  expect(String(lines)).not.toContain("hunter2");

  const run = async (command: string) => {
    const sandbox = await registries.driver.start({ diskId: "task", limits: TEST_LIMITS, egress: NO_EGRESS });
    const { output } = await sandbox.shell({ command, cwd: "/workspace", timeoutMs: 60_000 });
    await sandbox.stop();
    return output;
  };
  expect(await run("cd && grep -rl https: . | sort && echo mine > .npmrc")).toBe(
    "./.m2/settings.xml\n./.npmrc\n",
  );
  expect(await run("cat ~/.npmrc")).toBe("mine\n");
  await real.removeDisk("task");
});
