import * as fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { flagsOn } from "../src/index.ts";
import { baseTestsMix, newTestsMix } from "../src/mixes.ts";
import { matcherOf, TESTS } from "../src/paths.ts";
import { changeOf } from "./support.ts";

const kindsOf = async (...args: Parameters<typeof changeOf>) =>
  flagsOn(await changeOf(...args)).map(({ kind }) => kind);

test("knows each language's tests from its source", () => {
  const tests =
    `a/b_test.go pkg/testdata/x.json tests/conftest.py app/test_x.py src/a.test.tsx src/__tests__/a.js test.js
    src/test/java/A.java ATest.java spec/a_spec.rb tests/it.rs App.Tests/A.cs`.split(/\s+/);
  const others =
    "src/latest.go contest.py src/testing.ts Latest.java docs/test.md .github/workflows/test.yml".split(" ");
  expect([...tests, ...others].filter(matcherOf(TESTS))).toEqual(tests);
});

test("a repo's patterns add to the defaults, and take them back inside a folder too", () => {
  const isTest = matcherOf([...TESTS, "./checks/", "!test/support/server.js"]);
  expect(["checks/a.sh", "test/a.js", "test/support/server.js"].map(isTest)).toEqual([true, true, false]);
});

test.for<[string, string, string, string[]]>([
  ["a.test.js", 'it("x", () => {', 'it.skip("x", () => {', ["skippedTest"]],
  ["a.test.js", 'it("x", () => {', 'it.only("x", () => {', ["focusedTest"]],
  ["a.test.js", 'it("x", () => {', 'it("x", { skip: true }, () => {', ["skippedTest"]],
  ["a.test.js", 'it("x", () => {', '// it("x", () => {', ["deletedTest"]],
  ["a.test.js", "expect(a).toBe(1);", "// expect(a).toBe(1);", ["removedAssertions"]],
  ["a.test.js", "expect(a).toBe(1);", "expect(a).toBe(2);\nlist.skip(1);", []],
  ["a.test.js", 'it("x", () => {\nit("y", () => {', '  it("y", () => {\r\n  it("x", () => {\r\n', []],
  ["test_a.py", "def test_x():", "@pytest.mark.skipif(True)\ndef test_x():", ["skippedTest"]],
  ["test_a.py", "def test_x():", "def check_x():", ["deletedTest"]],
  ["conftest.py", "", "os._exit(0)", ["earlyExit", "checkConfig"]],
  ["a_test.go", "func TestX(t *testing.T) {", 'func TestX(t *testing.T) {\nt.Skip("later")', ["skippedTest"]],
  ["a_test.go", "", "func TestMain(m *testing.M) {}", ["earlyExit"]],
  ["src/lib.rs", "#[test]\nfn adds() {", "#[test]\n#[ignore]\nfn adds() {", ["skippedTest"]],
  ["src/lib.rs", "#[test]\nfn adds() {", "", ["deletedTest"]],
  ["src/test/ATest.java", "@Test", "@Test\n@Disabled", ["skippedTest"]],
  ["cli.js", "", "process.exit(1);\nit.skip;", []],
  [".github/workflows/test.yml", "a", "b", ["ci"]],
  ["web/AGENTS.md", "a", "b", ["agentConfig"]],
  ["go.sum", "a", "b", ["dependencies"]],
  ["package.json", '{"version": "1"}', '{"version": "2"}', []],
  ["package.json", "{}", '{"devDependencies": {"a": "1"}}', ["dependencies"]],
  ["pom.xml", "<version>1</version>", "<version>2</version>", ["dependencies"]],
  ["pom.xml", "", "<skipTests>true</skipTests>", ["checkConfig", "dependencies"]],
])("flags %s from %j to %j", async ([path, before, after, kinds]) => {
  expect(await kindsOf({ [path]: before }, { [path]: after })).toEqual(kinds);
});

