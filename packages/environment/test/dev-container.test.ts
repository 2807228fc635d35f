// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the file's own syntax
import { Variables } from "@nightjar/protocol";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readDevContainer } from "../src/index.ts";
import { onDisk } from "./folder.ts";
import { type Contents, empty, fromWindows, repo } from "./repo.ts";

const PATH = ".devcontainer/devcontainer.json";

async function read(contents: Contents) {
  const reading = await readDevContainer(repo(contents));
  if (!reading.ok) throw new Error(reading.message);
  return reading.devContainer;
}

test("reads comments and trailing commas, however the file was saved", async () => {
  const contents = {
    [PATH]:
      '// Ours\n{\n"name": "x", /* why */ "image": "node:${localEnv:TAG:22}",\n"containerEnv": {"A": "http://a", "N": 1,},\n}',
  };
  for (const form of [contents, fromWindows(contents), fromWindows(contents, "utf16le")])
    expect(await read(form)).toEqual({
      path: PATH,
      image: "node:22",
      build: null,
      variables: { A: "http://a", N: "1" },
      setup: null,
      ignored: [],
    });
});

test("finds the file, and takes none of several", async () => {
  const [a, b] = [".devcontainer/a/devcontainer.json", ".devcontainer/b/devcontainer.json"];
  const file = { image: "x" };
  expect(await read(empty("a/.devcontainer.json"))).toBeNull();
  expect(await read({ ".devcontainer.json": file, [a]: file })).toMatchObject({ path: ".devcontainer.json" });
  expect(await read({ [a]: file })).toMatchObject({ path: a, image: "x" });
  expect(await read({ [a]: file, [b]: file })).toMatchObject({
    image: null,
    ignored: [expect.stringContaining(b)],
  });
});

test("resolves a build from the file's folder, in both spellings", async () => {
  const build = async (file: object) =>
    (await read({ [PATH]: file, ...empty("Dockerfile", ".devcontainer/Dockerfile") }))?.build;
  const args = { V: "1", UNSET: "${localEnv:UNSET}" };
  expect(await build({ build: { dockerfile: "Dockerfile", args, target: "dev" } })).toEqual({
    dockerfile: ".devcontainer/Dockerfile",
    context: ".devcontainer",
    args: { V: "1" },
    target: "dev",
  });
  const atTop = { dockerfile: "Dockerfile", context: "" };
  expect(await build({ dockerFile: "../Dockerfile", context: ".." })).toMatchObject(atTop);
  expect(
    await build({ build: { dockerfile: "${localWorkspaceFolder}/Dockerfile", context: "../" } }),
  ).toMatchObject(atTop);
});

test("substitutes variables, never from the worker, and keeps the sandbox's own", async () => {
  const found = await read({
    [PATH]: {
      containerEnv: {
        ROOT: "${containerWorkspaceFolder}/a",
        TOKEN: "${localEnv:HOME}",
        https_proxy: "x",
        LD_PRELOAD: "x",
        NIGHTJAR_REPORTS: "/",
        "a b": "x",
      },
      remoteEnv: {
        PATH: "${containerEnv:HOME}/bin:${containerEnv:PATH}",
        SUB: "${containerEnv:ROOT}/b",
        OF_IMAGE: "${containerEnv:GOPATH}",
        GONE: null,
      },
    },
  });
  expect(found?.variables).toEqual({
    ROOT: "/workspace/a",
    PATH: "/home/agent/bin:$PATH",
    SUB: "/workspace/a/b",
  });
  expect(found?.ignored.map((sentence) => sentence.split(" is ")[0])).toEqual([
    "${localEnv:HOME}",
    ...["https_proxy", "LD_PRELOAD", "NIGHTJAR_REPORTS", "a b"].map((name) => `containerEnv.${name}`),
    "remoteEnv.OF_IMAGE",
  ]);
});

