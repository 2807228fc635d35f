import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { chmod, mkdir, mkdtemp, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { createServer } from "node:https";
import { release, tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { requires } from "@nightjar/testing/requirements";
import { execa } from "execa";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { LINK_FD } from "../src/bubblewrap/arguments.ts";
import { prepareRuntime } from "../src/bubblewrap/runtime.ts";
import { ImageError, openDriver } from "../src/index.ts";
import { testConfinedLinks } from "./confined-links.ts";
import { describeContract } from "./contract/index.ts";
import { saveOwn } from "./contract/snapshots.ts";
import { driverOptions, outputOf, type Subject, serve, sh, startOwn, tempFolder } from "./support.ts";

const subject = {} as Subject;

beforeAll(async () => {
  subject.options = driverOptions(await mkdtemp(join(tmpdir(), "nightjar data ")));
  subject.driver = await openDriver(subject.options);
});
afterAll(() => rm(subject.options.dataDir, { recursive: true, force: true }));
afterEach(() => void vi.unstubAllEnvs());

async function writeTree(root: string, files: Record<string, string>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, name)), { recursive: true });
    await writeFile(join(root, name), content);
  }
  execFileSync("chmod", ["-R", "755", root]);
  await chmod(root, 0o700);
}

/** Not every kernel can, and none can in a folder that is an overlay itself. */
async function canMountOverlay(): Promise<boolean> {
  const [user, option] =
    process.geteuid?.() === 0 ? [[], "redirect_dir=on"] : [["--map-root-user"], "userxattr"];
  const script = `mkdir l u w; mount -n -t overlay -o lowerdir=l,upperdir=u,workdir=w,volatile,${option} overlay u
    bwrap --unshare-user --ro-bind / / true`;
  const options = { cwd: await tempFolder(), reject: false };
  const { failed } = await execa("unshare", ["--mount", ...user, "sh", "-ec", script], options);
  // An ordinary user could not remove the kernel's work folder.
  await execa("chmod", ["-R", "u+rwx", "."], options);
  return !failed && release().localeCompare("5.14", "en", { numeric: true }) >= 0;
}

describeContract(subject);
testConfinedLinks(subject);

describe("what is visible of the machine", () => {
  test("toolchains on the path are read-only, and the rest of home and hidden folders are not there", async () => {
    const home = await tempFolder();
    const kit = join(home, ".kits/v1");
    await writeTree(home, {
      ".kits/v1/bin/kit": '#!/bin/sh\ncat "$(dirname "$0")/../share/word"',
      ".kits/v1/share/word": "visible",
      ".kits/v1/repos/file": "secret",
      ".kits/v1/data/key": "secret",
      ".cargo/bin/crate": "#!/bin/sh\necho crate",
      ".cargo/credentials.toml": "secret",
      "bin/own": "#!/bin/sh\necho own",
      "hidden/tools/bin/tool": "secret",
      ".ssh/key": "secret",
    });
    const folders = [
      `${kit}/bin`,
      `${home}/.cargo/bin`,
      `${home}/bin`,
      `${home}/hidden/tools/bin`,
      home,
      ".",
    ];
    vi.stubEnv("HOME", home);
    vi.stubEnv("PATH", [...folders, process.env.PATH].join(":"));
    await chmod(join(kit, "bin/kit"), 0o777);
    const hiddenFolders = [join(kit, "repos"), join(home, "hidden"), join(home, "not there")];
    const driver = await openDriver(driverOptions(join(kit, "data"), { hiddenFolders }));
    await sh(await startOwn(driver), "echo secret >theirs");
    const sandbox = await startOwn(driver);

    expect(await outputOf(sandbox, "crate; own; kit")).toBe("crate\nown\nvisible");
    expect(await outputOf(sandbox, `grep -rl -e secret -e visible '${home}'`)).toBe(`${kit}/share/word`);
    expect(await outputOf(sandbox, `touch '${kit}/bin/kit'`)).toContain("Read-only file system");
  });

  test("a program that npm installs globally lands in the home folder, and is on the path", async () => {
    const sandbox = await startOwn(subject.driver);
    await sandbox.writeFile(
      "tool/package.json",
      Buffer.from('{"name":"tool","version":"1.0.0","bin":"run"}'),
    );
    await sandbox.writeFile("tool/run", Buffer.from("#!/bin/sh\necho $0"));
    const install = "npm install --global --offline --silent ./tool";
    expect(await outputOf(sandbox, `${install} && tool`)).toBe("/home/agent/.local/bin/tool");
  });

  test.runIf(process.geteuid?.() === 0)("under root, commands do not own root's files", async () => {
    const root = await tempFolder();
    await writeTree(root, { "kit/bin/private": "secret" });
    await chmod(join(root, "kit/bin/private"), 0o640);
    vi.stubEnv("PATH", `${root}/kit/bin:${process.env.PATH}`);
    const sandbox = await startOwn(subject.driver);
    expect(await outputOf(sandbox, `cat '${root}/kit/bin/private'`)).toContain("Permission denied");
  });
});

