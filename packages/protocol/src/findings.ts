import { z } from "zod";
import { Tier } from "./checks.ts";
import { GitObjectId } from "./primitives.ts";
import { TestCounts } from "./repo-environment.ts";
import { Verdict } from "./tasks.ts";

/**
 * The files that a check runs on. `baseTests` is the change with the base's tests and check configuration put
 * back, and `newTests` is the base with only the change's tests.
 */
export const Subject = z.enum(["change", "base", "baseTests", "newTests"]);
export type Subject = z.infer<typeof Subject>;

export const SUBJECT_WORDS: Record<Subject, string> = {
  change: "on the change",
  base: "on the base",
  baseTests: "on the change with the base's tests",
  newTests: "on the base with the new tests",
};

export const CheckRun = z.object({
  on: Subject,
  /** 2 for the retry of a failure. */
  attempt: z.int(),
  outcome: z.enum(["passed", "failed", "timedOut", "couldNotRun"]),
  exitCode: z.int().nullable(),
  /** Its start and end, when it is long. */
  output: z.string(),
  durationMs: z.number(),
  /** Missing when it wrote no JUnit report. */
  tests: TestCounts.optional(),
  /** What the proxy refused it. */
  blockedHosts: z.array(z.string()),
  /** Taken from an earlier run on the same files. */
  cached: z.boolean(),
  /** What else a reader should know of it, in whole sentences. */
  note: z.string().optional(),
});
export type CheckRun = z.infer<typeof CheckRun>;

/** `names` may be only the first of `count`. */
export const TestList = z.object({ names: z.array(z.string()), count: z.int() });
export type TestList = z.infer<typeof TestList>;

export const TestLists = z.object({
  /** Fail on the change, and not on the base. */
  failing: TestList,
  /** Fail on both. */
  inherited: TestList,
  /** Failed in only one of two attempts. */
  flaky: TestList,
  /** Fail only with the base's tests and check configuration put back. */
  weakened: TestList,
  /** Ran on the base, and are missing or skipped now. */
  missing: TestList,
  /** Fail on the base, and pass on the change. */
  fixed: TestList,
  /** New or changed tests that fail on the base, and pass on the change. */
  reproducing: TestList,
});
export type TestLists = z.infer<typeof TestLists>;

export const TEST_LIST_WORDS: Record<keyof TestLists, string> = {
  failing: "Fail on the change",
  weakened: "Fail with the base's tests put back",
  missing: "Ran on the base, now missing or skipped",
  inherited: "Still fail, as on the base",
  flaky: "Flaky",
  fixed: "Failed on the base, now pass",
  reproducing: "New tests that fail without the change",
};

export const ProvedCheck = z.object({
  command: z.string(),
  name: z.string().optional(),
  folder: z.string().optional(),
  tier: Tier,
  result: z.enum(["passed", "flaky", "inherited", "review", "failed", "timedOut", "couldNotRun", "notRun"]),
  /** Why, in whole sentences. */
  detail: z.string(),
  /** It ran, and wrote no report of single tests. */
  exitCodeOnly: z.boolean(),
  tests: TestLists,
  runs: z.array(CheckRun),
});
export type ProvedCheck = z.infer<typeof ProvedCheck>;

export const RESULT_WORDS: Record<ProvedCheck["result"], string> = {
  passed: "Passed",
  flaky: "Flaky",
  inherited: "No new failures",
  review: "Needs review",
  failed: "Failed",
  timedOut: "Timed out",
  couldNotRun: "Could not run",
  notRun: "Not run",
};

export const FLAG_WORDS = {
  deletedTest: "Deletes a test",
  skippedTest: "Skips a test",
  focusedTest: "Focuses on a test",
  removedAssertions: "Removes assertions",
  earlyExit: "Can end a test run early",
  checkConfig: "Changes check configuration",
  ci: "Changes CI",
  dependencies: "Changes dependencies",
  agentConfig: "Changes agent configuration",
  leftOut: "Left out of the commit",
  conflict: "The agent resolved a conflict with the base",
} as const;

/** Something in the diff that a reviewer should look at. */
export const Flag = z.object({
  kind: z.enum(Object.keys(FLAG_WORDS) as (keyof typeof FLAG_WORDS)[]),
  path: z.string(),
  /** In the file as changed. */
  line: z.int().optional(),
  /** The line itself, or a few words. */
  text: z.string().optional(),
});
export type Flag = z.infer<typeof Flag>;

/** What the service found when it checked one commit. */
export const Findings = z.object({
  commit: GitObjectId,
  /** What it was compared with. Null in a repo that had no commits. */
  baseCommit: GitObjectId.nullable(),
  verdict: Verdict,
  /** The verdict's reason, in a sentence or two. */
  headline: z.string(),
  checks: z.array(ProvedCheck),
  /** May be only the first of `flagCount`. */
  flags: z.array(Flag),
  flagCount: z.int(),
  /** Whether the change's tests fail without the rest of it. Null when that was not tried. */
  reproduces: z.boolean().nullable(),
  /** The change touches what setup reads, so it was proved in an environment of its own. */
  setupRanAgain: z.boolean(),
  /** Times that failures had gone back to the agent before. */
  repairRounds: z.int(),
});
export type Findings = z.infer<typeof Findings>;
