import type { Check, CheckRun, ProvedCheck, Subject, TestList, TestLists, Verdict } from "@nightjar/protocol";
import { beyond, isNoWorse, missingFrom, type Outcome, outcomeOf, type RunRecord } from "./outcome.ts";

const LISTED_TESTS = 50;

export type Runs = Partial<Record<Subject, [RunRecord, RunRecord?]>>;
type Outcomes = Partial<Record<Subject, Outcome>>;

export interface Judged {
  check: ProvedCheck;
  /** What it alone would make the verdict. Null when it was not run. */
  verdict: Verdict | null;
  /** It fails, and the base's run does not. */
  isNewFailure: boolean;
  /** Null when the new tests were not run on the base, or that run shows nothing. */
  reproduces: boolean | null;
}

type Ruling = [result: ProvedCheck["result"], verdict: Verdict, detail: string];
type Names = Record<keyof TestLists, string[]>;

const NO_TESTS: Names = {
  ...{ failing: [], inherited: [], flaky: [], weakened: [] },
  ...{ missing: [], fixed: [], reproducing: [] },
};

/** Such as "1 test fails" and "2 tests fail". */
function tests(names: string[], one: string, many: string): string {
  return names.length === 1 ? `1 test ${one}` : `${names.length} tests ${many}`;
}

function namesOf(change: Outcome, { base, baseTests, newTests }: Outcomes): Names {
  const failing = beyond(change.failed, base?.failed);
  const nowPasses = (name: string): boolean => change.ran.has(name) && !change.failed.has(name);
  const weakened = baseTests ? beyond(baseTests.failed, change.failed) : [];
  const missing = [change, baseTests].flatMap((each) => (each && base ? missingFrom(each, base) : []));
  const isSound = (name: string): boolean => nowPasses(name) && !weakened.includes(name);
  return {
    ...{ failing, weakened },
    inherited: [...change.failed.keys()].filter((name) => !failing.includes(name)),
    flaky: change.flaky,
    // A run that fails may have stopped short, which says nothing of the tests that it did not reach.
    missing: isNoWorse(change, base) ? [...new Set(missing)] : [],
    fixed: [...(base?.failed.keys() ?? [])].filter(isSound),
    reproducing: newTests ? beyond(newTests.failed, base?.failed).filter(nowPasses) : [],
  };
}

function endingOf({ outcome, exitCode, note }: CheckRun): string {
  if (outcome === "timedOut") return "It timed out.";
  return outcome === "couldNotRun" || exitCode === null
    ? (note ?? "")
    : `It failed with exit code ${exitCode}.`;
}

function onBase(base: Outcome | undefined): string {
  if (base?.passes) return "It passes on the base.";
  const outcome = base?.last.run.outcome;
  if (outcome === "failed") return "It fails on the base too.";
  return outcome === "timedOut" ? "On the base it timed out." : "On the base it could not run.";
}

function ruleOnFailure(change: Outcome, base: Outcome | undefined, { failing, inherited }: Names): Ruling {
  const { run, isExcused } = change.last;
  const onTheBase = base?.last.run;
  const detail = `${endingOf(run)} ${onBase(base)}`;
  const baseRan = onTheBase?.outcome === "passed" || onTheBase?.outcome === "failed";
  if (run.outcome === "timedOut") return ["timedOut", baseRan ? "failing" : "unchecked", detail];
  if (run.outcome === "couldNotRun")
    return baseRan && !isExcused ? ["failed", "failing", detail] : ["couldNotRun", "unchecked", detail];
  if (change.isExplained) {
    const known = base?.passes || base?.isExplained ? "" : ` ${onBase(base)} That run names no tests.`;
    const others = inherited.length > 0 ? ` ${inherited.length} more failed before the change too.` : "";
    return ["failed", "failing", `${tests(failing, "newly fails", "newly fail")}.${others}${known}`];
  }
  if (run.blockedHosts.length > 0 && !base?.passes && onTheBase?.blockedHosts.length)
    return [
      "couldNotRun",
      "unchecked",
      `${detail} Both runs were refused a host: ${run.blockedHosts.join(", ")}.`,
    ];
  return ["failed", "failing", detail];
}

function ruleOnDoubts({ baseTests }: Outcomes, change: Outcome, { weakened, missing }: Names): Ruling | null {
  const doubts = [
    baseTests &&
      !isNoWorse(baseTests, change) &&
      "It passes only because tests or check configuration were changed. With the base's put back: " +
        (weakened.length > 0
          ? `${tests(weakened, "fails", "fail")}.`
          : endingOf(baseTests.last.run).replace(/^It/, "it")),
    missing.length > 0 &&
      `${tests(missing, "that ran on the base is", "that ran on the base are")} missing or skipped.`,
  ].filter(Boolean);
  return doubts.length > 0 ? ["review", "review", doubts.join(" ")] : null;
}

function ruleOnPass(change: Outcome, { inherited, flaky }: Names): Ruling {
  const passed = change.last.run.tests?.passed;
  if (!change.passes)
    return ["inherited", "noNewFailures", `${tests(inherited, "fails", "fail")} on the base too.`];
  if (!change.isFlaky)
    return [
      "passed",
      "verified",
      passed === undefined ? "It passed." : `${passed} test${passed === 1 ? "" : "s"} passed.`,
    ];
  const what = flaky.length > 0 ? tests(flaky, "failed", "failed") : "It failed";
  return ["flaky", "verified", `${what} in one of two runs, and passed in the other.`];
}

function reproductionIn({ base, newTests }: Outcomes): boolean | null {
  if (!newTests || !base) return null;
  if (newTests.passes) return false;
  if (newTests.last.run.outcome !== "failed") return null;
  if (base.passes) return true;
  return base.isExplained && newTests.failed.size > 0
    ? beyond(newTests.failed, base.failed).length > 0
    : null;
}

function listed(names: Names): TestLists {
  const entries = Object.entries(names).map(([kind, all]): [string, TestList] => [
    kind,
    { names: all.slice(0, LISTED_TESTS), count: all.length },
  ]);
  return Object.fromEntries(entries) as TestLists;
}

/** `whyNot` is shown when it has no run on the change. */
export function judge({ command, name, folder, tier = "quick" }: Check, runs: Runs, whyNot = ""): Judged {
  const named = { command, name, folder, tier };
  const outcomes: Outcomes = Object.fromEntries(
    Object.entries(runs).map(([on, each]) => [on, outcomeOf(each)]),
  );
  const { change, base } = outcomes;
  if (!change) {
    const check = { ...named, detail: whyNot, exitCodeOnly: false, tests: listed(NO_TESTS), runs: [] };
    return { check: { ...check, result: "notRun" }, verdict: null, isNewFailure: false, reproduces: null };
  }
  const names = namesOf(change, outcomes);
  const [result, verdict, detail] = isNoWorse(change, base)
    ? (ruleOnDoubts(outcomes, change, names) ?? ruleOnPass(change, names))
    : ruleOnFailure(change, base, names);
  const records = [runs.change, runs.base, runs.baseTests, runs.newTests].flat();
  const exitCodeOnly = change.last.cases === null && ["passed", "failed"].includes(change.last.run.outcome);
  return {
    check: {
      ...{ ...named, result, detail, exitCodeOnly },
      tests: listed(names),
      runs: records.flatMap((record) => record?.run ?? []),
    },
    verdict,
    isNewFailure: verdict === "failing" && (base?.passes === true || base?.isExplained === true),
    reproduces: reproductionIn(outcomes),
  };
}
