import { GUEST_LIMITS } from "@nightjar/guest";
import { describe, expect, test } from "vitest";
import type { ToolResult } from "../../src/tools/tool.ts";
import { failure, useBench } from "./support.ts";

const bench = useBench();
const bash = (command: string): Promise<string> => bench.text("Bash", { command });

async function start(command: string): Promise<string> {
  const { text, details } = await bench.call("Bash", { command, run_in_background: true });
  if (details?.kind !== "background") throw new Error(text);
  expect(text).toContain(details.processId);
  return details.processId;
}

/** Everything that BashOutput shows until `wanted` appears. */
async function outputUntil(bash_id: string, wanted: string): Promise<string> {
  let seen = "";
  const read = async (): Promise<string> => {
    seen += `${await bench.text("BashOutput", { bash_id })}\n`;
    return seen;
  };
  await expect.poll(read).toContain(wanted);
  return seen;
}

describe("Bash", () => {
  test("gives both streams in order, live too, and a failure's exit code", async () => {
    let live = "";
    const onOutput = (text: string): void => {
      live += text;
    };
    expect(
      await bench.call("Bash", { command: "echo a; echo b >&2; printf c; exit 3" }, { onOutput }),
    ).toEqual({
      isError: true,
      text: "a\nb\nc\n[Exit code 3.]",
      details: { kind: "shell", exitCode: 3, timedOut: false, cwd: bench.cwd },
    });
    expect(live).toBe("a\nb\nc");
  });

  test("the folder carries over, to file tools too, and variables do not", async () => {
    const command = "mkdir 'a b'; cd 'a b'; echo here > file; export KEPT=1; false";
    expect(await bench.call("Bash", { command })).toMatchObject(failure(/The folder is now .*\/a b\./));
    expect(await bash('echo "ok$KEPT"')).toBe("ok");
    expect(await bench.text("Read", { file_path: "file" })).toBe("1\there");
  });

  test("strict mode in one call does not break the next", async () => {
    expect(await bench.call("Bash", { command: "set -eu; false" })).toMatchObject(failure("Exit code 1"));
    expect(await bash('false; echo "ok$UNSET"')).toBe("ok");
  });

  test("a command meant for a folder that is gone does not run in another, and the next one runs", async () => {
    await bench.sh('rmdir "$PWD"');
    expect(await bench.call("Bash", { command: "touch stray" })).toMatchObject(
      failure("is gone, so nothing ran"),
    );
    expect(await bash("pwd; test ! -e stray")).toBe("/workspace");
  });

  test.each(["", "setsid "])(
    "the call returns while a silent child holds its output, and the child ends with the run: %ssleep",
    async (prefix) => {
      expect(await bash(`exec 9> lock; flock 9; ${prefix}sleep 400 & echo ready`)).toBe("ready");
      expect(await bash("flock -n lock true || echo held")).toBe("held");
      await bench.context.sandbox.stopProcesses();
      expect(await bash("flock -w 60 lock echo free")).toBe("free");
    },
  );

  test("no pager, editor or prompt for input takes over", async () => {
    await bash("git init -q; git config core.pager 'sleep 400'; git config core.editor 'sleep 400'");
    await bash("seq 500 | git commit -q --allow-empty -F -");
    expect(await bash("git --paginate log")).toMatch(/^commit .*500$/s);
    expect(await bench.call("Bash", { command: "git commit --allow-empty" })).toMatchObject(
      failure("empty commit message"),
    );
    expect(await bash("cat; read -r line || echo closed; test -t 1 || echo no terminal")).toBe(
      "closed\nno terminal",
    );
  });

  test.each([
    ["nothing", "true", /^\(no output\)$/],
    ["only blanks", "printf ' \\n\\n'", /^\(no output\)$/],
    ["NUL", "printf 'a\\0b'", /^a.?b$/],
    ["Latin-1", "printf 'caf\\xe9!'", /^caf.!$/],
    ["half a character", "printf 'a\\xf0\\x9f'", /^a/],
    ["every byte", 'for i in {0..255}; do printf "\\\\x$(printf %x $i)"; done; echo end', /end$/],
    [
      "one enormous line",
      "printf start; head -c 3000000 /dev/zero | tr '\\0' x; echo end",
      /^startx.*left out.*xend$/s,
    ],
  ])("a command that prints %s gets a result", async (_, command, expected) => {
    expect(await bash(command)).toMatch(expected);
  });

  test("long output keeps both ends, and names a file that Read can open", async () => {
    const text = await bash("seq 50000");
    expect(text).toMatch(/^1\n2\n.*\n50000$/s);
    const file_path = /is in (\S+)\]/.exec(text)?.[1];
    expect(await bench.text("Read", { file_path, offset: 25_000, limit: 1 })).toMatch(/^25000\t25000\n/);
  });

  test("endless output is stopped with advice, and the live stream and the spill file have caps", async () => {
    let liveChars = 0;
    const onOutput = (text: string): void => {
      liveChars += text.length;
    };
    const result = await bench.call("Bash", { command: "yes" }, { onOutput });
    expect(result).toMatchObject(failure("printing too much"));
    expect(liveChars).toBe(GUEST_LIMITS.liveOutputBytes);
    const spill = /are in (\S+)\]/.exec(result.text)?.[1];
    expect(Number(await bench.sh(`wc -c < ${spill}`))).toBe(GUEST_LIMITS.spillBytes);
  });

  test("a timeout ends the children too, and gives what was printed, with advice", async () => {
    const command = "exec 9> lock; flock 9; sleep 400 & sleep 400 & echo begun; wait";
    // On a busy machine, a short timeout can come before the children have started.
    let timeout = 150;
    let result: ToolResult;
    do {
      timeout *= 2;
      result = await bench.call("Bash", { command, timeout });
    } while (!result.text.includes("begun") && timeout < 30_000);
    expect(result).toMatchObject({
      ...failure(`begun\n[Stopped after ${timeout} ms. Set a longer timeout`),
      details: { timedOut: true },
    });
    expect(await bench.sh("flock -w 60 lock echo free")).toBe("free");
  });

  test("a cancel ends the command inside the sandbox, and gives what was printed", async () => {
    const cancel = new AbortController();
    bench.context.signal = cancel.signal;
    const command = "exec 9> lock; flock 9; echo begun; sleep 400; touch late";
    const result = await bench.call("Bash", { command }, { onOutput: () => cancel.abort() });
    expect(result).toMatchObject(failure(/^begun\n.*Stopped before it finished/s));
    expect(await bench.sh("flock -w 60 lock ls")).toBe("lock");
  });

  test.each([
    ["if (", "syntax error"],
    ["no-such-program", "Exit code 127"],
    ["kill -9 $$", /Exit code 137|signal/],
  ])("%j fails with its cause", async (command, cause) => {
    expect(await bench.call("Bash", { command })).toMatchObject(failure(cause));
  });

  test("the command that is judged and shown is the one given, and preparing runs nothing", async () => {
    const call = await bench.prepare("Bash", { command: "touch made", run_in_background: true });
    const { cwd } = bench;
    expect(call.action).toMatchObject({
      kind: "shell",
      command: "touch made",
      cwd,
      input: { run_in_background: true },
    });
    expect(await call.preview()).toEqual({ kind: "command", command: "touch made", cwd });
    expect(await bench.sh("ls")).toBe("");
  });
});

