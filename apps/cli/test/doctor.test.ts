import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { canRunMicrovm } from "@nightjar/testing/microvm-image";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";

async function nightjar(command: string, settings: Record<string, string> = {}) {
  const folder = await mkdtemp(join(tmpdir(), "nightjar-doctor-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  const env = {
    PATH: process.env.PATH,
    NIGHTJAR_DATA_DIR: folder,
    DOCKER_HOST: `unix://${folder}/no-engine.sock`,
    ...settings,
  };
  const main = join(import.meta.dirname, "../src/main.ts");
  return execa(process.execPath, [main, command], { env, extendEnv: false, reject: false });
}

test("the doctor reports on every driver, and names the one that a worker would take", async () => {
  const { exitCode, stdout } = await nightjar("doctor");
  expect(stdout).toMatch(/docker: does not work\n {2}Cause: .*no-engine\.sock.*\n {2}Fix: Start Docker/);
  expect(stdout).toMatch(/bubblewrap: works\n {2}Note: /);
  expect(stdout).toContain("microvm: does not work");
  expect(stdout).toContain("tasks run on bubblewrap.");
  expect(exitCode).toBe(0);
});

test.runIf(canRunMicrovm())(
  "the doctor fails when the configured driver does, though another works",
  async () => {
    const { exitCode, stdout, stderr } = await nightjar("doctor", { NIGHTJAR_SANDBOX: "microvm" });
    expect(stdout).toContain("bubblewrap: works");
    expect(stdout).toMatch(/Cause: There is no microVM image.*\n {2}Fix: Run `nightjar build-microvm`/);
    expect(stderr).toContain("With NIGHTJAR_SANDBOX=microvm, no task can run here.");
    expect(exitCode).toBe(1);
  },
);

test.runIf(canRunMicrovm())(
  "without Docker, build-microvm names the other source of a root filesystem",
  async () => {
    expect(await nightjar("build-microvm")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("--rootfs"),
    });
  },
);