describe("snapshots on bubblewrap", () => {
  test("disks on one are overlays, each with its own count of processes and no more rights than others", async () => {
    const origin = await saveOwn(subject.driver, "true");
    const limits = { memoryMb: 512, cpus: 1, processes: 64 };
    const first = await startOwn(subject.driver, { origin, limits });
    const second = await startOwn(subject.driver, { origin, limits });
    const crowd = "for i in {1..35}; do sleep 423 >/dev/null 2>&1 & done; echo all";
    expect([await outputOf(first, crowd), await outputOf(second, crowd)]).toEqual(["all", "all"]);
    expect(await outputOf(second, `exec sh -c 'for i in $(seq 35); do sleep 424 & done'`)).toMatch(/fork/i);
    const rights = `grep -E '^(CapEff|NoNewPrivs)' /proc/self/status; unshare --user true; true </proc/$PPID/mem`;
    if (await canMountOverlay()) expect(await outputOf(first, "stat -f -c %T .")).toBe("overlayfs");
    expect(await outputOf(first, rights)).toMatch(
      /^CapEff:\s+0+\nNoNewPrivs:\s+1\n.*not permitted\n.*Permission denied$/,
    );
  });

  test("without overlays a disk is a copy, also after a failed one, and no link in it is followed", async () => {
    const outside = await tempFolder();
    const stubs = await tempFolder();
    const command = `mkdir a; echo old >a/file; touch -d @1000000000 a/file; ln -s '${outside}' link; chmod 0 a`;
    const origin = await saveOwn(subject.driver, command);
    await writeTree(stubs, { "bin/mount": "#!/bin/sh\nexit 1", "bin/cp": "#!/bin/sh\nexit 1" });
    vi.stubEnv("PATH", `${stubs}/bin:${process.env.PATH}`);
    await expect(startOwn(subject.driver, { diskId: "copied", origin })).rejects.toThrow("cp");
    await rm(join(stubs, "bin/cp"));
    const sandbox = await startOwn(subject.driver, { diskId: "copied" });
    const facts = "chmod 700 a; stat -c '%U %Y' a/file; cat a/file; readlink link; grep =lower/ /proc/mounts";
    expect(await outputOf(sandbox, facts)).toBe(`agent 1000000000\nold\n${outside}`);
    expect((await stat(outside)).uid).toBe(process.geteuid?.());
  });

  test("the image's id follows the toolchains, and a repo cannot choose one", async () => {
    const kit = await tempFolder();
    await writeTree(kit, { "shims/python": "shim", version: "3.12" });
    vi.stubEnv("PATH", `${kit}/shims:${process.env.PATH}`);
    const ids = [await subject.driver.prepareImage(null)];
    for (const name of ["shims/python", "shims/go", "version"]) {
      await writeTree(kit, { [name]: "something newer" });
      ids.push(await subject.driver.prepareImage(null));
    }
    expect(new Set(ids).size).toBe(4);
    await expect(subject.driver.prepareImage({ name: "node", login: null })).rejects.toBeInstanceOf(
      ImageError,
    );
  });
});

// Docker's filter of system calls refuses this one outright.
test.runIf(requires("Perl", existsSync("/usr/bin/perl")))(
  "pidfd_getfd does not give a command the link",
  async () => {
    const [pidfdOpen, pidfdGetfd] = [434, 438];
    const script = `($pid, $fd) = map { $_ + 0 } @ARGV; $got = syscall(${pidfdGetfd}, syscall(${pidfdOpen}, $pid || $$ + 0, 0), $fd, 0); print $got < 0 ? "$!\\n" : "taken\\n"`;
    const command = `take() { perl -e '${script}' "$@"; }; take 0 1; take $PPID ${LINK_FD}`;
    expect(await outputOf(await startOwn(subject.driver), command)).toBe("taken\nOperation not permitted");
  },
);

