import { hash } from "node:crypto";
import type { TestCase } from "@nightjar/environment";
import type { Check, CheckRun, ProofSettings } from "@nightjar/protocol";
import { type RunRecord, readChange } from "../src/index.ts";

type Files = Record<string, string | null>;

function repoOf(files: Files) {
  const held = Object.entries(files).filter((entry): entry is [string, string] => entry[1] !== null);
  return {
    ids: new Map(held.map(([path, text]) => [path, hash("sha1", text)])),
    read: async (path: string) => Buffer.from(files[path] as string),
  };
}

/** Null in `edits` deletes a file. */
export function changeOf(
  base: Files,
  edits: Files,
  checks: Check[] = [],
  settings: Partial<ProofSettings> = {},
) {
  const commits = {
    base: repoOf(base),
    change: repoOf({ ...base, ...edits }),
    paths: Object.keys(edits).sort(),
  };
  return readChange(commits, checks, { testPaths: [], checkConfigPaths: [], ...settings });
}

/** From "a b! c?", where b fails, c is skipped and a name with a dot is a file's. A number is an exit code alone. */
export function recordOf(told: string | number, run: Partial<CheckRun> = {}): RunRecord {
  const cases =
    typeof told === "number"
      ? null
      : told.split(" ").map(
          (word): TestCase => ({
            name: word.replace(/[!?]$/, ""),
            status: word.endsWith("!") ? "failed" : word.endsWith("?") ? "skipped" : "passed",
            isFile: word.includes("."),
          }),
        );
  const exitCode = typeof told === "number" ? told : Number(told.includes("!"));
  const outcome = exitCode === 0 ? "passed" : "failed";
  const rest = { output: "", durationMs: 1, blockedHosts: [], cached: false };
  return {
    run: { on: "change", attempt: 1, outcome, exitCode, ...rest, ...run },
    cases,
    changedFiles: false,
    isExcused: false,
  };
}
