import { existsSync, readFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { init, parse } from "es-module-lexer";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { filesAt, manifestOf } from "../package/files.ts";
import { type Library, pinsFor } from "../package/lockfile.ts";
import { pathsNamedIn } from "../package/modules.ts";
import { layOutServicePackage } from "../package/service.ts";
import { ROOT } from "../root.js";
import { scratchFolder } from "./support.ts";

const RESOLVED = /(?:createRequire\(import\.meta\.url\)|import\.meta)\.resolve\(\s*"([^"]+)"/g;

let folder: string;
let files: string[];
let modules: { file: string; text: string }[];
let pins: Record<string, string>;

beforeAll(async () => {
  folder = await scratchFolder();
  layOutServicePackage(folder);
  files = filesAt(folder);
  modules = files
    .filter((file) => /^built\/(scripts|(apps|packages)\/[^/]+\/(src|generated))\/.*\.js$/.test(file))
    .map((file) => ({ file, text: readFileSync(join(folder, file), "utf8") }));
  const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  pins = { ...manifest.dependencies, ...manifest.optionalDependencies };
  await init;
});
afterAll(() => rm(folder, { recursive: true }));

test("all that the source imports is in the package or among its dependencies", () => {
  const missing = modules.flatMap(({ file, text }) => {
    const imported = parse(text, file)[0].flatMap(({ n }) => n ?? []);
    const resolved = [...text.matchAll(RESOLVED)].map(([, name = ""]) => name);
    const isThere = (name: string) =>
      name.startsWith(".")
        ? existsSync(join(folder, dirname(file), name))
        : isBuiltin(name) || (/^(@[^/]+\/)?[^/]+/.exec(name)?.[0] ?? "") in pins;
    return [...imported, ...resolved].filter((name) => !isThere(name)).map((name) => `${file}: ${name}`);
  });
  expect(modules.length).toBeGreaterThan(500);
  expect(missing).toEqual([]);
});

test("each use of import.meta names a path in a way that packaging follows, and the path is there", () => {
  const faults = modules
    .filter(({ file }) => !file.includes("/generated/") && file !== "built/scripts/nightjar.js")
    .flatMap(({ file, text }) => {
      const uses = parse(text, file)[0].filter(({ d }) => d === -2).length;
      const paths = pathsNamedIn(file, text);
      const isFollowed = uses === paths.length + [...text.matchAll(RESOLVED)].length;
      const absent = paths.filter((path) => !existsSync(join(folder, path)));
      return [...absent, ...(isFollowed ? [] : ["a path that is not literal"])].map(
        (what) => `${file}: ${what}`,
      );
    });
  expect(faults).toEqual([]);
});

test("the package has the web app, the guest and every migration, and no tests or tools", () => {
  const wanted = [
    "apps/web/out/index.html",
    "packages/guest/dist/guest.cjs",
    ...filesAt(ROOT, "prisma/migrations"),
  ];
  expect(files).toEqual(expect.arrayContaining(wanted.map((file) => `built/${file}`)));
  const unwanted = /(^|\/)(node_modules|test|testing)\/|\.test\.|\.tsx?$/;
  expect(files.filter((file) => unwanted.test(file) && !file.startsWith("built/evals/"))).toEqual([]);
  for (const tool of ["next", "prisma", "typescript", "vitest", "esbuild"])
    expect(pins).not.toHaveProperty([tool]);
  expect(Object.values(pins).filter((pin) => !/^(npm:.+@)?\d+\.\d+\.\d+/.test(pin))).toEqual([]);
});

test("the version that a workspace uses is the one that is pinned, and two are refused", () => {
  const copy = (folder: string, pin: string, isDirect: boolean): Library => ({
    name: "a",
    folder: `${folder}node_modules/a`,
    pin,
    isDirect,
    isOptional: false,
  });
  const own = copy("apps/api/", "2.0.0", true);
  expect(pinsFor([copy("", "1.0.0", false), own]).dependencies).toEqual({ a: "2.0.0" });
  expect(() => pinsFor([copy("", "1.0.0", true), own])).toThrow("several versions of a");
});

test("an install in a clone builds nothing, even where scripts are allowed", async () => {
  const { prepare } = manifestOf(".").scripts as { prepare: string };
  const ran = await execa("/bin/sh", ["-c", prepare], { env: { PATH: "/nowhere" }, extendEnv: false });
  expect(ran.stderr).toBe("");
});

test("a copy that was installed without its build says so", async () => {
  await rm(join(folder, "built/scripts/installed.js"));
  expect(
    await execa(process.execPath, [join(folder, "scripts/nightjar.js"), "up"], { reject: false }),
  ).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("is not built"),
  });
});
