import { chmod, mkdir, readdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  type ApprovalRequest,
  type LiveChunk,
  NO_USAGE,
  ROOT_AGENT,
  type Task,
  type TaskEvent,
} from "@nightjar/protocol";
import type { EventsOptions, NightjarClient } from "@nightjar/sdk";
import { createRepo, type FixtureRepo } from "@nightjar/testing/git-fixtures";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { approvalLines, approvalSubject } from "../../src/client/approval-text.ts";
import { decide } from "../../src/client/decide.ts";
import { exitCodeOf, UsageError } from "../../src/client/exit-codes.ts";
import { remoteKey } from "../../src/client/find-repo.ts";
import { follow } from "../../src/client/follow.ts";
import { git } from "../../src/client/git.ts";
import { Narration } from "../../src/client/narration.ts";
import { startingPoint } from "../../src/client/starting-point.ts";
import { when } from "../../src/client/task-options.ts";
import { Transcript } from "../../src/client/transcript.ts";
import { PrintableStream, printable, printableJson, spelledOut } from "../../src/terminal.ts";

const SEEDED = { seed: 7470, numRuns: 500 };
const BITS = [
  ...[
    "\x1b",
    "\x1b[",
    "\x1b]",
    "\x1b\\",
    "\x1bP",
    "\x1b[31m",
    "\x1b]52;c;",
    "\x07",
    "\x9b",
    "\x9d",
    "\x9c",
    "\x90",
  ],
  ...[
    "\r",
    "\n",
    "\t",
    " ",
    "\b",
    "\0",
    "\x7f",
    "\u202e",
    "\u2066",
    "\u061c",
    "\u2028",
    "\ud83d",
    "\ude00",
    "0;",
    "m",
  ],
];
const hostile = fc
  .array(fc.oneof(fc.constantFrom(...BITS), fc.string({ unit: "binary", maxLength: 3 })), { maxLength: 30 })
  .map((bits) => bits.join(""));
const inPieces = fc.tuple(hostile, fc.array(fc.nat(80))).map(([text, cuts]) => {
  const edges = [0, ...cuts.toSorted((a, b) => a - b), text.length];
  return edges.slice(1).map((end, at) => text.slice(edges[at], end));
});

function steers(text: string): boolean {
  const ranges = [
    [0, 8],
    [11, 31],
    [0x7f, 0x9f],
    [0x61c, 0x61c],
    [0x200e, 0x200f],
    [0x2028, 0x202e],
    [0x2066, 0x2069],
  ];
  const codes = [...text].map((character) => character.charCodeAt(0));
  return codes.some((code) => ranges.some(([low = 0, high = 0]) => code >= low && code <= high));
}

describe("text for a terminal", () => {
  test("never steers it, and JSON keeps its value", () => {
    fc.assert(
      fc.property(hostile, (text) => {
        expect([printable(text), spelledOut(text), printableJson({ [text]: text })].filter(steers)).toEqual(
          [],
        );
        expect(JSON.parse(printableJson({ text }))).toEqual({ text });
      }),
      SEEDED,
    );
  });

  test("is the same wherever a stream is cut", () => {
    fc.assert(
      fc.property(inPieces, (pieces) => {
        const stream = new PrintableStream();
        const shown = pieces.map((piece) => stream.write(piece)).join("") + stream.end();
        expect(shown).toBe(printable(pieces.join("")));
      }),
      SEEDED,
    );
  });

  test("keeps what people write, and hides no part of a command", () => {
    const plain = "naïve\t日本語 👩‍💻 שלום\n";
    expect([printable(plain), spelledOut(plain)]).toEqual([plain, plain]);
    expect(printable("\x1b[31mred\x1b[0m \x1b]8;;https://a.test\x07link\r\n")).toBe("red link\n");
    expect(spelledOut("ls \x1b]0;x; rm a\x07\u200b")).toBe("ls <U+001B>]0;x; rm a<U+0007><U+200B>");
    expect(spelledOut("a\u00a0b\u3164c\u200dd\u{e0100} ❤️")).toBe("a<U+00A0>b<U+3164>c<U+200D>d<U+E0100> ❤️");
  });

  test("says when a request would carry a secret", () => {
    const request = { method: "POST", path: "/deploy" };
    const hosts = [{ host: "api.example.test", port: 443, private: true, request }];
    const asked: ApprovalRequest = { kind: "host", callId: "c", hosts, neededBy: "make" };
    const words = "POST api.example.test:443/deploy (with a secret) (private)";
    expect(approvalLines(asked, (text) => text)).toContain(`┃ ${words}`);
    expect(approvalSubject(asked)).toBe(`Reach ${words}`);
  });

  test("shows a reply once and indented, however much of it was streamed", () => {
    fc.assert(
      fc.property(inPieces, fc.nat(10), (pieces, streamed) => {
        const blocks = [{ type: "text", text: pieces.join("") }];
        const replied = {
          type: "model.replied",
          agentId: ROOT_AGENT,
          data: { blocks, usage: NO_USAGE },
        } as TaskEvent;
        const transcript = new Transcript(printable);
        const live = pieces.slice(0, streamed).map((text, at) => {
          const offset = pieces.slice(0, at).join("").length;
          return transcript.live({ channel: "text", offset, text } as LiveChunk);
        });
        const shown = live.join("") + transcript.event(replied);
        expect(shown).toBe(new Transcript(printable).event(replied));
        expect(shown.split("\n").filter((line) => line && !line.startsWith("  "))).toEqual([]);
        expect(steers(shown)).toBe(false);
      }),
      SEEDED,
    );
  });
});

