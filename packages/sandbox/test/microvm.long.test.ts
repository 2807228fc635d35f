import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { chmod, mkdtemp, readdir, rm, stat, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { canRunMicrovm, testMicrovmImage } from "@nightjar/testing/microvm-image";
import { NO_EGRESS, TEST_LIMITS } from "@nightjar/testing/sandbox";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { createMicrovmDriver } from "../src/microvm/driver.ts";
import { bootMachine } from "../src/microvm/machine.ts";
import { userFor } from "../src/sandbox-user.ts";
import { describeFilesAndPrograms } from "./contract/files.ts";
import { describeSnapshots } from "./contract/snapshots.ts";
import {
  driverOptions,
  outputOf,
  type Subject,
  serve,
  sh,
  shareSandbox,
  startOwn,
  tempFolder,
} from "./support.ts";

// Every boot is emulated, and takes seconds.
vi.setConfig({ testTimeout: 900_000 });

describe.runIf(canRunMicrovm())("the microVM", () => {
  const subject = {} as Subject;
  const disks = (): string => join(subject.options.dataDir, "microvm/disks");
  const qemuOn = (diskId: string): number =>
    Number.parseInt(readFileSync(join(disks(), diskId, "init"), "utf8"), 10);
  const isAlive = (pid: number): Promise<boolean> =>
    readdir(`/proc/${pid}/fd`).then(
      (descriptors) => descriptors.length > 0,
      () => false,
    );

  beforeAll(async () => {
    const dataDir = await mkdtemp(join(tmpdir(), "nightjar, data "));
    const microvmImage = await testMicrovmImage();
    subject.options = driverOptions(dataDir, { choice: "microvm", microvmImage, microvmAccel: "tcg" });
    subject.driver = await createMicrovmDriver(subject.options);
  });
  afterAll(() => rm(subject.options.dataDir, { recursive: true, force: true }));
  afterEach(() => void vi.unstubAllEnvs());

  describeFilesAndPrograms(subject);
  describeSnapshots(subject, { atOnce: 2, withRaces: false });

  describe("from inside", () => {
    const shared = shareSandbox(subject);

    test("commands have no privileges, and no way to the link or a disk", async () => {
      const status = await outputOf(shared.sandbox, "cat /proc/self/status");
      expect(status).toMatch(/^Uid:(\s+10001){4}$/m);
      expect(status.match(/^Cap\w+:\s+0+$/gm)).toHaveLength(5);
      expect(status).toMatch(/NoNewPrivs:\s+1/);
      expect(await outputOf(shared.sandbox, "cd /dev; echo *")).toBe(
        "fd full null ptmx pts random shm stderr stdin stdout tty urandom zero",
      );
      const reach = "for path in /proc/{1,$PPID}/{fd/0,mem,root/dev}; do true <$path; done";
      expect((await outputOf(shared.sandbox, reach)).match(/Permission denied/g)).toHaveLength(6);
    });

    test("it has a kernel of its own, and no network device", async () => {
      const bootId = "/proc/sys/kernel/random/boot_id";
      const [inside, devices] = (await outputOf(shared.sandbox, `cat ${bootId}; ls /sys/class/net`)).split(
        /\n(.*)/s,
      );
      expect(inside).not.toBe(readFileSync(bootId, "utf8").trim());
      expect(devices).toBe("lo");
    });

    test("its clock is the worker's", async () => {
      const before = Date.now() / 1000;
      const inside = Number(await outputOf(shared.sandbox, "date +%s"));
      expect(inside).toBeGreaterThan(before - 5);
      expect(inside).toBeLessThan(Date.now() / 1000 + 5);
    });

    test("the proxy reaches a listed host, and refuses another", async () => {
      const { port } = await serve(
        createServer((_, response) => response.end("reached\n")),
        shared,
      );
      const output = await outputOf(shared.sandbox, `curl -s http://{allowed,other}.test:${port}/`);
      expect(output).toMatch(/^reached\n.*other\.test/s);
    });

    test("QEMU has no privileges either, and its system calls are filtered", async () => {
      const [diskId = ""] = await subject.driver.listDisks();
      const status = readFileSync(`/proc/${qemuOn(diskId)}/status`, "utf8");
      expect(status).toMatch(/^Uid:(\s+[1-9]\d*){4}$/m);
      expect(status).toMatch(/^CapEff:\s+0+$/m);
      expect(status).toMatch(/^Seccomp:\s+2$/m);
    });
  });

  test("limits hold, and a sparse disk outlives its VM into one that is confined", async () => {
    const { driver } = subject;
    const odd = `it's $(odd)\n "*" é`;
    const first = await startOwn(driver, {
      diskId: "kept",
      limits: { memoryMb: 256, cpus: 1, processes: 48 },
    });
    expect(await sh(first, "dd if=/dev/zero of=/dev/null bs=300M count=1")).toMatchObject({
      exitCode: 137,
      output: expect.stringContaining("The sandbox ran out of memory"),
    });
    expect(await outputOf(first, "exec sh -c 'for i in $(seq 60); do sleep 421 & done'")).toMatch(/fork/i);
    await first.stopProcesses();
    for (const path of ["a/b/fixed", `a/${odd}`, "keys/key", "/home/agent/h", "/var/nightjar/s", "/tmp/t"]) {
      await first.writeFile(path, Buffer.from("kept "));
    }
    await sh(first, "ln -s /etc link");
    expect((await stat(join(disks(), "kept/disk.ext4"))).blocks * 512).toBeLessThan(100e6);

    const linked = startOwn(driver, {
      diskId: "kept",
      confinement: { readOnly: [], masked: ["/workspace/link/passwd"] },
    });
    await expect(linked).rejects.toThrow("because /workspace/link is a link");

    expect(first.stoppedCleanly).toBe(true);

    const confinement = {
      readOnly: ["/workspace/a/b"],
      masked: [`/workspace/a/${odd}`, "/workspace/keys", "/usr/bin/env"],
    };
    const second = await startOwn(driver, { diskId: "kept", confinement });
    expect(await outputOf(second, "cat a/b/fixed ~/h /var/nightjar/s; ls /tmp/t")).toMatch(
      /^(kept ){3}ls: .*No such/,
    );
    const refused = [
      "echo >a/b/fixed",
      "rm a/b/fixed",
      "mv a/b c",
      "mv a c",
      "cat a/it*",
      "rm -f a/it*",
      "cat keys/key",
      "env",
    ];
    const attempts = [...refused, "echo >a/new", "ln a/new new"].map(
      (attempt) => `(${attempt}) &>/dev/null && echo '${attempt}'`,
    );
    expect(await outputOf(second, attempts.join("\n"))).toBe("echo >a/new\nln a/new new");

    const qemu = qemuOn("kept");
    expect(await isAlive(qemu)).toBe(true);
    process.kill(qemu, "SIGKILL");
    await driver.removeDisk("kept");
    await second.stop();
    expect(second.stoppedCleanly).toBe(false);
    expect(await isAlive(qemu)).toBe(false);
    expect(await driver.listDisks()).toEqual([]);
  });

  test("a VM that hangs still dies with its worker", async () => {
    const task = JSON.stringify({ options: subject.options, command: "true" });
    const worker = spawn(process.execPath, [join(import.meta.dirname, "other-worker.ts"), task], {
      stdio: "ignore",
    });
    onTestFinished(() => void worker.kill("SIGKILL"));
    const { diskId, qemu } = await vi.waitFor(async () => {
      const [diskId = ""] = await subject.driver.listDisks();
      expect(readFileSync(`/proc/${qemuOn(diskId)}/comm`, "utf8")).toContain("qemu");
      return { diskId, qemu: qemuOn(diskId) };
    }, 100_000);
    onTestFinished(() => subject.driver.removeDisk(diskId));
    process.kill(qemu, "SIGSTOP");
    worker.kill("SIGKILL");
    await expect.poll(() => isAlive(qemu)).toBe(false);
  });

  test.each([
    ["hangs", "exec sleep 423", 100, "Booting took more than 0.1 s."],
    ["fails", "echo no such machine >&2", 100_000, "The VM did not start: no such machine"],
  ])("a QEMU that %s is ended and explained", async (_, script, bootTimeoutMs, message) => {
    const folder = await tempFolder();
    await writeFile(join(folder, "qemu-system-x86_64"), `#!/bin/sh\n${script}`);
    for (const path of [folder, join(folder, "qemu-system-x86_64")]) await chmod(path, 0o755);
    vi.stubEnv("PATH", `${folder}:${process.env.PATH}`);
    onTestFinished(() => subject.driver.removeDisk("stub"));
    const place = {
      image: await testMicrovmImage(),
      diskFolder: join(disks(), "stub"),
      user: userFor("stub"),
    };
    const booting = bootMachine({ ...place, limits: TEST_LIMITS, accelerator: "tcg", bootTimeoutMs });
    await expect(booting).rejects.toThrow(message);
    expect(await isAlive(qemuOn("stub"))).toBe(false);
  });

  test("a disk's id cannot name anything else", async () => {
    await expect(subject.driver.removeDisk("..")).rejects.toThrow("is not a disk id");
    const start = subject.driver.start({ diskId: "a/b", limits: TEST_LIMITS, egress: NO_EGRESS });
    await expect(start).rejects.toThrow("is not a disk id");
  });
});
