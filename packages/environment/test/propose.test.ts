import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { CreateRepoRequest, Proposal, SERVICE_RECIPES } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { countTests, propose, readTestCases } from "../src/index.ts";
import { onDisk } from "./folder.ts";
import { type Contents, empty, fromWindows, repo } from "./repo.ts";

const proposed = (contents: Contents) => propose(repo(contents));
const scripts = (all: Record<string, string>, rest: object = {}): Contents => ({
  "package.json": { scripts: all, ...rest },
});
const notesOf = async (contents: Contents) => (await proposed(contents)).notes.join("\n");

const MONOREPO = {
  ...scripts({ test: "pnpm -r test", lint: "biome check" }, { packageManager: "pnpm@10.4.1+sha512.abc" }),
  "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
  ".npmrc": "@acme:registry=https://me:hunter2@npm.acme.example/x/\n",
  "packages/a/package.json": { scripts: { build: "tsc", test: "vitest" } },
  "packages/b/package.json": { scripts: { test: "vitest run" } },
  "services/api/pyproject.toml": '[project]\nname = "api"\n[dependency-groups]\ntest = ["pytest>=8"]\n',
  "compose.yaml":
    "x-db: &db\n  image: postgres:16\nservices:\n  db:\n    <<: *db\n  queue:\n    image: library/rabbitmq\n  app:\n    build: .\n",
  ".github/workflows/ci.yml": "jobs:\n  test:\n    services:\n      cache:\n        image: valkey/valkey:8\n",
  ...empty("pnpm-lock.yaml", "services/api/uv.lock", "services/api/tests/test_a.py", "services/edge/go.mod"),
  ...empty(
    "examples/a/go.mod",
    "docs/requirements.txt",
    "docs/conf.py",
    "vendor/x/Cargo.toml",
    "test/fixtures/pom.xml",
  ),
};

test("proposes each project of a monorepo once, with its services", async () => {
  const proposal = await proposed(MONOREPO);
  expect({ ...proposal, services: proposal.services.map(({ name }) => name) }).toMatchSnapshot();
  expect(proposal.services).toEqual([SERVICE_RECIPES.postgres, SERVICE_RECIPES.redis]);
  expect(JSON.stringify(proposal)).not.toContain("hunter2");
  expect(await proposed(fromWindows(MONOREPO))).toEqual(proposal);
});

test.each<[string, Contents]>([
  ["npm ci", { ...scripts({}), ...empty("package-lock.json") }],
  ["npm install --no-package-lock", scripts({ test: "x" })],
  [
    "pinned pnpm@8\npnpm install --frozen-lockfile",
    { ...scripts({}), "pnpm-lock.yaml": "lockfileVersion: '6.0'\n" },
  ],
  ["yarn@1\nyarn install --frozen-lockfile", { ...scripts({}), ...empty("yarn.lock") }],
  ["@yarnpkg/cli-dist@4.5.0\n", { ...scripts({}, { packageManager: "yarn@4.5.0" }), ...empty("yarn.lock") }],
  [
    "pip install -r requirements.txt -r requirements-dev.txt",
    empty("requirements.txt", "requirements-dev.txt", "a.py"),
  ],
  [
    "pip install -r requirements/base.txt -r requirements/test.txt",
    empty("requirements/base.txt", "requirements/test.txt", "a.py"),
  ],
  [
    "-e '.[test]'",
    {
      "pyproject.toml": "[build-system]\n[project.optional-dependencies]\ndev = []\ntest = []\n",
      "a.py": "",
    },
  ],
  ["-e '.[tests]'", { "setup.py": 'setup(extras_require={"tests": []})' }],
  [
    "pip install 'a>1' --group dev",
    {
      "pyproject.toml": '[project]\ndependencies = ["a>1", "--pre"]\n[dependency-groups]\ndev = []\n',
      "a.py": "",
    },
  ],
  ["pip install pytest", { "requirements.txt": "flask # no pytest", "test_a.py": "" }],
  ["poetry install --no-interaction", empty("pyproject.toml", "poetry.lock", "a.py")],
  ["cargo fetch --locked", empty("Cargo.toml", "Cargo.lock", "crates/a/Cargo.toml")],
  ["make deps", { Makefile: "setup := 1\ninstall:\ndeps test: x\n" }],
])("setup has %j", async (expected, contents) => {
  const { setup, found } = await proposed(contents);
  expect(setup).toContain(expected);
  expect(found).toHaveLength(1);
});