test("two agents' calls with one id are told apart", () => {
  const narration = new Narration(printable, false);
  const see = (agentId: string, type: string, data: object) =>
    narration.linesOf({ agentId, type, data } as TaskEvent);
  const call = (command: string) => ({ callId: "call_0", name: "Bash", input: JSON.stringify({ command }) });
  see(ROOT_AGENT, "model.replied", { blocks: [{ type: "toolCall", ...call("rm -r a") }] });
  see("helper", "model.replied", { blocks: [{ type: "toolCall", ...call("ls") }] });
  see("helper", "tool.started", call("ls"));
  const refusal = { callId: "call_0", name: "Bash", outcome: "denied", text: "Denied." };
  expect(see(ROOT_AGENT, "tool.finished", refusal)).toEqual(["• Bash rm -r a", "    Denied."]);
});

test("a connection that the service refuses is not called connected", async () => {
  const told: string[] = [];
  using _ = vi
    .spyOn(process.stderr, "write")
    .mockImplementation((text) => told.push(printable(`${text}`)) > 0);
  const task = { id: "t", status: "running", lastSeq: 1 } as Task;
  const client = {
    getTask: async () => task,
    events(_id: string, { onState }: EventsOptions) {
      for (const state of ["connecting", "live", "reconnecting", "refused"] as const) onState?.(state);
      return [];
    },
  } as unknown as NightjarClient;
  await follow(client, task, {
    ...{ onApproval: "wait", hasOthers: true, after: 0, signal: new AbortController().signal },
    ...{ transcript: new Transcript(printable), show() {} },
  });
  expect(told).toEqual(["The live connection is down. Trying again…\n"]);
});

test.each([
  { note: "Not that" },
  { scope: "task" as const },
  { mode: "default" as const },
  { answer: ["Red"] },
])("the answer %o with no id is a mistake, and no list", async (flags) => {
  const deciding = decide(undefined, { decision: "allow", ...flags }, new AbortController().signal);
  await expect(deciding).rejects.toBeInstanceOf(UsageError);
});

test("every spelling of a remote is one repo, and no other is", () => {
  const same = [
    "https://git.example.test/Team/shop.git",
    "https://member:secret@git.example.test:8443/team/shop/",
    "git@GIT.example.test:team/shop.git",
    "git.example.test:/team/shop",
    "ssh://git@git.example.test:2222/team/%73hop.git/",
    "git://git.example.test/team/shop",
  ];
  expect(new Set(same.map((url) => remoteKey(url)))).toEqual(new Set(["git.example.test/team/shop"]));
  const paths = ["/srv/my app", "file:///srv/my%20app/", "/srv/my app/.git", "../my app"];
  expect(new Set(paths.map((url) => remoteKey(url, "/srv/clone")))).toEqual(new Set(["/srv/my app"]));
  const others = ["git@other.example.test:team/shop", "https://git.example.test/team/shop2", "/team/shop"];
  expect(others.map((url) => remoteKey(url))).not.toContain("git.example.test/team/shop");
});