test("runs the create commands in order, each on its own, up to the first that fails", async () => {
  const found = await read({
    [PATH]: {
      postCreateCommand: { a: "echo 'it'\\''s' ${WHO} ${containerEnv:WHO}", b: ["false"], c: "echo never" },
      updateContentCommand: ["echo", "$WHO; *", "a${containerEnv:WHO}b${containerEnv:NONE:`c`}"],
      onCreateCommand: "cd /; echo first; exit 0 # done",
    },
  });
  const { shell } = await onDisk({});
  expect(await shell({ WHO: "me" })(found?.setup ?? "")).toEqual({
    exitCode: 1,
    output: "first\n$WHO; * ameb`c`\nit's me me",
  });
});

test("names each key that asks for something in vain", async () => {
  const asking = {
    ...{
      features: { "example/go:1": {} },
      mounts: ["a"],
      runArgs: ["--net=host"],
      privileged: true,
      capAdd: ["SYS_ADMIN"],
    },
    ...{
      initializeCommand: "x",
      postStartCommand: "x",
      dockerComposeFile: "c.yml",
      remoteUser: "root",
      imgae: "x",
    },
  };
  const idle = { securityOpt: [], customizations: { a: 1 }, workspaceFolder: "/workspace", forwardPorts: [] };
  const found = await read({
    [PATH]: { ...asking, ...idle, build: { dockerfile: "D", options: ["--network=host"] } },
    ".devcontainer/D": "",
  });
  expect(found?.ignored.map((sentence) => sentence.split(" ")[0])).toEqual([
    ...Object.keys(asking),
    "build.options",
  ]);
  expect(found?.ignored[0]).toContain("example/go:1");
  expect(found?.setup).toBeNull();
});

test("names only so many ignored keys and features, and only the start of a long one", async () => {
  const keys = Object.fromEntries(
    Array.from({ length: 50 }, (_, index) => [`k${index}`.padEnd(200, "x"), 1]),
  );
  const ignored = (await read({ [PATH]: { features: keys, ...keys } }))?.ignored ?? [];
  expect(ignored).toHaveLength(21);
  expect(ignored[0]).toContain("x…, and 30 more) is ignored");
  expect(ignored[1]).toMatch(/^k0x{98}… is ignored/);
  expect(ignored.at(-1)).toBe("Other keys that are ignored: 31.");
});

test.each([
  ['{\n"image": "a"\n"name": "b"}', ", line 3: comma expected."],
  ["", ", line 1: the file is empty."],
  ["[]", ", line 1: the file must hold an object."],
  ['{\n"image": "--privileged"}', ", line 2: image is not the name of an image."],
  ['{\n"containerEnv": {\n"A": []}}', ", line 3: containerEnv.A must be a string."],
  [
    '{"postCreateCommand": 1}',
    ", line 1: postCreateCommand must be a string, a list of strings or an object of those.",
  ],
  ['{"build": {"dockerfile": "D",\n"context": "../.."}}', ", line 2: build.context leads out of the repo."],
  ['{"dockerFile": "/etc/passwd"}', ", line 1: dockerFile leads out of the repo."],
  ['{"dockerFile": "E"}', ", line 1: dockerFile names .devcontainer/E, which is not in the repo."],
  [null, " is too large, or hidden by a rule."],
])("says what is wrong with %j", async (text, message) => {
  expect(await readDevContainer(repo({ [PATH]: text, ".devcontainer/D": "" }))).toEqual({
    ok: false,
    message: PATH + message,
  });
});

test("any JSON gives valid variables or a located message", async () => {
  const keys = fc.constantFrom(
    "image",
    "build",
    "containerEnv",
    "remoteEnv",
    "postCreateCommand",
    "features",
    "dockerFile",
  );
  await fc.assert(
    fc.asyncProperty(fc.dictionary(keys, fc.jsonValue(), { maxKeys: 2 }), async (file) => {
      const reading = await readDevContainer(repo({ [PATH]: JSON.stringify(file) }));
      if (reading.ok) expect(Variables.safeParse(reading.devContainer?.variables).success).toBe(true);
      else expect(reading.message).toContain(`${PATH}, line 1: `);
    }),
    { seed: 1, numRuns: 300 },
  );
});
