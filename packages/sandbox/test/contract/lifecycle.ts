import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { NO_EGRESS, TEST_LIMITS } from "@nightjar/testing/sandbox";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SandboxLostError, SHARED_MEMORY_BYTES } from "../../src/index.ts";
import { isRunningOnHost, outputOf, type Subject, sh, shareSandbox, startOwn } from "../support.ts";

const OTHER_WORKER = new URL("../other-worker.ts", import.meta.url).pathname;

export function describeLifecycle(subject: Subject): void {
  describe("isolation", () => {
    const shared = shareSandbox(subject);

    test("commands are not root, and have no capabilities and no way to gain any", async () => {
      expect(await outputOf(shared.sandbox, "whoami")).toBe("agent");
      const status = await outputOf(shared.sandbox, "cat /proc/self/status");
      expect(status).not.toMatch(/^[UG]id:\s+0/m);
      expect(status.match(/^Cap\w+:\s+0+$/gm)).toHaveLength(5);
      expect(status).toMatch(/NoNewPrivs:\s+1/);
      const rights =
        "test -r /etc/shadow || test -w /proc/sys/vm/swappiness || test -w /usr/bin || test -w /etc";
      expect((await sh(shared.sandbox, rights)).exitCode).toBe(1);
    });

    test("commands cannot reach the link", async () => {
      expect(await outputOf(shared.sandbox, "readlink /proc/$PPID/fd/{0..9}")).toBe("");
      // The one socket is the shell's own, on which it reports its folder.
      const sockets = "find /proc/$$/fd -lname 'socket:*' -printf '%f\\n'; true";
      expect(await outputOf(shared.sandbox, sockets)).toBe("250");
      const memory = await sh(shared.sandbox, "true </proc/$PPID/mem");
      expect(memory.output).toContain("Permission denied");
    });

    test("the guest does not catch the signal that opens an ordinary Node's inspector", async () => {
      const catchesSignal = async (command: string): Promise<boolean> => {
        const [, mask] = /^SigCgt:\s+(\w+)/m.exec(await outputOf(shared.sandbox, command)) ?? [];
        return ((BigInt(`0x${mask}`) >> BigInt(constants.signals.SIGUSR1 - 1)) & 1n) === 1n;
      };
      expect(await catchesSignal(`node -p 'fs.readFileSync("/proc/self/status", "utf8")'`)).toBe(true);
      expect(await catchesSignal("cat /proc/$PPID/status")).toBe(false);
    });

    test("there is no route out", async () => {
      expect(await outputOf(shared.sandbox, "tail -n +2 /proc/net/route; grep -c eth /proc/net/dev")).toBe(
        "0",
      );
    });

    test("/var/tmp is /tmp, which counts towards a task's disk", async () => {
      expect(await shared.sandbox.stat("/var/tmp")).toMatchObject({ type: "directory", realPath: "/tmp" });
    });

    test("files in memory go only into /dev/shm, which has a size or a caveat", async () => {
      expect((await sh(shared.sandbox, "touch /dev/shm/file && ! touch /dev/file")).exitCode).toBe(0);
      const bytes = Number(await outputOf(shared.sandbox, "echo $(($(stat -f -c '%b * %S' /dev/shm)))"));
      const hasCaveat = subject.driver.caveats.some((caveat) => caveat.includes("/dev/shm"));
      expect(bytes === SHARED_MEMORY_BYTES).toBe(!hasCaveat);
    });

    test("orphans are reaped", async () => {
      const orphan = await outputOf(shared.sandbox, "(sleep 0.1 >/dev/null 2>&1 & echo $!)");
      await expect.poll(async () => (await shared.sandbox.stat(`/proc/${orphan}`)).type).toBe("missing");
    });

    test("the worker's environment stays outside", async () => {
      vi.stubEnv("NIGHTJAR_MODEL_KEY", "not-for-commands");
      onTestFinished(() => void vi.stubEnv("NIGHTJAR_MODEL_KEY", undefined));
      const seen = await outputOf(await startOwn(subject.driver), "cat /proc/[0-9]*/environ; env");
      expect(seen).toContain("HOME=/home/agent");
      expect(seen).not.toContain("not-for-commands");
    });

    testLimits(subject);
  });

  describe("disks and the life of a sandbox", () => {
    test("a disk outlives its sandbox, is its own, and can be removed whatever is on it", async () => {
      const { driver } = subject;
      const first = await startOwn(driver, { diskId: "kept" });
      await sh(
        first,
        "echo 1 >a; echo 2 >~/b; echo 3 >/var/nightjar/c; touch /tmp/d; mkdir -p e/f; chmod 0 e/f e",
      );
      await first.stop();
      const second = await startOwn(driver, { diskId: "kept" });
      expect(await outputOf(second, "cat a ~/b /var/nightjar/c; test -e /tmp/d || echo 4")).toBe(
        "1\n2\n3\n4",
      );
      expect(await outputOf(await startOwn(driver, { diskId: "other" }), "ls -A /workspace")).toBe("");
      expect((await driver.listDisks()).sort()).toEqual(["kept", "other"]);
      await driver.removeDisk("kept");
      await second.closed;
      await driver.removeDisk("kept");
      expect(await driver.listDisks()).toEqual(["other"]);
    });

    test("a disk's id cannot name anything else", async () => {
      for (const diskId of ["", "..", "a/b"]) {
        await expect(subject.driver.removeDisk(diskId)).rejects.toThrow("is not a disk id");
        const start = subject.driver.start({ diskId, limits: TEST_LIMITS, egress: NO_EGRESS });
        await expect(start).rejects.toThrow("is not a disk id");
      }
    });

    test("stopping ends every process, and every call after it", async () => {
      const sandbox = await startOwn(subject.driver);
      const sleeper = `sleep 431.${process.pid}`;
      const pending = sh(sandbox, `setsid ${sleeper} & wait`).catch((error) => error);
      await expect.poll(() => isRunningOnHost(sleeper)).toBe(true);
      await Promise.all([sandbox.stop(), sandbox.stop()]);
      expect(isRunningOnHost(sleeper)).toBe(false);
      expect(await pending).toBeInstanceOf(SandboxLostError);
      await expect(sandbox.stat("/")).rejects.toBeInstanceOf(SandboxLostError);
    });

    test("a guest that is killed in mid-stream loses the sandbox and spares the worker", async () => {
      const sandbox = await startOwn(subject.driver);
      const argv = ["sh", "-c", "head -c 3000000; kill -KILL $PPID; cat"];
      const call = sandbox.exec({
        argv,
        stdin: Buffer.alloc(30_000_000),
        maxOutputBytes: 1e9,
        timeoutMs: 60_000,
      });
      await expect(call).rejects.toBeInstanceOf(SandboxLostError);
      await sandbox.closed;
    });

    test.each(["SIGKILL", "SIGSTOP"] as const)(
      "after %s of its worker, a disk goes on alone",
      async (signal) => {
        const sleeper = `sleep 432.${process.pid}`;
        const task = JSON.stringify({
          options: subject.options,
          command: `echo work >kept; ${sleeper} & echo ready`,
        });
        const worker = spawn(process.execPath, [OTHER_WORKER, task], {
          stdio: ["ignore", "pipe", "inherit"],
        });
        onTestFinished(() => void worker.kill("SIGKILL"));
        expect(String(await once(worker.stdout, "data"))).toContain("ready");
        await expect.poll(() => isRunningOnHost(sleeper)).toBe(true);
        worker.kill(signal);
        if (signal === "SIGKILL") await expect.poll(() => isRunningOnHost(sleeper)).toBe(false);
        const successor = await startOwn(subject.driver, { diskId: "handed-over" });
        expect(isRunningOnHost(sleeper)).toBe(false);
        expect(await outputOf(successor, "cat kept")).toBe("work");
      },
    );
  });
}