test.each<[Partial<Task>, number]>([
  [{ verdict: "verified" }, 0],
  [{ verdict: "noNewFailures" }, 0],
  [{ verdict: "noChange" }, 0],
  [{ verdict: "review" }, 3],
  [{ verdict: "verified", held: "denied" }, 3],
  [{ verdict: "failing" }, 4],
  [{ verdict: "noChange", provedVerdict: "failing", commit: "c0ffee" }, 4],
  [{ verdict: "noChange", provedVerdict: "failing", commit: null }, 0],
  [{ verdict: "unchecked" }, 5],
  [{ status: "failed", verdict: "verified" }, 6],
  [{ status: "cancelled" }, 7],
  [{ status: "waiting" }, 8],
])("%o exits with %i", (task, code) => {
  expect(exitCodeOf({ status: "finished", ...task } as Task)).toBe(code);
});

test("a time of day is its next turn", () => {
  const evening = new Date(2030, 0, 31, 18);
  expect([when("19:30")(evening), when("7:00")(evening), when("2030-03-01T08:00")(evening)]).toEqual([
    new Date(2030, 0, 31, 19, 30),
    new Date(2030, 1, 1, 7),
    new Date(2030, 2, 1, 8),
  ]);
  for (const text of ["24:00", "tonight", "2030-02-30T08:00"])
    expect(() => when(text)).toThrow("time of day");
});

describe("the changes that go along", () => {
  async function cloned(): Promise<{
    remote: FixtureRepo;
    root: string;
    run(...args: string[]): Promise<string>;
  }> {
    const remote = await createRepo({ "kept.txt": "1\n", "gone.txt": "1\n", ".gitignore": ".env\nclone*\n" });
    onTestFinished(() => remote.remove());
    const root = join(remote.path, "clone: é");
    await remote.git("clone", "--quiet", ".", root);
    return { remote, root, run: (...args) => remote.git("-C", root, ...args) };
  }

  test("are all but the ignored ones, whatever git's settings, and the checkout is left alone", async () => {
    const { remote, root, run } = await cloned();
    await run("switch", "--quiet", "--create", "unpushed");
    await writeFile(join(root, "committed.txt"), "1\n");
    await run("add", ".");
    await run("commit", "--quiet", "--message", "Not pushed");
    await writeFile(join(root, "kept.txt"), "staged\n");
    await run("add", ".");
    await writeFile(join(root, "kept.txt"), Buffer.from("caf\xe9\r\n", "latin1"));
    await writeFile(join(root, "new ü.bin"), Buffer.from([0, 255, 1]));
    await chmod(join(root, "new ü.bin"), 0o755);
    await symlink("kept.txt", join(root, "link"));
    await writeFile(join(root, ".env"), "secret");
    await rm(join(root, "gone.txt"));
    await mkdir(join(root, "nested"));
    await run("init", "--quiet", "nested");
    for (const name of ["diff.noprefix", "core.splitIndex"]) await run("config", name, "true");
    await run("config", "color.ui", "always");
    const state = async () => [
      await readdir(root, { recursive: true }),
      await readFile(join(root, ".git/index")),
    ];
    const before = await state();

    const { baseBranch, patch, notes } = await startingPoint({ root, remote: "origin" }, { changes: true });
    expect(await state()).toEqual(before);
    expect([baseBranch, patch?.commit]).toEqual(["main", await remote.git("rev-parse", "main")]);
    expect(notes.join(" ")).toMatch(
      /1 commit that origin\/main lacks and 4 uncommitted files.*own: nested\/\.$/,
    );
    await git(remote.path, ["apply", "--index"], { input: patch?.bytes });
    await run("add", "--all", "--", ".", ":!nested");
    expect(await remote.git("write-tree")).toBe(await run("write-tree"));
  });

  test("are refused by name when they are too large", async () => {
    const { root } = await cloned();
    await writeFile(join(root, "data.bin"), Buffer.alloc(21 * 1024 ** 2));
    await expect(startingPoint({ root, remote: "origin" }, { changes: true })).rejects.toThrow(
      /20 MiB.*data\.bin/,
    );
  });
});
