import { describe, expect, test } from "vitest";
import { countOf, outputOf, type Shared, type Subject, sh, shareSandbox } from "../support.ts";

export function describeShell(subject: Subject): void {
  describe("the shell", () => {
    const shared = shareSandbox(subject);
    const run: (command: string, request?: Parameters<typeof sh>[2]) => ReturnType<typeof sh> = (...args) =>
      sh(shared.sandbox, ...args);

    test("gives both streams in order, also when they are opened by name", async () => {
      expect(await run("echo 1; echo 2 >&2; echo 3 >/dev/stderr; echo 4 | tee /dev/stdout; exit 7")).toEqual({
        exitCode: 7,
        ending: "exited",
        output: "1\n2\n3\n4\n4\n",
        cwd: "/workspace",
      });
    });

    test.each([
      ["an ordinary end", "cd /tmp", 0],
      ["exit", "cd /tmp; exit 3", 3],
      ["a failure under errexit", "set -e; cd /tmp; false; cd /", 1],
      ["a trap of its own", "trap 'true' EXIT; cd /tmp", 0],
      ["a subshell elsewhere", "cd /tmp; (cd /; exit 2)", 2],
      ["a reused descriptor", "exec 3>/dev/null; cd /tmp # comment", 0],
    ])("reports its folder after %s", async (_name, command, exitCode) => {
      expect(await run(command)).toMatchObject({ cwd: "/tmp", exitCode, output: "" });
    });

    test("starts in the given folder, or in the workspace when that is gone", async () => {
      const { cwd } = await run(`mkdir '/tmp/é b' && cd '/tmp/é b'`);
      expect((await run("pwd; rmdir ../é*", { cwd })).output).toBe("/tmp/é b\n");
      expect(await run("pwd", { cwd })).toMatchObject({ output: "/workspace\n", cwd: "/workspace" });
    });

    test.each(["sleep 401", "setsid sleep 402"])("returns while `%s &` holds its output", async (child) => {
      expect(await run(`${child} & echo ready`)).toMatchObject({ ending: "exited", output: "ready\n" });
      const sleeper = child.replace("setsid ", "");
      await expect.poll(() => countOf(shared.sandbox, sleeper)).toBe(1);
      await shared.sandbox.stopProcesses();
      expect(await countOf(shared.sandbox, sleeper)).toBe(0);
    });

    test("lets a child that outlives it go on printing", async () => {
      await run("(until test -e /tmp/go; do sleep 0.02; done; echo late && touch /tmp/printed) &");
      await run("touch /tmp/go");
      await expect.poll(async () => (await shared.sandbox.stat("/tmp/printed")).type).toBe("file");
    });

    test("lets no pager, editor or prompt take over", async () => {
      await run('git init -q /tmp/log && cd /tmp/log && git commit -q --allow-empty -m "$(seq 300)"');
      const inRepo = { cwd: "/tmp/log" };
      expect((await run("git --paginate log", inRepo)).output).toMatch(/Nightjar <.*300\n$/s);
      expect((await run("git commit --allow-empty", inRepo)).output).toContain("empty commit message");
      expect((await run("read line; echo $?; cat; tty")).output).toBe("1\nnot a tty\n");
      const credential = await run("echo url=https://git.test | git credential fill");
      expect(credential.output).toContain("terminal prompts disabled");
    });

    test("is fresh after a call that turned on strict mode and failed", async () => {
      expect((await run("set -euo pipefail; export LEFT=over; echo $MISSING")).exitCode).not.toBe(0);
      expect((await run('false; echo "ok$LEFT"')).output).toBe("ok\n");
    });

    test("keeps its own steps out of a trace", async () => {
      expect((await run("set -x; true")).output).toMatch(/^\++ true\n$/);
    });

    test("reports a syntax error, a fatal signal and a NUL as results", async () => {
      expect(await run("echo 'open")).toMatchObject({ exitCode: 2, output: expect.stringContaining("EOF") });
      expect(await run("kill -KILL $$")).toMatchObject({ exitCode: 137, ending: "exited" });
      expect((await run("echo a\0b")).output).toContain("cannot hold a NUL");
    });

    test("runs a command longer than an argument may be", async () => {
      expect(await outputOf(shared.sandbox, `wc -c <<'END'\n${"x".repeat(200_000)}\nEND`)).toBe("200001");
    });

    test("runs a command of several-byte characters and backslashes whole, with no arguments", async () => {
      expect((await run("echo 'é€\\n' $#")).output).toBe("é€\\n 0\n");
      expect(await run("")).toMatchObject({ exitCode: 0, output: "" });
    });

    test("turns any bytes into well-formed text, live and in the result", async () => {
      let live = "";
      const command = String.raw`printf 'a\0b\xff \xe2\x82'; until test -e /tmp/seen; do sleep 0.01; done; printf '\xac'`;
      const result = run(command, { onOutput: (text) => (live += text) });
      await expect.poll(() => live).toBe("a\uFFFDb\uFFFD ");
      await run("touch /tmp/seen");
      expect((await result).output).toBe("a\uFFFDb\uFFFD €");
      expect(live).toBe("a\uFFFDb\uFFFD €");
    });

    test("keeps the head and tail of long output, and all of it in a spill file", async () => {
      const { output } = await run("seq 100000");
      expect(output).toMatch(/^1\n2\n.*\n99999\n100000\n$/s);
      expect(output.length).toBeLessThan(31_000);
      const spill = /The full output is in (\/var\/nightjar\/\S+)\]/.exec(output)?.[1];
      expect((await run(`seq 100000 | cmp - ${spill}`)).exitCode).toBe(0);
    });

    test("kills endless output, and bounds the result, the live stream and the spill file", async () => {
      let liveChars = 0;
      const result = await run("yes", { onOutput: (text) => (liveChars += text.length) });
      expect(result).toMatchObject({ ending: "outputLimit", exitCode: null });
      expect(result.output.length).toBeLessThan(31_000);
      expect(liveChars).toBe(256 * 1024);
      const spill = /are in (\S+)\]/.exec(result.output)?.[1] ?? "";
      expect((await shared.sandbox.stat(spill)).size).toBe(16 * 1024 * 1024);
    });

    test("kills endless output in the background too", async () => {
      const id = await shared.sandbox.startBackground({ command: "yes", cwd: "/workspace" });
      await run("yes left &");
      await expect
        .poll(() => shared.sandbox.readBackground(id))
        .toMatchObject({ running: false, output: expect.stringContaining("Killed after printing") });
      await expect.poll(() => countOf(shared.sandbox, "yes left")).toBe(0);
    });

    test("kills the whole tree at a timeout, and returns what was printed", async () => {
      const result = await run("echo partial; sleep 403 & sleep 403 & wait", { timeoutMs: 1000 });
      expect(result).toMatchObject({ ending: "timedOut", exitCode: null, output: "partial\n" });
      expect(await countOf(shared.sandbox, "sleep 403")).toBe(0);
    });

    testDetachedProcesses(shared);

    test("runs nothing when it is aborted beforehand", async () => {
      expect((await run("touch /tmp/early", { signal: AbortSignal.abort() })).ending).toBe("aborted");
      expect((await shared.sandbox.stat("/tmp/early")).type).toBe("missing");
    });

    test("reads each part of a background process's output once, and stops it", async () => {
      const { sandbox } = shared;
      const id = await sandbox.startBackground({ command: "pwd; setsid sleep 406 & wait", cwd: "/tmp" });
      await expect
        .poll(() => sandbox.readBackground(id))
        .toEqual({ running: true, exitCode: null, output: "/tmp\n" });
      await expect.poll(() => countOf(sandbox, "sleep 406")).toBe(1);
      expect(await sandbox.stopBackground(id)).toEqual({ running: false, exitCode: null, output: "" });
      expect(await countOf(sandbox, "sleep 406")).toBe(0);
    });

    test("gives a background process's exit code, and null for an unknown id", async () => {
      const id = await shared.sandbox.startBackground({ command: "exit 9", cwd: "/workspace" });
      await expect
        .poll(() => shared.sandbox.readBackground(id))
        .toMatchObject({ running: false, exitCode: 9 });
      expect(await shared.sandbox.readBackground("bg-unknown")).toBeNull();
      expect(await shared.sandbox.stopBackground("bg-unknown")).toBeNull();
    });
  });
}

export function testDetachedProcesses(shared: Shared): void {
  test("kills every descendant on an abort, however it detached, and no other command's", async () => {
    await sh(shared.sandbox, "sleep 405 &");
    const controller = new AbortController();
    const detached = "(setsid env -i sleep 404 &); (trap '' TERM; sleep 404) & setsid sleep 404 &";
    const result = sh(shared.sandbox, `echo partial; ${detached} sleep 404; touch /tmp/never`, {
      signal: controller.signal,
    });
    await expect.poll(() => countOf(shared.sandbox, "sleep 404")).toBe(4);
    controller.abort();
    expect(await result).toMatchObject({ ending: "aborted", output: expect.stringContaining("partial") });
    expect(await countOf(shared.sandbox, "sleep 404")).toBe(0);
    expect(await countOf(shared.sandbox, "sleep 405")).toBe(1);
    expect((await shared.sandbox.stat("/tmp/never")).type).toBe("missing");
  });
}