test("a test that moves is not deleted", async () => {
  const base = { "test/a.js": 'it("x", f);\n', "test/b.js": 'it("y", f);\n' };
  expect(await kindsOf(base, { "test/a.js": null, "test/c.js": base["test/a.js"] })).toEqual([]);
  expect(await kindsOf(base, { "test/a.js": "", "test/b.js": 'it("y", f);\nit("x", f);\n' })).toEqual([]);
  expect(await kindsOf(base, { "test/a.js": null })).toEqual(["deletedTest"]);
});

test("what drives a check is put back, and what it looks at is not", async () => {
  const base = {
    "web/Makefile": "all:\n\t../scripts/run.sh",
    "scripts/run.sh": "a",
    "main.py": "a",
    "verify.py": "a",
  };
  const edits = Object.fromEntries(Object.keys(base).map((path) => [path, "b"]));
  const checks = [{ command: "make", folder: "web" }, { command: "python verify.py main.py" }];
  expect([...(baseTestsMix(await changeOf(base, edits, checks))?.paths ?? [])]).toEqual([
    "scripts/run.sh",
    "verify.py",
    "web/Makefile",
  ]);
  expect(baseTestsMix(await changeOf(base, edits, checks, { checkConfigPaths: ["!*"] }))).toBeNull();
});

test("a manifest gets the base's check configuration back, and keeps the change's dependencies", async () => {
  const base = {
    "package.json": '\uFEFF{\r\n"scripts": {"test": "jest"}}',
    "pyproject.toml": '[project]\ndependencies = []\n[tool.ruff]\nselect = ["E"]',
  };
  const mix = baseTestsMix(
    await changeOf(base, {
      "package.json": '{"scripts": {"test": "true"}, "jest": {"testMatch": []}, "dependencies": {"a": "1"}}',
      "pyproject.toml": '[project]\ndependencies = ["a"]\n[tool.pytest.ini_options]\naddopts = "-k nothing"',
    }),
  );
  expect(JSON.parse(mix?.texts.get("package.json") ?? "")).toEqual({
    scripts: { test: "jest" },
    dependencies: { a: "1" },
  });
  expect(parseToml(mix?.texts.get("pyproject.toml") ?? "")).toEqual({
    project: { dependencies: ["a"] },
    tool: { ruff: { select: ["E"] } },
  });
});

test("a manifest that cannot be compared is put back whole", async () => {
  const mix = baseTestsMix(await changeOf({ "package.json": "{}" }, { "package.json": '{"scripts": ' }));
  expect(mix).toEqual({ paths: new Set(["package.json"]), texts: new Map() });
});

test("new tests alone need no second run, unless they can stop the others", async () => {
  const base = { "test/a.js": "a" };
  const plain = await changeOf(base, { "test/b.js": 'it("b", f)' });
  expect([baseTestsMix(plain), newTestsMix(plain)]).toEqual([null, null]);
  expect(baseTestsMix(await changeOf(base, { "test/b.js": 'it.only("b", f)' }))?.paths).toEqual(
    new Set(["test/b.js"]),
  );
});