describe("background commands", () => {
  test("BashOutput gives each line once, then the exit code", async () => {
    await bench.sh("mkfifo gate");
    const id = await start("echo first; cat gate; exit 4");
    expect(await outputUntil(id, "first")).toContain("first\n[Still running.]");
    expect(await bench.text("BashOutput", { bash_id: id })).toBe("(no new output)\n[Still running.]");
    await bench.sh("echo second > gate");
    const rest = await outputUntil(id, "[Ended with exit code 4.]");
    expect(rest.match(/first|second/g)).toEqual(["second"]);
  });

  test("endless output in the background is stopped too", async () => {
    expect(await outputUntil(await start("yes"), "[Stopped.]")).toContain("Killed after printing");
  });

  test("KillShell ends the command and its children", async () => {
    const shell_id = await start("flock lock sh -c 'echo held; sleep 400' & wait");
    await outputUntil(shell_id, "held");
    await expect(bench.sh("flock -n lock true")).rejects.toThrow();
    expect(await bench.call("KillShell", { shell_id })).toMatchObject({
      isError: false,
      details: { running: false },
    });
    expect(await bench.sh("flock -w 60 lock echo free")).toBe("free");
  });

  test.each(["BashOutput", "KillShell"])(
    "%s explains an id that this sandbox does not know",
    async (tool) => {
      for (const id of ["gone", "", "\ud800", "x".repeat(4000)])
        expect(await bench.call(tool, { bash_id: id, shell_id: id })).toMatchObject(
          failure("start it again"),
        );
    },
  );
});