test.runIf(requires("Perl", existsSync("/usr/bin/perl")))(
  "commands cannot make a user namespace or reach the kernel's keys, as they can outside",
  async () => {
    const keyctl = process.arch === "x64" ? 250 : 219;
    const attempts = `unshare --user true 2>/dev/null && echo namespace; perl -e 'syscall(${keyctl}, -1); print $!'`;
    const outside = execFileSync("sh", ["-c", attempts], {
      encoding: "utf8",
      env: { PATH: process.env.PATH },
    });
    expect(outside).toBe("namespace\nOperation not supported");
    expect(await outputOf(await startOwn(subject.driver), attempts)).toBe("Operation not permitted");
  },
);

test("a new copy of the guest's runtime takes away those that were not used for a week", async () => {
  const parent = await tempFolder();
  const inUse = await prepareRuntime(parent, "/in-use");
  await writeTree(parent, { "unused/bin/guest": "" });
  for (const folder of [inUse, join(parent, "unused")]) await utimes(folder, 0, 0);
  await prepareRuntime(parent, "/in-use");
  const updated = await prepareRuntime(parent, "/updated");
  expect((await readdir(parent)).sort()).toEqual([basename(inUse), basename(updated)].sort());
});

test("a private CA that the worker trusts is trusted by curl, git and Node in the sandbox", async () => {
  const folder = await tempFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert";
  const names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", `${request} ${names}`.split(" "), { cwd: folder, stdio: "ignore" });
  const [key, cert] = await Promise.all(["key", "cert"].map((name) => readFile(join(folder, name))));
  const server = createServer({ key, cert }, ({ url }, response) =>
    response.end(url === "/" ? "trusted " : ""),
  );
  const { port } = await serve(server);
  const url = `https://localhost:${port}/`;
  const fetchIt = `fetch("${url}").then((r) => r.text()).then(console.log)`;
  const command = `curl -sS ${url} && git ls-remote ${url}repo && node -e '${fetchIt}'`;
  const task = JSON.stringify({ options: subject.options, command, localPort: port });
  const worker = spawn(process.execPath, [join(import.meta.dirname, "other-worker.ts"), task], {
    env: { ...process.env, NODE_EXTRA_CA_CERTS: join(folder, "cert") },
  });
  onTestFinished(async () => {
    worker.kill("SIGKILL");
    await subject.driver.removeDisk("handed-over");
  });
  expect(String(await once(worker.stdout, "data")).trim()).toBe("trusted trusted");
});

describe("choosing a driver", () => {
  async function withoutDocker(): Promise<string> {
    const folder = await tempFolder();
    vi.stubEnv("DOCKER_HOST", `unix://${folder}/no-engine.sock`);
    return folder;
  }

  test("auto takes bubblewrap when Docker does not work, and says so", async () => {
    const messages: string[] = [];
    const onProgress = (message: string): void => void messages.push(message);
    const driver = await openDriver(driverOptions(await withoutDocker(), { choice: "auto", onProgress }));
    expect(driver.name).toBe("bubblewrap");
    expect(driver.caveats).toContain("CPU use is not limited.");
    expect(messages).toEqual([
      expect.stringMatching(
        /^Sandboxes run on bubblewrap, as docker is not available \(.*no-engine\.sock\)\.$/,
      ),
    ]);
  });

  test("a driver that was asked for by name has no fallback", async () => {
    const opening = openDriver(driverOptions(await withoutDocker(), { choice: "docker" }));
    await expect(opening).rejects.toThrow("Start Docker, or set DOCKER_HOST");
  });

  test("a bubblewrap that may not make namespaces is explained, and nothing runs", async () => {
    const folder = await withoutDocker();
    await writeTree(folder, {
      "stub/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
    });
    vi.stubEnv("PATH", `${folder}/stub:${process.env.PATH}`);
    await expect(openDriver(driverOptions(folder, { choice: "auto" }))).rejects.toThrow(
      /Cannot use docker.*uid map: Permission denied.*Ubuntu 24\.04/s,
    );
  });

  test("a bubblewrap that cannot size /dev/shm still runs, and says so", async () => {
    const folder = await tempFolder();
    const real = execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
    await writeTree(folder, { "stub/bwrap": `#!/bin/sh\ntest "$1" != --size && exec '${real}' "$@"` });
    vi.stubEnv("PATH", `${folder}/stub:${process.env.PATH}`);
    const { caveats } = await openDriver(subject.options);
    expect(caveats).toContain("This bubblewrap cannot limit the size of /dev/shm.");
  });

  test("a missing bubblewrap is explained", async () => {
    const folder = await tempFolder();
    await writeTree(folder, { "path/rm": '#!/bin/sh\nexec /bin/rm "$@"' });
    vi.stubEnv("PATH", `${folder}/path`);
    await expect(openDriver(driverOptions(folder))).rejects.toThrow("apt-get install bubblewrap");
  });
});