function testLimits(subject: Subject): void {
  test("memory and processes are limited, and the sandbox outlives hitting either", async () => {
    const sandbox = await startOwn(subject.driver, { limits: { memoryMb: 256, cpus: 1, processes: 64 } });
    // Each is within the limit, and blocks on its pipe with its buffer full.
    const hold = "dd if=/dev/zero bs=160M count=1 > >(exec sleep 420) &";
    expect(await sh(sandbox, `${hold} a=$!; ${hold} wait -n $a $!`)).toMatchObject({
      exitCode: 137,
      output: expect.stringContaining("The sandbox ran out of memory"),
    });
    await sandbox.stopProcesses();
    expect((await sh(sandbox, "kill -KILL $$")).output).toBe("");
    const threads = `for (let i = 0; i < 4; i++) new worker_threads.Worker("", { eval: true }).on("online", () => console.log("up"))`;
    expect(await outputOf(sandbox, `node -e '${threads}' 2>&1 | grep -c ^up`)).toBe("4");
    const forks = await sh(sandbox, "exec sh -c 'for i in $(seq 100); do sleep 421 & done; echo all'");
    expect(forks.output).toMatch(/fork/i);
    await sandbox.stopProcesses();
    expect(await outputOf(sandbox, "echo fine")).toBe("fine");
  });
}