test.each<[Contents, string[]]>([
  [scripts({ test: 'echo "Error: no test specified" && exit 1', lint: "eslint --fix ." }), []],
  [scripts({ test: "jest --watchAll", "test:ci": "jest" }), ["CI=true npm run test:ci"]],
  [scripts({ test: "npm run dev", dev: "vitest watch" }), []],
  [scripts({ test: "vitest run && tsc" }), ["CI=true npm run test"]],
  [{ ...scripts({ test: "node --test" }), ".nvmrc": "18" }, ["CI=true npm run test"]],
  [
    scripts(
      { test: "npm run lint && npm run unit", lint: "eslint", unit: "TZ=UTC jest" },
      { devDependencies: { "jest-junit": "1" } },
    ),
    ["npm run lint", expect.stringMatching(/^JEST_JUNIT_OUTPUT_FILE=.* npm run unit -- --reporters=default/)],
  ],
  [{ Makefile: "check:\nlint:\n" }, ["make lint", "make check"]],
  [empty("requirements.txt", "manage.py", "a/tests.py"), [expect.stringContaining("manage.py test")]],
  [
    empty("go.work", "a/go.mod", "b/go.mod"),
    [expect.stringContaining("go vet $(go list -m"), expect.any(String)],
  ],
])("the checks of %j", async (contents, expected) => {
  expect((await proposed(contents)).checks).toEqual(expected);
});

test("the commands run in a folder with an odd name, and a failing test fails its check and is reported", async () => {
  const contents = {
    "-it's $(a) b/package.json": { scripts: { test: "node --test a.test.mjs" } },
    "-it's $(a) b/a.test.mjs": `import { describe, it } from "node:test";
      describe("sums", () => { it("adds", () => {}); it("a < b", () => { throw 1; }); it.todo("later", () => { throw 1; }); });`,
    "reports/.keep": "",
  };
  const { checks } = await proposed(contents);
  const { folder, shell } = await onDisk(contents);
  const variables = { NIGHTJAR_REPORTS: "/workspace/reports", npm_config_update_notifier: "false" };
  expect(await shell(variables)(checks.join("\n"))).toEqual({
    exitCode: 1,
    output: expect.stringContaining("✔ adds"),
  });
  const names = (await readdir(join(folder, "reports"))).filter((name) => name.endsWith(".xml"));
  const reports = await Promise.all(names.map((name) => readFile(join(folder, "reports", name))));
  expect(countTests(readTestCases(reports))).toEqual({
    passed: 1,
    failed: 1,
    skipped: 1,
    failures: [expect.stringMatching(/a < b$/)],
  });
});

test.each<[Contents, string | null]>([
  [{ "Cargo.toml": "", "rust-toolchain": "1.80.0" }, "rust:1.80.0"],
  [
    { "pom.xml": "<project><java.version>21</java.version></project>", "core/pom.xml": "" },
    "maven:3-eclipse-temurin-21",
  ],
  [{ "pom.xml": "<project/>", ".java-version": "1.8" }, "maven:3-eclipse-temurin-8"],
  [empty("Cargo.toml", "go.mod"), null],
  [{ "Cargo.toml": "", ".devcontainer.json": { image: "ours" } }, null],
  [{ "Cargo.toml": "", ".devcontainer.json": { image: "bare", features: { rust: {} } } }, "rust:1"],
])("the image of %j is %j", async (contents, image) => {
  expect((await proposed(contents)).image).toBe(image);
});

