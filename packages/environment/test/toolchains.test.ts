import { readlink } from "node:fs/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { planToolchains, type RunScript, toolchainMismatches } from "../src/index.ts";
import { onDisk } from "./folder.ts";
import { type Contents, fromWindows, repo } from "./repo.ts";

const VERSIONS = [
  "has node: v24.3.0",
  "has python: Python 3.11.2",
  "has go: go version go1.24.1 linux/amd64",
  "has rust: rustc 1.80.0 (051478957 2024-07-21)",
  "has java: Picked up JAVA_TOOL_OPTIONS: -Dhttp.proxyPort=3128\nhas java: javac 17.0.15",
];
const answering =
  (...lines: string[]): RunScript =>
  async () => ({ exitCode: 0, output: lines.join("\n") });
const withMise = answering(...VERSIONS, "has mise");
const engines = (node: string): Contents => ({ "package.json": { engines: { node } } });
const python = (range: string): Contents => ({
  "api/pyproject.toml": `[project]\nrequires-python = "${range}"\n`,
});

test("runs nothing when nothing is pinned", async () => {
  const files = repo({
    "package.json": {},
    "examples/a/.nvmrc": "12",
    ".tool-versions": "terraform 1.5.0\nnodejs system",
  });
  const never = () => Promise.reject(new Error("ran"));
  expect(await planToolchains(files, never)).toEqual({
    install: null,
    path: [],
    variables: {},
    mismatches: [],
  });
  expect(await toolchainMismatches(files, never)).toEqual([]);
});

test.each<[Contents, string[]]>([
  [
    { ".nvmrc": "v24\n", ".python-version": "3.11\n3.9\n", ".java-version": "17.0", "go.mod": "go 1.22\n" },
    [],
  ],
  [{ ".nvmrc": "lts/*", "rust-toolchain": "stable", ...engines(">=18"), ...python(">3.9, !=3.10.1") }, []],
  [{ ".nvmrc": "# ours\nlts/iron\n" }, ["node@20"]],
  [{ ".node-version": "22.1.0", ...engines(">=20") }, ["node@22.1.0"]],
  [{ ".node-version": "24", ...engines(">=24.5") }, ["node@24"]],
  [{ ".tool-versions": "nodejs 20.1.0 18 # both\ngolang 1.20\nevil 1\n" }, ["node@20.1.0", "go@1.20"]],
  [
    { "mise.toml": '[tools]\nnode = 22\npython = ["3.12"]\nbun = { version = "latest" }\n"npm:x" = "1"\n' },
    ["node@22", "python@3.12", "bun@latest"],
  ],
  [{ "rust-toolchain.toml": '[toolchain]\nchannel = "nightly-2024-01-02"\n' }, ["rust@nightly-2024-01-02"]],
  [{ ".java-version": "1.8" }, ["java@temurin-8"]],
  [{ ".tool-versions": "java corretto-21.0.2.13.1" }, ["java@temurin-21"]],
  [engines("^18.18 || ^20"), ["node@20"]],
  [engines(">=26"), ["node@26"]],
  [engines("~22.4.1"), ["node@22.4"]],
  [python(">=3.8,<3.11"), ["python@3.10"]],
  [python("~=3.12"), ["python@3.12"]],
  [python("==3.13.*"), ["python@3.13"]],
])("for %j installs %j", async (contents, expected) => {
  const plan = await planToolchains(repo(contents), withMise);
  expect(plan.install?.match(/(?<=mise install )\S+/g) ?? []).toEqual(expected);
  expect(plan.mismatches).toEqual([]);
  expect(await planToolchains(repo(fromWindows(contents)), withMise)).toEqual(plan);
});

test("leaves it to Go to fetch its releases", async () => {
  const newer = repo({ "go.mod": "module a\ngo 1.25.0\n" });
  expect(await planToolchains(newer, answering(...VERSIONS))).toEqual({
    install: null,
    path: [],
    variables: { GOTOOLCHAIN: "auto" },
    mismatches: [],
  });
  expect(await toolchainMismatches(newer, answering(...VERSIONS, "has switching: auto"))).toEqual([]);
  const exact = await planToolchains(repo({ ".go-version": "1.22.3" }), answering(...VERSIONS));
  expect(exact.install).toContain("GOTOOLCHAIN=go1.22.3 go env GOROOT");
});

test("names the pins that it cannot honour", async () => {
  const files = repo({ ".nvmrc": "20", "web/.nvmrc": "22", ".python-version": "pypy3.10" });
  const unknown =
    ".python-version asks for Python pypy3.10, which is not a version that Nightjar knows; the sandbox has 3.11.2.";
  expect((await planToolchains(files, withMise)).mismatches).toEqual([
    "web/.nvmrc asks for Node 22, but the sandbox has 20.",
    unknown,
  ]);
  expect(await planToolchains(repo({ ".nvmrc": "20" }), answering(...VERSIONS))).toMatchObject({
    install: null,
    mismatches: [".nvmrc asks for Node 20, but the sandbox has 24.3.0, and no mise to install it with."],
  });
});

test("names a file of pins that it cannot parse", async () => {
  const { mismatches } = await planToolchains(repo({ "mise.toml": "[tools]\nnode = 'x" }), withMise);
  expect(mismatches).toEqual([expect.stringMatching(/^mise\.toml, line 2: .* are not installed\.$/)]);
});

test("nothing of a pin but a version reaches the script", async () => {
  const piece = fc.constantFrom(
    "20",
    "3",
    ".",
    "x",
    ";",
    "$(id)",
    "`",
    ">=",
    "<",
    "^",
    "||",
    " ",
    "-",
    "nightly",
    "ref:",
    "'",
  );
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.asyncProperty(text, async (pin) => {
      const contents = {
        ".java-version": pin,
        "rust-toolchain": pin,
        "go.mod": `go ${pin}`,
        ...engines(pin),
        ...python(pin),
      };
      const { install } = await planToolchains(repo(contents), answering("has mise"));
      for (const [, version] of (install ?? "").matchAll(/mise install \w+@(.*?) && /g))
        expect(version).toMatch(/^\w[\w.-]*$/);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("in a shell, one failed install spares the others and the sandbox's own Java", async () => {
  const contents = { ".java-version": "99", ".nvmrc": "12" };
  const { folder, shell } = await onDisk({
    // Stands in for the downloads.
    "bin/mise": `#!/bin/sh\n[ "$PWD $MISE_NO_CONFIG $2" = "/ 1 node@12" ] && echo "$HOME/node-12"`,
    "home/node-12/bin/node": "#!/bin/sh\necho v12.22.0",
    "jdk/bin/java": "#!/bin/sh",
    "jdk/bin/javac": "#!/bin/sh\necho javac 1.8.0_402 >&2",
  });
  const PATH = "/workspace/bin:/workspace/jdk/bin:$PATH";
  const plan = await planToolchains(repo(contents), shell({ PATH }));
  const run = shell({ ...plan.variables, PATH: [...plan.path, PATH].join(":") });
  expect((await run(plan.install ?? "")).exitCode).toBe(1);
  expect(await toolchainMismatches(repo(contents), run)).toEqual([
    ".java-version asks for Java 99, but the sandbox has 8.0.0.",
  ]);
  expect(await readlink(plan.variables.JAVA_HOME?.replace("/home/agent", `${folder}/home`) ?? "")).toMatch(
    /\/jdk$/,
  );
});