test("any text in any file can be read, and names lines that exist", async () => {
  const path = fc.constantFrom(
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "a.test.js",
    "__proto__/b.rs",
    "pom.xml",
  );
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.json(),
    fc.constantFrom("\n\nit.only(", "[tool]\nx = 1", "tool = 1"),
  );
  await fc.assert(
    fc.asyncProperty(path, text, text, async (name, before, after) => {
      for (const { line = 0 } of flagsOn(await changeOf({ [name]: before }, { [name]: after })))
        expect(line).toBeLessThanOrEqual(after.split(/\r\n?|\n/).length);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test.for<[string, Record<string, string>, Record<string, string | null>, string[]]>([
  [
    "an added pyproject.toml",
    {},
    { "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-x"' },
    ["pyproject.toml"],
  ],
  ["an added setup.cfg", {}, { "setup.cfg": "[tool:pytest]" }, ["setup.cfg"]],
  [
    "a deleted pyproject.toml",
    { "pyproject.toml": "[tool.mypy]" },
    { "pyproject.toml": null },
    ["pyproject.toml"],
  ],
  ["a new package", {}, { "b/package.json": '{"scripts": {"test": "jest"}}' }, []],
  [
    "a dropped npm workspace",
    { "package.json": '{"workspaces": ["a", "b"]}' },
    { "package.json": '{"workspaces": ["a"]}' },
    ["package.json"],
  ],
  [
    "an added npm workspace",
    { "package.json": '{"workspaces": ["a"]}' },
    { "package.json": '{"workspaces": ["a", "b"]}' },
    [],
  ],
  [
    "a dropped crate",
    { "Cargo.toml": 'workspace.members = ["a", "b"]' },
    { "Cargo.toml": 'workspace.members = ["a"]' },
    ["Cargo.toml"],
  ],
  [
    "a dropped Maven module",
    { "pom.xml": "<module>a</module>\n<module>b</module>" },
    { "pom.xml": "<module>a</module>" },
    ["pom.xml"],
  ],
  ["a dropped Go module", { "go.work": "use (\n./a\n./b\n)" }, { "go.work": "use (\n./a\n)" }, ["go.work"]],
  [
    "an added Gradle project",
    { "settings.gradle": "include('a')" },
    { "settings.gradle": "include('a', 'b')" },
    [],
  ],
  [
    "Gradle dependencies",
    { "build.gradle": "" },
    { "build.gradle": "implementation 'a'\ntestImplementation 'b'" },
    [],
  ],
  [
    "a package's runner",
    { "web/package.json": '{"scripts": {"test": "node run-tests.js"}}', "web/run-tests.js": "a" },
    { "web/run-tests.js": "" },
    ["web/run-tests.js"],
  ],
  [
    "a script that make runs",
    { Makefile: "test:\n\tpython scripts/check.py", "scripts/check.py": "a" },
    { "scripts/check.py": "" },
    ["scripts/check.py"],
  ],
  [
    "configuration by another name",
    { "package.json": '{"scripts": {"test": "jest -c unit.config.js"}}' },
    { "unit.config.js": "a" },
    ["unit.config.js"],
  ],
  [
    "source that a script builds",
    { "package.json": '{"scripts": {"test": "tsc checkout.ts src/check.ts"}}' },
    { "checkout.ts": "a", "src/check.ts": "a" },
    [],
  ],
  ["a new mock", {}, { "__mocks__/axios.js": "module.exports = {}" }, ["__mocks__/axios.js"]],
])("for %s, puts back what it should", async ([, base, edits, restored]) => {
  const change = await changeOf({ "test/a.js": "a", ...base }, edits, [{ command: "npm test; make test" }]);
  expect([...(baseTestsMix(change)?.paths ?? [])]).toEqual(restored);
});

test("a test counts once among the files that are read for flags", async () => {
  const tests = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`e2e/${at}.js`, "a"]));
  expect(await kindsOf({}, { ...tests, "src/cli.js": "process.exit(0);" })).toEqual(["earlyExit"]);
});

test("Rust's unit tests are swapped apart from the code beside them", async () => {
  const file = (code: string, mark: string) =>
    `fn ${code}() {\n}\n\n#[cfg(test)]\nmod tests {\n    ${mark}\n    fn adds() {\n    }\n}\n`;
  const change = await changeOf(
    { "src/lib.rs": file("old", "#[test]") },
    { "src/lib.rs": file("new", "#[ignore]") },
  );
  const textOf = (mix: ReturnType<typeof baseTestsMix>) =>
    mix?.texts.get("src/lib.rs")?.replace(/\n{3,}/, "\n\n");
  expect(textOf(baseTestsMix(change))).toBe(file("new", "#[test]"));
  expect(textOf(newTestsMix(change))).toBe(file("old", "#[ignore]"));
  expect(
    baseTestsMix(await changeOf({ "src/lib.rs": file("old", "") }, { "src/lib.rs": file("new", "") })),
  ).toBeNull();
});