test("explains a dev container, and grants it nothing", async () => {
  const file = {
    build: { dockerfile: "Dockerfile" },
    postCreateCommand: "sudo apt-get update",
    privileged: true,
  };
  const { sudo, setup, notes } = await proposed({ ".devcontainer.json": file, Dockerfile: "" });
  expect({ sudo, setup }).toEqual({ sudo: false, setup: null });
  expect(notes.join("\n")).toMatch(
    /Taken from.*\n.*trusted repo.*\n.*sudo setting.*\n.*privileged is ignored/,
  );
});

test.each<[Contents, RegExp]>([
  [
    { "go.mod": "require example.org/testcontainers-go/modules/redis v1" },
    /Testcontainers\. Docker inside.*\n.*REDIS_URL/,
  ],
  [
    { "pom.xml": "<a><groupId>org.testcontainers</groupId>\n<artifactId>postgresql</artifactId></a>" },
    /DATABASE_URL: add/,
  ],
  [{ ".gitlab-ci.yml": "test:\n  services: [postgres:16]\n" }, /DATABASE_URL: add/],
  [
    { "requirements.txt": "--extra-index-url https://py.example:8443/simple" },
    /registry py\.example:8443\. /,
  ],
  [{ "pyproject.toml": '[[tool.uv.index]]\nurl = "https://uv.example/"' }, /registry uv\.example/],
  [{ ".yarnrc.yml": "npmScopes:\n  a:\n    npmRegistryServer: https://y.example" }, /registry y\.example/],
  [{ ".cargo/config.toml": '[registries.a]\nindex = "sparse+https://c.example/"' }, /registry c\.example/],
  [{ ".gitmodules": "[submodule]\npath = lib", lib: null }, /submodules \(lib\)/],
  [{ ".gitattributes": "*.bin filter=lfs" }, /Git LFS/],
  [{ "package.json": '{\n"a" 1}' }, /^package\.json, line 2: colon expected/],
  [{ "pyproject.toml": "\n[project" }, /^pyproject\.toml, line 2: /],
  [{ "compose.yml": "a: 1\nb: [" }, /^compose\.yml, line 2: /],
  [{ "package.json": null }, /^package\.json was not read/],
])("%j gets a note", async (contents, note) => {
  expect(await notesOf(contents)).toMatch(note);
});

test("stays within a repo's limits, and says so", async () => {
  const proposal = await proposed(empty(...Array.from({ length: 30 }, (_, i) => `services/s${i}/go.mod`)));
  expect(
    CreateRepoRequest.safeParse({
      url: "https://example.org/a.git",
      setup: proposal.setup,
      checks: proposal.checks,
    }).error,
  ).toBeUndefined();
  expect(proposal.notes.join("\n")).toMatch(/At most 12 projects.*\nOnly the first 20 of 24 checks/);
});

test("manifests of any shape give a valid proposal", async () => {
  const key = fc.constantFrom(
    "scripts",
    "test",
    "workspaces",
    "packages",
    "packageManager",
    "engines",
    "node",
    "services",
    "image",
    "jobs",
    "__proto__",
  );
  const data = fc.jsonValue({
    stringUnit: fc.oneof(key, fc.constantFrom("*", "[", "{", "!", "")),
    maxDepth: 3,
  });
  const shaped = fc
    .dictionary(key, fc.oneof(data, fc.dictionary(key, data)))
    .map((value) => JSON.stringify(value));
  await fc.assert(
    fc.asyncProperty(fc.oneof(shaped, fc.string({ unit: "binary" })), async (text) => {
      const names = [
        "package.json",
        "a/package.json",
        "pnpm-workspace.yaml",
        "compose.yml",
        "pyproject.toml",
        ".npmrc",
        "pom.xml",
        "Cargo.toml",
        "a.py",
      ];
      const proposal = await proposed(Object.fromEntries(names.map((name) => [name, text])));
      expect(Proposal.safeParse(proposal).error).toBeUndefined();
    }),
    { seed: 1, numRuns: 100 },
  );
});
