import type { Proof } from "@nightjar/protocol";
import { proofFinished, provedCheck, testLists } from "@nightjar/testing/proof-fixtures";
import { expect, test } from "vitest";
import { causesOf, reachOf } from "../src/proof/summary.ts";

test("causes come worst first, and name the first few tests", () => {
  const checks = [
    provedCheck(),
    provedCheck({ name: "Browser", result: "flaky", tests: testLists({ flaky: ["login"] }) }),
    provedCheck({ command: "CI=1 make lint", result: "timedOut", detail: "It took too long." }),
    provedCheck({ result: "failed", tests: testLists({ failing: ["a", "b", "c", "d", "e"] }) }),
    provedCheck({ result: "notRun" }),
  ];
  const causes = causesOf({
    checks,
    flags: [{ kind: "skippedTest", path: "a.test.js", line: 3, text: "xit(" }],
  });
  expect(causes.map(({ title, subject, detail }) => [title, subject, detail])).toEqual([
    ["Failed", "npm test", "Fail on the change: a; b; c; and 2 more"],
    ["Timed out", "make lint", "It took too long."],
    ["Flaky", "Browser", "login"],
    ["Skips a test", "a.test.js:3", "xit("],
  ]);
});

test.each<[Partial<Proof>, string[]]>([
  [{}, []],
  [{ checks: [] }, []],
  [{ reproduces: false }, ["New tests pass without the change too"]],
  [
    { checks: [provedCheck({ exitCodeOnly: true }), provedCheck({ result: "notRun" })] },
    ["1 check not run", "Exit code only"],
  ],
  [{ checks: [provedCheck({ exitCodeOnly: true }), provedCheck()] }, ["1 check by exit code only"]],
  [{ hiddenFiles: { paths: [], count: 2 } }, ["2 files hidden from the checks"]],
])("a good verdict still says how far it goes: %#", (fields, words) => {
  expect(reachOf({ ...proofFinished().data, hiddenFiles: { paths: [], count: 0 }, ...fields })).toEqual(
    words,
  );
});
