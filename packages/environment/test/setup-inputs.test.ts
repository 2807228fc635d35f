import { expect, test } from "vitest";
import { buildsTheProject, setupInputs } from "../src/index.ts";
import { type Contents, empty, fromWindows, repo } from "./repo.ts";

async function inputs(contents: Contents, setup = "", patterns: string[] = []) {
  return (await setupInputs(repo(contents), { setup, patterns })).map(([path]) => path);
}

test("takes manifests, lockfiles, patches and pins at any depth, sorted and with their ids", async () => {
  const wanted = [
    ".nvmrc",
    "a/b/c/d/go.sum",
    "api/requirements/dev.txt",
    "api/uv.lock",
    "patches/x.patch",
    "x/.cargo/config.toml",
  ];
  const files = repo(
    empty("src/index.ts", ...wanted.toReversed(), "README.md", "my-package.json", "Makefile"),
  );
  expect(await setupInputs(files, { setup: "", patterns: [] })).toEqual(
    wanted.map((path) => [path, files.ids.get(path)]),
  );
});

test("takes the submodules", async () => {
  const contents = {
    ".gitmodules": '[submodule "a"]\n\tpath = libs/a b\n[submodule "c"]\n\tpath = "c#"\n',
    "libs/a b": null,
    "c#": null,
    other: "",
  };
  for (const form of [contents, fromWindows(contents)])
    expect(await inputs(form)).toEqual([".gitmodules", "c#", "libs/a b"]);
});

test.each([
  ["./scripts/setup.sh", ["db/schema.sql", "scripts/lib.sh", "scripts/setup.sh"]],
  ["bash '/workspace/my setup.sh'", ["my setup.sh"]],
  ["(cd api && pip install -rdeps/dev.pip)", ["api/deps/base.txt", "api/deps/dev.pip"]],
  ["make deps", ["Makefile", "rules.mk", "scripts/lib.sh"]],
  ["make -C api", ["Makefile", "api/Makefile", "rules.mk", "scripts/lib.sh"]],
  ["npm ci && npm run generate", ["scripts/after.js", "scripts/generate.js"]],
  ["# see scripts/setup.sh\ntrue", []],
])("follows what %j names", async (setup, expected) => {
  const contents = {
    "package.json": {
      scripts: {
        postinstall: "node scripts/after.js",
        generate: "npm run generate; node scripts/generate.js",
        test: "node main.js",
      },
    },
    "scripts/setup.sh": '. "$(dirname "$0")/lib.sh"\npsql -f "$ROOT/db/schema.sql"\n./scripts/setup.sh',
    "api/deps/dev.pip": "-r base.txt\npytest",
    Makefile: "include rules.mk\ndeps:\n\t@scripts/lib.sh\napp: main.js\n",
    ...empty(
      "scripts/lib.sh",
      "db/schema.sql",
      "my setup.sh",
      "api/deps/base.txt",
      "api/Makefile",
      "rules.mk",
    ),
    ...empty("main.js", "scripts/after.js", "scripts/generate.js"),
  };
  expect((await inputs(contents, setup)).filter((path) => path !== "package.json")).toEqual(expected);
});

test("takes patterns as .gitignore does, in a large repo with odd names", async () => {
  const many = Array.from({ length: 50_000 }, (_, i) => `src/${i % 500}/${i}.ts`);
  const contents = {
    ...Object.fromEntries(many.map((path) => [path, null])),
    ...empty("a/b.proto", "a/old.proto", "db/1.sql", "x/db/1.sql", "...", "A.PROTO"),
  };
  expect(await inputs(contents, "npm ci", ["*.proto", "!old.proto", "/db/"])).toEqual([
    "a/b.proto",
    "db/1.sql",
  ]);
});

test("knows a setup that leaves a build or a copy of the source", () => {
  const building = [
    "npm ci && npm run build",
    "pnpm -r build",
    "pip install .",
    "pip install -U './api[test]'; ls",
  ];
  const others = [
    "npm ci",
    "pip install -e '.[test]'",
    "pip install -r ./r.txt",
    "apt install build-essential",
    "go build ./...",
  ];
  expect([...building, ...others].filter(buildsTheProject)).toEqual(building);
});
