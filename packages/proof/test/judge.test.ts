import * as fc from "fast-check";
import { expect, test } from "vitest";
import { conclude, conduct, type RunRecord } from "../src/index.ts";
import { judge, type Runs } from "../src/judge.ts";
import { changeOf, recordOf } from "./support.ts";

type Told = string | number | RunRecord;
const TIMED_OUT = recordOf(1, { outcome: "timedOut", exitCode: null });
const MISSING = recordOf(127, { outcome: "couldNotRun" });
const BLOCKED = recordOf(1, { blockedHosts: ["api.test:443"] });

function judged(told: Record<string, Told | Told[]>) {
  const asRecord = (each: Told) => (typeof each === "object" ? each : recordOf(each));
  const runs = Object.entries(told).map(([on, each]) => [on, [each].flat().map(asRecord)]);
  return judge({ command: "check" }, Object.fromEntries(runs) as Runs);
}

test.for<[string, Record<string, Told | Told[]>, string, string]>([
  ["a pass", { base: "a", change: "a b" }, "passed", "verified"],
  ["a pass where the base had no runner", { base: MISSING, change: "a" }, "passed", "verified"],
  ["a new failure", { base: "a b!", change: "a! b!" }, "failed", "failing"],
  ["a new test that fails", { base: "a", change: "a b!" }, "failed", "failing"],
  ["an inherited failure", { base: "a b!", change: "a b!" }, "inherited", "noNewFailures"],
  ["one more failure under the same name", { base: "a a!", change: "a! a!" }, "failed", "failing"],
  ["the same exit code as the base", { base: 1, change: 1 }, "failed", "failing"],
  [
    "a crash after only passing tests",
    { base: "a b!", change: recordOf("a b", { outcome: "failed" }) },
    "failed",
    "failing",
  ],
  ["files that load on neither side", { base: "a.js!", change: "a.js!" }, "failed", "failing"],
  ["a file that loads now", { base: "a b.js!", change: "a b c" }, "passed", "verified"],
  ["a file whose tests vanish", { base: "a b", change: "a.js" }, "review", "review"],
  ["a report that vanishes", { base: "a", change: 0 }, "review", "review"],
  ["a skip", { base: "a b", change: "a b?" }, "review", "review"],
  ["a skip that the base has", { base: "a b?", change: "a" }, "passed", "verified"],
  ["a lost test beside an inherited failure", { base: "a b c!", change: "a c!" }, "review", "review"],
  [
    "a weakened test that failed on the base",
    { base: "a!", change: "a", baseTests: "a!" },
    "review",
    "review",
  ],
  ["base tests that cannot finish", { base: 0, change: 0, baseTests: TIMED_OUT }, "review", "review"],
  [
    "base tests that fail as the change does",
    { base: "a b!", change: "a b!", baseTests: "a b!" },
    "inherited",
    "noNewFailures",
  ],
  ["a pass at the retry", { base: 0, change: [1, 0] }, "flaky", "verified"],
  ["another failure at the retry", { base: "a b", change: ["a! b", "a b!"] }, "flaky", "verified"],
  ["a failure that the retry never reached", { base: "a b", change: ["a b!", "a!"] }, "failed", "failing"],
  ["a failure that the retry skipped", { base: "a", change: ["a b!", "a b?"] }, "failed", "failing"],
  [
    "a failure that was only flaky on the base",
    { base: ["a!", "a"], change: ["a!", "a!"] },
    "failed",
    "failing",
  ],
  ["a new hang", { base: 0, change: TIMED_OUT }, "timedOut", "failing"],
  ["a hang on both", { base: TIMED_OUT, change: TIMED_OUT }, "timedOut", "unchecked"],
  ["a runner that the change removed", { base: 0, change: MISSING }, "failed", "failing"],
  [
    "a setup that lacked its secret",
    { base: 0, change: { ...MISSING, isExcused: true } },
    "couldNotRun",
    "unchecked",
  ],
  ["a host that both were refused", { base: BLOCKED, change: BLOCKED }, "couldNotRun", "unchecked"],
  ["a host that only the change needs", { base: 0, change: BLOCKED }, "failed", "failing"],
])("judges %s", ([, runs, result, verdict]) => {
  const { check, ...rest } = judged(runs);
  expect([check.result, rest.verdict]).toEqual([result, verdict]);
});

test("says whether the new tests need the change", () => {
  const reproduces = (base: Told, newTests: Told) => judged({ base, newTests, change: "a b" }).reproduces;
  expect([
    reproduces("a", "a b!"),
    reproduces("a", 2),
    reproduces("a", "a b"),
    reproduces("a!", "a! b"),
  ]).toEqual([true, true, false, false]);
  expect([reproduces(1, 1), reproduces("a", TIMED_OUT)]).toEqual([null, null]);
});

