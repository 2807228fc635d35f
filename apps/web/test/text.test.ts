import { chmod, rm, symlink } from "node:fs/promises";
import { join } from "node:path";
import { createRepo } from "@nightjar/testing/git-fixtures";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { formatDuration } from "../src/lib/format.ts";
import { returnUrl } from "../src/lib/return-path.ts";
import { changedWords } from "../src/text/changed-words.ts";
import { diffFiles } from "../src/text/diff-files.ts";
import { revealHidden } from "../src/text/hidden-characters.ts";
import { styleOutput } from "../src/text/terminal.ts";

test("every kind of change in a patch from git is shown under its file's name", async () => {
  const repo = await createRepo({
    "a/query.sql": "-- a/comment\nselect 1",
    "gone.txt": "gone\n",
    "old name.txt": "moved\n",
    "run.sh": "true\n",
  });
  onTestFinished(() => repo.remove());
  await rm(join(repo.path, "gone.txt"));
  await repo.git("mv", "old name.txt", "new name.txt");
  await chmod(join(repo.path, "run.sh"), 0o755);
  await symlink("run.sh", join(repo.path, "link"));
  await repo.git("add", "link");
  await repo.commit({
    "a/query.sql": "++ b/comment\nselect 1",
    'café "x".txt': "new\n",
    "empty.txt": "",
    "logo.png": new Uint8Array([0, 1, 2]),
  });

  const files = diffFiles(`${await repo.git("diff", "--binary", "--find-renames", "HEAD^")}\n`);
  expect(files?.map(({ path, notes, added, removed }) => [path, notes, added, removed])).toEqual([
    ["a/query.sql", [], 1, 1],
    ['café "x".txt', ["New"], 1, 0],
    ["empty.txt", ["New"], 0, 0],
    ["gone.txt", ["Deleted"], 0, 1],
    ["link", ["New"], 1, 0],
    ["logo.png", ["New", "Binary"], 0, 0],
    ["new name.txt", ["Renamed from old name.txt"], 0, 0],
    ["run.sh", ["Mode 100644 → 100755"], 0, 0],
  ]);
  expect(files?.[0]?.lines).toEqual([
    { kind: "removed", text: "-- a/comment", oldNumber: 1, counterpart: "++ b/comment" },
    { kind: "added", text: "++ b/comment", newNumber: 1, counterpart: "-- a/comment" },
    { kind: "context", text: "select 1", oldNumber: 2, newNumber: 2 },
    { kind: "note", text: "No newline at end of file" },
  ]);
});

test("the changed words of a line are marked, and marking never alters the line", () => {
  expect(changedWords("let sum = 1;", "let sum = 0;")).toEqual([
    { text: "let sum = ", changed: false },
    { text: "1", changed: true },
    { text: ";", changed: false },
  ]);
  const line = fc.string({ unit: fc.constantFrom("a", "é", " ", "\t", "\r", ";", "🙂", "\u202e") });
  fc.assert(
    fc.property(line, line, (text, counterpart) => {
      const parts = changedWords(text, counterpart).map((part) => part.text);
      expect(parts.join("")).toBe(text);
      expect(parts.every((part) => part.isWellFormed())).toBe(true);
    }),
    { seed: 1 },
  );
});

test("a patch that was cut short does not pass for a whole one", () => {
  expect(diffFiles("--- a/x\n+++ b/x\n@@ -1,3 +1,3 @@\n-one\n")).toBeNull();
});

test.for([
  ["rm \u202egpj.sh", "rm [U+202E]gpj.sh"],
  ["a\u00a0b\rc", "a[U+00A0]b[U+000D]c"],
  ["ls\u{e0041}", "ls[U+E0041]"],
  ["café\t日本 🙂\n", "café\t日本 🙂\n"],
] as const)("the hidden characters of %j are named", ([text, shown]) => {
  const parts = revealHidden(text).map((part) => (part.hidden ? `[${part.text}]` : part.text));
  expect(parts.join("")).toBe(shown);
});

test("a command's output keeps its colours and a progress bar's last drawing, and no control characters", () => {
  expect(styleOutput("10%\r100%\r\n\u001b[1;31mFAIL\u001b[0m <b>\u0007\n")).toEqual([
    { text: "100%\n", colour: undefined, bold: false },
    { text: "FAIL", colour: "red", bold: true },
    { text: " <b>", colour: undefined, bold: false },
  ]);
});

test.for([
  [999.4, "999 ms"],
  [999.6, "1.0 s"],
  [59_940, "59.9 s"],
  [59_990, "1 min 0 s"],
  [125_000, "2 min 5 s"],
] as const)("%d ms reads as %s", ([durationMs, shown]) => {
  expect(formatDuration(durationMs)).toBe(shown);
});

test.for([
  ["/tasks/1?a=b", "/tasks/1?a=b"],
  ["//other.test/x", "/"],
  ["/\\other.test", "/"],
  ["https://nightjar.test.other.test/", "/"],
  ["javascript:void(0)", "/"],
] as const)("signing in on the way to %s leads to %s", ([next, path]) => {
  const origin = "https://nightjar.test";
  expect(returnUrl(`${origin}/sign-in?${new URLSearchParams({ next })}`)).toBe(origin + path);
});
