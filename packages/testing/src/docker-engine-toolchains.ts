import { createHash } from "node:crypto";
import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { chmod, cp, mkdir, mkdtemp, rename, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { execa, execaSync } from "execa";
import which from "which";
import type { DockerEngine } from "./docker-engine.ts";
import { librariesOf } from "./docker-engine-image.ts";
import { findRedis } from "./redis.ts";
import { requires } from "./requirements.ts";

const IMAGE = "nightjar-test-toolchains:latest";
const CACHE_DIR = "/var/cache/nightjar/test-images";
const PACKAGES = "apt ca-certificates curl gcc git libc6-dev make python3-pip python3-venv".split(" ");
const POSTGRES = /^postgresql-\d+$/;
/** Large, and nothing that the tests run needs them. */
const LEFT_OUT =
  /^\/usr\/share\/(doc|info|locale|man)\/|\/lib(LLVM|z3|[atl]san|hwasan)|\/bitcode\/|\/lto-dump|-lto-dump/;
/** As the default sandbox image has them. */
const VARIABLES = [
  "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/go/bin:/home/agent/.local/bin",
  "NPM_CONFIG_PREFIX=/home/agent/.local",
  "PIP_BREAK_SYSTEM_PACKAGES=1",
];
const FILES = {
  "etc/passwd": "root:x:0:0::/root:/bin/bash\n_apt:x:42:65534::/nonexistent:/usr/sbin/nologin\n",
  "etc/group": "root:x:0:\nadm:x:4:\nnogroup:x:65534:\n",
  "etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
};

interface Package {
  name: string;
  version: string;
  isEssential: boolean;
  provides: string[];
  /** Each is a list of alternatives. */
  depends: string[][];
}

/** For `describe.runIf`, besides `canRunDockerEngine`. Says why when the answer is no. */
export function canMakeToolchainImage(): boolean {
  const installed = which.sync("dpkg-query", { nothrow: true }) ? installedPackages() : [];
  const has = (wanted: string): boolean => installed.some(({ name }) => name === wanted);
  const hasPostgres = installed.some(({ name }) => POSTGRES.test(name));
  const hasAll = PACKAGES.every(has) && hasPostgres && !!findRedis() && !!which.sync("go", { nothrow: true });
  return requires(`Go, Redis or Valkey, and Debian's postgresql, ${PACKAGES.join(", ")}`, hasAll);
}

/**
 * Puts an image on the engine, and resolves with its name. It has Node with npm, Python with pip and venv, Go,
 * git, a C compiler, apt, and the Postgres and Redis servers, all copied from this machine. For long tests only.
 */
export async function loadToolchainImage({ docker }: DockerEngine): Promise<string> {
  const packages = withDependencies(installedPackages());
  const goRoot = (await execa("go", ["env", "GOROOT"])).stdout;
  const inputs = [packages, process.versions, findRedis(), (await execa("go", ["version"])).stdout];
  const key = createHash("sha256").update(`${JSON.stringify(inputs)}${writeArchive}${layOutRest}${LEFT_OUT}`);
  const archive = join(CACHE_DIR, `${key.digest("hex").slice(0, 16)}.tar`);
  if (!existsSync(archive)) await writeArchive(archive, packages, goRoot);
  await docker("import", ...VARIABLES.flatMap((variable) => ["--change", `ENV ${variable}`]), archive, IMAGE);
  return IMAGE;
}

function installedPackages(): Package[] {
  const fields = [
    "db:Status-Status",
    "Package",
    "Version",
    "Essential",
    "Provides",
    "Pre-Depends",
    "Depends",
  ];
  const format = `${fields.map((field) => `\${${field}}`).join("\t")}\n`;
  const { stdout } = execaSync("dpkg-query", ["--show", "--showformat", format], { lines: true });
  const namesIn = (list: string, separator: string): string[] =>
    list.split(separator).flatMap((item) => /[^\s:]+/.exec(item)?.[0] ?? []);
  return stdout.flatMap((line) => {
    const [status, name = "", version = "", essential, provides = "", ...needs] = line.split("\t");
    const depends = needs.flatMap((list) => list.split(",")).map((choice) => namesIn(choice, "|"));
    const found = {
      name,
      version,
      isEssential: essential === "yes",
      provides: namesIn(provides, ","),
      depends,
    };
    return status === "installed" ? found : [];
  });
}

function withDependencies(installed: Package[]): Package[] {
  const find = (wanted: string): Package | undefined =>
    installed.find(({ name }) => name === wanted) ??
    installed.find(({ provides }) => provides.includes(wanted));
  const chosen = new Set(
    installed.filter(
      ({ name, isEssential }) => isEssential || PACKAGES.includes(name) || POSTGRES.test(name),
    ),
  );
  for (const { depends } of chosen) {
    for (const choices of depends) {
      const met = choices.map(find).find(Boolean);
      if (met) chosen.add(met);
    }
  }
  return [...chosen];
}

async function writeArchive(archive: string, packages: Package[], goRoot: string): Promise<void> {
  const names = packages.map(({ name }) => name);
  const listed = (await execa("dpkg-query", ["--listfiles", ...names], { lines: true })).stdout;
  const records = readdirSync("/var/lib/dpkg/info")
    .filter((file) => file === "format" || names.includes(file.replace(/(:\w+)?\.\w+$/, "")))
    .map((file) => `/var/lib/dpkg/info/${file}`);
  const paths = new Set(
    [...listed, ...records]
      .filter((path) => /^\/[^.]/.test(path) && !/^\/(dev|proc|run|sys|tmp|home|root)\b/.test(path))
      .filter((path) => !LEFT_OUT.test(path) && lstatSync(path, { throwIfNoEntry: false }))
      // Packages list /bin/x, where /bin is a link into /usr.
      .map((path) => join(realpathSync(dirname(path)), basename(path))),
  );
  for (const link of readdirSync("/usr/bin").map((name) => `/usr/bin/${name}`)) {
    const choice = lstatSync(link).isSymbolicLink() ? readlinkSync(link) : "";
    if (choice.startsWith("/etc/alternatives/") && existsSync(link) && paths.has(realpathSync(link))) {
      paths.add(link).add(choice);
    }
  }
  await mkdir(CACHE_DIR, { recursive: true });
  const rest = await mkdtemp(join(tmpdir(), "nightjar-toolchains-"));
  const draft = `${archive}.${process.pid}`;
  try {
    await layOutRest(rest, names);
    // The engine refuses an archive that has a path twice.
    const others = [...paths].filter((path) => !lstatSync(join(rest, path), { throwIfNoEntry: false }));
    const input = others.sort().join("\n").replace(/^\//gm, "");
    await execa("tar", ["-cf", draft, "-C", "/", "--no-recursion", "--verbatim-files-from", "-T-"], {
      input,
    });
    await execa("tar", ["-rf", draft, "-C", rest, "."]);
    const moved = ["--transform=s,^\\.,usr/local/go,S", "--exclude=./test", "--exclude=testdata", "-h"];
    await execa("tar", ["-rf", draft, "-C", goRoot, ...moved, "."]);
    await rename(draft, archive);
  } finally {
    await Promise.all([rest, draft].map((path) => rm(path, { recursive: true, force: true })));
  }
}

/** What belongs to no package. */
async function layOutRest(root: string, packages: string[]): Promise<void> {
  const place = async (path: string): Promise<string> => {
    await mkdir(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  const copy = async (from: string, to: string): Promise<void> =>
    cp(from, await place(to), { dereference: true, recursive: true });
  const status = `${(await execa("dpkg-query", ["--status", ...packages])).stdout}\n`;
  for (const [path, content] of Object.entries({
    ...FILES,
    "var/lib/dpkg/status": status,
    "root/.keep": "",
  })) {
    await writeFile(await place(path), content);
  }
  // Some builds bring their own libraries, and load them from ../lib.
  for (const [name, program] of Object.entries({
    node: process.execPath,
    "redis-server": `${findRedis()}`,
  })) {
    await copy(program, `opt/${name}/bin/${name}`);
    for (const library of await librariesOf([program])) {
      if (/^\/(usr\/)?lib/.test(library))
        await copy(library, join(realpathSync(dirname(library)), basename(library)));
      else await copy(library, `opt/${name}/lib/${basename(library)}`);
    }
    await symlink(`/opt/${name}/bin/${name}`, await place(`usr/local/bin/${name}`));
  }
  await copy(dirname(dirname(realpathSync(await which("npm")))), "opt/node/lib/node_modules/npm");
  for (const name of ["npm", "npx"]) {
    await symlink(`/opt/node/lib/node_modules/npm/bin/${name}-cli.js`, await place(`usr/local/bin/${name}`));
  }
  await symlink("/usr/bin/python3", await place("usr/local/bin/python"));
  await mkdir(join(root, "tmp"));
  await execa("chmod", ["-R", "a+rX", root]);
  await chmod(join(root, "tmp"), 0o1777);
}
