import { randomBytes } from "node:crypto";
import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { type ExecRequest, type ExecResult, SandboxFileError, type SpawnRequest } from "../../src/index.ts";
import { countOf, outputOf, type Subject, sh, shareSandbox } from "../support.ts";

const WHOLE = { offset: 0, length: 32 * 1024 * 1024 };

export function describeFilesAndPrograms(subject: Subject): void {
  describe("files and programs", () => {
    const shared = shareSandbox(subject);
    const exec = (argv: string[], request: Partial<ExecRequest> = {}): Promise<ExecResult> =>
      shared.sandbox.exec({ argv, maxOutputBytes: WHOLE.length, timeoutMs: 60_000, ...request });

    test("a command leaves nothing behind in a clean checkout", async () => {
      await sh(shared.sandbox, "git init -q .");
      await sh(shared.sandbox, "true");
      expect(await outputOf(shared.sandbox, "git status --porcelain --ignored; ls -A")).toBe(".git");
    });

    test("file tools, the shell and git are one user", async () => {
      await shared.sandbox.writeFile("/workspace/run.sh", Buffer.from("echo ran\n"));
      const command =
        "git init -q . && chmod +x run.sh && ./run.sh && git add . && git commit -qm Add && rm run.sh";
      expect(await outputOf(shared.sandbox, `${command} && git status --porcelain`)).toBe("ran\n D run.sh");
    });

    test("any bytes make the round trip, into folders that are made on the way", async () => {
      const bytes = randomBytes(3_000_000);
      await shared.sandbox.writeFile("/tmp/new/folder/bytes", bytes);
      expect((await shared.sandbox.readFile("/tmp/new/folder/bytes", WHOLE)).equals(bytes)).toBe(true);
      const part = await shared.sandbox.readFile("/tmp/new/folder/bytes", { offset: 2_999_990, length: 50 });
      expect(part).toEqual(bytes.subarray(2_999_990));
      await shared.sandbox.writeFile("/tmp/new/folder/bytes", new Uint8Array());
      expect(await shared.sandbox.readFile("/tmp/new/folder/bytes", WHOLE)).toHaveLength(0);
    });

    test("a write keeps the mode, and replaces a link's target", async () => {
      await sh(shared.sandbox, "cd /tmp; echo old >tool; chmod 750 tool; ln -s tool alias");
      await shared.sandbox.writeFile("/tmp/alias", Buffer.from("new"));
      expect(await outputOf(shared.sandbox, "cd /tmp; readlink alias; stat -c %a tool; cat tool")).toBe(
        "tool\n750\nnew",
      );
    });

    test("stat says where a write would land, through dangling links and their parents", async () => {
      await sh(
        shared.sandbox,
        "mkdir -p /tmp/a/b; ln -s /tmp/a/b /tmp/deep; ln -s ../unborn /tmp/a/b/dangling",
      );
      const stat = (path: string): Promise<unknown> => shared.sandbox.stat(path);
      expect(await stat("/tmp/deep/dangling/x")).toEqual({
        type: "missing",
        realPath: "/tmp/a/unborn/x",
        size: 0,
      });
      expect(await stat("/tmp/deep/../x")).toMatchObject({ realPath: "/tmp/a/x" });
      expect(await stat("/tmp/absent/../deep")).toMatchObject({ type: "directory", realPath: "/tmp/a/b" });
      expect(await stat("/dev/null")).toMatchObject({ type: "other" });
    });

    test("a part of a huge file is read without the rest", async () => {
      await sh(shared.sandbox, "truncate -s 4G /tmp/sparse; echo end >>/tmp/sparse");
      expect(String(await shared.sandbox.readFile("/tmp/sparse", { offset: 2 ** 32, length: 10 }))).toBe(
        "end\n",
      );
      const whole = shared.sandbox.readFile("/tmp/sparse", { offset: 0, length: Number.POSITIVE_INFINITY });
      await expect(whole).rejects.toMatchObject({ code: "ETOOBIG" });
      await sh(shared.sandbox, "rm /tmp/sparse");
    });

    test("expected failures carry their code", async () => {
      const { sandbox } = shared;
      await sh(sandbox, "cd /tmp; mkfifo fifo; ln -s loop loop; touch locked; chmod 444 locked");
      const codeOf = (failing: Promise<unknown>): Promise<unknown> =>
        failing.catch((error) => error instanceof SandboxFileError && error.code);
      const text = Buffer.from("text");
      expect(await codeOf(sandbox.readFile("/tmp/missing", WHOLE))).toBe("ENOENT");
      expect(await codeOf(sandbox.readFile("/tmp/fifo", WHOLE))).toBe("ENOTFILE");
      expect(await codeOf(sandbox.readFile("/dev/zero", WHOLE))).toBe("ENOTFILE");
      expect(await codeOf(sandbox.readFile("/tmp/locked", { offset: -1, length: 1 }))).toBe("EINVAL");
      expect(await codeOf(sandbox.stat("/tmp/loop"))).toBe("ELOOP");
      expect(await codeOf(sandbox.stat("/tmp/a\0b"))).toBe("EINVAL");
      expect(await codeOf(sandbox.writeFile("/tmp", text))).toBe("ENOTFILE");
      expect(await codeOf(sandbox.writeFile("/tmp/locked", text))).toBe("EACCES");
      expect(await codeOf(sandbox.writeFile("/tmp/locked/child", text))).toBe("ENOTDIR");
      expect(await codeOf(sandbox.writeFile("/usr/new", text))).toMatch(/EROFS|EACCES/);
      expect(await codeOf(sandbox.writeFile("/tmp/big", Buffer.alloc(65 * 1024 * 1024)))).toBe("ETOOBIG");
    });

    test("a program's streams stay apart and exact, and its input ends", async () => {
      const bytes = randomBytes(2_000_000);
      async function* stdin(): AsyncGenerator<Uint8Array> {
        yield* [bytes.subarray(0, 5), new Uint8Array(), bytes.subarray(5)];
      }
      const request = { stdin: stdin(), env: { WORD: "before" }, cwd: "/tmp" };
      const { stdout, ...rest } = await exec(["sh", "-c", "echo $WORD >&2; cat; pwd >&2; exit 4"], request);
      expect(stdout.equals(bytes)).toBe(true);
      expect(rest).toEqual({ exitCode: 4, ending: "exited", stderr: "before\n/tmp\n" });
    });

    test("a program may be missing, ignore its input or leave a child", async () => {
      expect(await exec(["no-such-program"])).toMatchObject({
        exitCode: 127,
        stderr: expect.stringContaining("no-such-program"),
      });
      expect((await exec(["true"], { stdin: Buffer.alloc(5_000_000) })).exitCode).toBe(0);
      expect(String((await exec(["sh", "-c", "sleep 411 & echo done"])).stdout)).toBe("done\n");
    });

    test("a program is killed at its output limit, its deadline or an abort", async () => {
      const flood = await exec(["yes"], { maxOutputBytes: 5 });
      expect([flood.ending, String(flood.stdout)]).toEqual(["outputLimit", "y\ny\ny"]);
      expect((await exec(["sleep", "412"], { timeoutMs: 50 })).ending).toBe("timedOut");
      const controller = new AbortController();
      const blocked = exec(["sleep", "412"], { stdin: Buffer.alloc(5_000_000), signal: controller.signal });
      await expect.poll(() => countOf(shared.sandbox, "sleep 412")).toBe(1);
      controller.abort();
      expect((await blocked).ending).toBe("aborted");
      expect(await countOf(shared.sandbox, "sleep 412")).toBe(0);
    });

    test("input that fails rejects the call and ends the program", async () => {
      async function* stdin(): AsyncGenerator<Uint8Array> {
        yield Buffer.from("half");
        await expect.poll(() => countOf(shared.sandbox, "sleep 413")).toBe(1);
        throw new Error("The source broke.");
      }
      await expect(exec(["sleep", "413"], { stdin: stdin() })).rejects.toThrow("The source broke.");
      await expect.poll(() => countOf(shared.sandbox, "sleep 413")).toBe(0);
    });

    function spawn(script: string, request: Partial<SpawnRequest> = {}) {
      const chunks: Buffer[] = [];
      const ended = shared.sandbox.spawn({
        ...{ argv: ["bash", "-c", script], maxOutputBytes: 10_000_000, timeoutMs: 60_000, ...request },
        onOutput: (chunk) => chunks.push(chunk),
      });
      return { ended, printed: () => Buffer.concat(chunks) };
    }

    test("a spawned program answers while its input is open, and ends with the commands", async () => {
      const stdin = new PassThrough();
      const { ended, printed } = spawn('while read -r line; do echo "<$line>"; done', { stdin });
      for (const line of ["one", "two"]) {
        stdin.write(`${line}\n`);
        await expect.poll(() => String(printed())).toContain(`<${line}>\n`);
      }
      await shared.sandbox.stopProcesses();
      expect(await ended).toMatchObject({ ending: "exited" });
    });

    test("a spawned program may open its streams by name, and leave a child running", async () => {
      const stdin = randomBytes(2_000_000);
      const { ended, printed } = spawn(
        "sleep 414 & cat /dev/stdin >/dev/stdout; echo no >/dev/stderr; exit 2",
        { stdin },
      );
      expect(await ended).toEqual({ exitCode: 2, ending: "exited", stderr: "no\n" });
      expect(printed().equals(stdin)).toBe(true);
      expect(await countOf(shared.sandbox, "sleep 414")).toBe(1);
    });

    test("a spawned program may be missing, and is killed at its limits with its children", async () => {
      expect(await spawn("", { argv: ["no-such-program"] }).ended).toMatchObject({ exitCode: 127 });
      const flood = spawn("yes", { maxOutputBytes: 5 });
      expect([(await flood.ended).ending, String(flood.printed())]).toEqual(["outputLimit", "y\ny\ny"]);
      expect((await spawn("setsid sleep 415 & sleep 415", { timeoutMs: 200 }).ended).ending).toBe("timedOut");
      expect(await countOf(shared.sandbox, "sleep 415")).toBe(0);
    });

    test("ripgrep is on the path", async () => {
      await shared.sandbox.writeFile("/tmp/haystack", Buffer.from("hay\nneedle\n"));
      expect(String((await exec(["rg", "-n", "needle", "/tmp/haystack"])).stdout)).toBe("2:needle\n");
    });
  });
}