test("a ready verdict means that no test was lost and none newly fails, whatever the order of the reports", () => {
  const report = fc
    .array(fc.tuple(fc.constantFrom(..."abc"), fc.constantFrom("", "", "", "!", "?")), {
      minLength: 1,
      maxLength: 4,
    })
    .map((tests) => tests.map((parts) => parts.join("")));
  const count = (tests: string[], pattern: string) =>
    tests.filter((word) => new RegExp(`^${pattern}$`).test(word)).length;
  fc.assert(
    fc.property(report, report, report, (base, change, baseTests) => {
      const verdictOf = (order: (tests: string[]) => string[]) =>
        judged({
          base: base.join(" "),
          change: order(change).join(" "),
          baseTests: order(baseTests).join(" "),
        }).verdict;
      const isSound = [..."abc"].every(
        (name) =>
          count(change, `${name}!`) <= count(base, `${name}!`) &&
          count(baseTests, `${name}!`) <= count(change, `${name}!`) &&
          [change, baseTests].every((tests) => count(tests, `${name}!?`) >= count(base, `${name}!?`)),
      );
      const verdict = verdictOf((tests) => tests);
      expect(verdict === "verified" || verdict === "noNewFailures").toBe(isSound);
      expect(verdictOf((tests) => tests.toReversed())).toBe(verdict);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test("the verdict is the worst of the checks'", () => {
  const [passing, doubted, stuck] = [{ change: 0 }, { base: "a", change: 0 }, { change: MISSING }].map(
    judged,
  );
  const verdictOf = (all: (typeof passing)[], hasLeftOut = false) => conclude(all, { hasLeftOut }).verdict;
  expect([
    verdictOf([]),
    verdictOf([passing, stuck]),
    verdictOf([stuck, doubted]),
    verdictOf([passing], true),
  ]).toEqual(["unchecked", "unchecked", "review", "review"]);
});

test.for<[string, Record<string, string>, Record<string, string | number>, string]>([
  [
    "a change to the source alone",
    { "a.js": "2" },
    {},
    "base quick, change quick, base quick, base full, change full",
  ],
  [
    "a new failure",
    { "a.js": "2", "test/a.js": "2" },
    { change: 1 },
    "base quick, change quick, change quick",
  ],
  [
    "an inherited failure",
    { "a.js": "2" },
    { base: "a b!", change: "a b!" },
    "base quick, base quick, change quick, base quick, base quick, base full, base full, change full",
  ],
  [
    "a fix with a new test",
    { "a.js": "2", "test/b.js": 'it("b", f)' },
    { newTests: 1 },
    "base quick, change quick, base quick, base full, change full, newTests quick",
  ],
  [
    "a change to a test alone",
    { "test/a.js": "2" },
    {},
    "base quick, change quick, base quick, base full, change full, baseTests quick, baseTests full",
  ],
])("makes only the runs that are needed for %s", async ([, edits, results, expected]) => {
  const made: string[] = [];
  const runner = {
    open: async (on: string) => ({
      run: async ({ command }: { command: string }) =>
        recordOf(made.push(`${on} ${command}`) && (results[on] ?? 0)),
      [Symbol.asyncDispose]: async () => {},
    }),
  };
  const checks = [
    { command: "full", tier: "full" as const },
    { command: "quick", paths: ["*.js"] },
    { command: "docs", paths: ["*.md"] },
  ];
  await conduct(runner, await changeOf({ "a.js": "1", "test/a.js": "1" }, edits), {
    checks,
    mayHandBack: true,
  });
  expect(made.join(", ")).toBe(expected);
});

test("a changed test that no check's paths claim calls for every check", async () => {
  const session = { run: async () => recordOf(0), [Symbol.asyncDispose]: async () => {} };
  const checks = [
    { command: "api", paths: ["api/"] },
    { command: "web", paths: ["web/"] },
  ];
  async function resultsWithout(path: string) {
    const change = await changeOf({ [path]: "a" }, { [path]: null });
    const all = await conduct({ open: async () => session }, change, { checks, mayHandBack: false });
    return all.map(({ check }) => check.result);
  }
  expect(await resultsWithout("api/a.test.js")).toEqual(["passed", "notRun"]);
  expect(await resultsWithout("a.test.js")).toEqual(["passed", "passed"]);
  expect(await resultsWithout("README.md")).toEqual(["notRun", "notRun"]);
});
