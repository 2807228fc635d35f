import { cp, mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { descendantsOf, stillRuns } from "@nightjar/testing/process-tree";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import which from "which";
import { ROOT } from "../root.js";

const INSTALL = "/bin/mkdir -p node_modules && /bin/cp package-lock.json node_modules/.package-lock.json";

/** A checkout with nothing installed. Its PATH has only Node, flock and the stubs, so it can install nothing outside. */
async function freshCheckout(stubs: Record<string, string>) {
  const root = await mkdtemp(join(tmpdir(), "nightjar checkout-"));
  onTestFinished(() => rm(root, { recursive: true }));
  for (const path of ["package.json", "scripts", "packages/postgres/src/installations.js"]) {
    await cp(join(ROOT, path), join(root, path), { recursive: true });
  }
  const bin = join(root, "bin");
  await mkdir(bin);
  await symlink(process.execPath, join(bin, "node"));
  await symlink(await which("flock"), join(bin, "flock"));
  for (const [name, script] of Object.entries(stubs)) {
    await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  const lock = (version: string) =>
    writeFile(
      join(root, "package-lock.json"),
      JSON.stringify({ packages: { "node_modules/a": { version } } }),
    );
  await lock("1.0.0");
  const run = (args: string[], env = {}) =>
    execa(process.execPath, [join(root, "scripts/bootstrap.js"), ...args], {
      env: { PATH: bin, HOME: root, ...env },
      extendEnv: false,
      reject: false,
    });
  return { run, lock };
}

test("packages are installed once, and again when the lockfile changes", async () => {
  const { run, lock } = await freshCheckout({ npm: INSTALL, biome: "" });
  const atOnce = await Promise.all([run(["lint"]), run(["lint"])]);
  expect(atOnce.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  expect(atOnce.filter(({ stderr }) => stderr.includes("Installing npm packages"))).toHaveLength(1);
  expect((await run(["lint"])).stderr).not.toContain("Installing");
  await lock("1.0.1");
  expect((await run(["lint"])).stderr).toContain("Installing npm packages");
});

test("the command gets its arguments as typed, and keeps standard output and its exit code", async () => {
  const { run } = await freshCheckout({ npm: `echo noise; ${INSTALL}`, biome: 'echo "$3"; exit 3' });
  expect(await run(["lint", "two $words"])).toMatchObject({ exitCode: 3, stdout: "two $words" });
});

test("a failed step shows its output, and nothing runs after it", async () => {
  const { run } = await freshCheckout({ npm: "echo no space left; exit 7", biome: "echo ran" });
  expect(await run(["lint"])).toMatchObject({
    exitCode: 1,
    stdout: "",
    stderr: expect.stringContaining("no space left\nInstalling npm packages failed, with exit code 7."),
  });
});

test("a program that cannot be had is named before anything is installed", async () => {
  const { run } = await freshCheckout({ npm: INSTALL, git: "", bwrap: "" });
  const env = { NIGHTJAR_SANDBOX: "bubblewrap", NIGHTJAR_DATABASE_URL: "postgresql://db.test/nightjar" };
  const { exitCode, stderr } = await run(["nightjar", "worker"], env);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/^Install setpriv\.$/m);
  expect(stderr).not.toContain("Installing");
});

test.each(["SIGINT", "SIGTERM"] as const)(
  "%s during a step ends all that the step started",
  async (signal) => {
    const { run } = await freshCheckout({ npm: "/bin/sh -c '/bin/sleep 3598; true'; true" });
    const bootstrap = run(["lint"]);
    const started = () => descendantsOf(Number(bootstrap.pid));
    await expect.poll(() => started().map(({ command }) => command)).toContain("/bin/sleep 3598");
    const before = started();
    bootstrap.kill(signal);
    expect(await bootstrap).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/Stopped\.$/) });
    await expect.poll(() => before.filter(stillRuns)).toEqual([]);
  },
);
