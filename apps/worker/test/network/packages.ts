// One tiny package for each package manager, as the files that its kind of registry serves.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const ZIP = `import os, zipfile
names = [os.path.join(at, name) for at, _, files in os.walk(".") for name in files]
with zipfile.ZipFile("../archive", "w") as archive:
    for name in names: archive.write(name)`;

function pack(format: "tgz" | "zip", files: Record<string, string>) {
  const folder = mkdtempSync(join(tmpdir(), "nightjar-package-"));
  const cwd = join(folder, "files");
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  if (format === "zip") execFileSync("python3", ["-c", ZIP], { cwd });
  else execFileSync("tar", ["-czf", "../archive", ...Object.keys(files)], { cwd });
  const archive = readFileSync(join(folder, "archive"));
  rmSync(folder, { recursive: true });
  return archive;
}

export const pom = (inside: string) => `<project><modelVersion>4.0.0</modelVersion>${inside}</project>`;
export const MAVEN_PARENT = "<groupId>test</groupId><artifactId>greeting</artifactId><version>1</version>";

export function registryFiles(origin: string): Record<string, string | Buffer> {
  const manifest = { name: "greeting", version: "1.0.0" };
  const versions = { "1.0.0": { ...manifest, dist: { tarball: `${origin}/npm/greeting.tgz` } } };
  const wheel = "greeting-1.0-py3-none-any.whl";
  const goMod = "module modules.test/greeting\n";
  const crate = pack("tgz", {
    "greeting-1.0.0/Cargo.toml": '[package]\nname = "greeting"\nversion = "1.0.0"\n',
    "greeting-1.0.0/src/lib.rs": 'pub const TEXT: &str = "hello from cargo";',
  });
  const crateEntry = {
    name: "greeting",
    vers: "1.0.0",
    deps: [],
    features: {},
    cksum: hash("sha256", crate),
  };
  const parent = pom(
    `${MAVEN_PARENT}<packaging>pom</packaging><properties><text>hello from mvn</text></properties>`,
  );
  return {
    "/npm/greeting": JSON.stringify({ name: "greeting", "dist-tags": { latest: "1.0.0" }, versions }),
    "/npm/greeting.tgz": pack("tgz", {
      "package/package.json": JSON.stringify(manifest),
      "package/index.js": 'module.exports = "hello from npm";',
    }),
    "/pip/greeting/": `<!DOCTYPE html><a href="${wheel}">${wheel}</a>`,
    [`/pip/greeting/${wheel}`]: pack("zip", {
      "greeting.py": 'print("hello from python3")',
      "greeting-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n",
      "greeting-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "greeting-1.0.dist-info/RECORD": "",
    }),
    "/go/modules.test/greeting/@v/list": "v1.0.0\n",
    "/go/modules.test/greeting/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
    "/go/modules.test/greeting/@v/v1.0.0.mod": goMod,
    "/go/modules.test/greeting/@v/v1.0.0.zip": pack("zip", {
      "modules.test/greeting@v1.0.0/go.mod": goMod,
      "modules.test/greeting@v1.0.0/greeting.go": "// hello from go\npackage greeting\n",
    }),
    "/cargo/config.json": JSON.stringify({ dl: `${origin}/cargo/files` }),
    "/cargo/gr/ee/greeting": JSON.stringify(crateEntry),
    "/cargo/files/greeting/1.0.0/download": crate,
    "/maven/test/greeting/1/greeting-1.pom": parent,
    "/maven/test/greeting/1/greeting-1.pom.sha1": hash("sha1", parent),
    "/curl": "hello from curl",
    "/java": "hello from java",
    "/node": "hello from node",
  };
}
