import type { TestCase } from "@nightjar/environment";
import type { CheckRun } from "@nightjar/protocol";

/** One run of a check, with all that judging it takes. */
export interface RunRecord {
  run: CheckRun;
  /** Null without a report. */
  cases: TestCase[] | null;
  /** It changed tracked files, as a formatter does, so that a second run would not be of the same commit. */
  changedFiles: boolean;
  /** It could not run for a cause outside the files, such as a refused host. */
  isExcused: boolean;
}

/** By name. Several tests can share one, so they are counted. */
type Tally = Map<string, number>;

/** What a check's one or two runs on the same files come to. */
export interface Outcome {
  last: RunRecord;
  passes: boolean;
  isFlaky: boolean;
  /** Failed every time. */
  failed: Tally;
  flaky: string[];
  ran: Tally;
  /** It failed, and the report's failures say why. */
  isExplained: boolean;
}

function tally({ cases }: RunRecord, counts: (test: TestCase) => boolean): Tally {
  const tallied: Tally = new Map();
  for (const { name } of cases?.filter(counts) ?? []) tallied.set(name, (tallied.get(name) ?? 0) + 1);
  return tallied;
}

/** The names of which `more` has more. */
export function beyond(more: Tally, fewer: Tally | undefined): string[] {
  return [...more].flatMap(([name, count]) => (count > (fewer?.get(name) ?? 0) ? name : []));
}

export function outcomeOf([first, retry = first]: [RunRecord, RunRecord?]): Outcome {
  const [failedFirst, failedAgain] = [first, retry].map((each) =>
    tally(each, ({ status }) => status === "failed"),
  ) as [Tally, Tally];
  const passedIn = (record: RunRecord): Tally => tally(record, ({ status }) => status === "passed");
  const [passedFirst, passedAgain] = [passedIn(first), passedIn(retry)];
  // A test counts as flaky only if it was seen to pass: a runner that stops at a failure leaves others unrun.
  const flaky = [
    ...beyond(failedFirst, failedAgain).filter((name) => passedAgain.has(name)),
    ...beyond(failedAgain, failedFirst).filter((name) => passedFirst.has(name)),
  ];
  const failed = new Map([...failedFirst, ...failedAgain]);
  for (const name of flaky) {
    const always = Math.min(failedFirst.get(name) ?? 0, failedAgain.get(name) ?? 0);
    if (always > 0) failed.set(name, always);
    else failed.delete(name);
  }
  const isReported = retry.run.outcome === "failed" && failedAgain.size > 0;
  const passes = failed.size === 0 && (retry.run.outcome === "passed" || isReported);
  return {
    ...{ last: retry, passes, failed, flaky },
    isFlaky: flaky.length > 0 || (passes && retry !== first),
    ran: tally(retry, ({ status }) => status !== "skipped"),
    // Files that all fail to load say no more than an exit code does.
    isExplained:
      !passes &&
      isReported &&
      (retry.cases ?? []).some(({ isFile, status }) => !isFile || status === "passed"),
  };
}

/** Whether `outcome` fails in no way that `known` does not. */
export function isNoWorse(outcome: Outcome, known: Outcome | undefined): boolean {
  return outcome.passes || (outcome.isExplained && beyond(outcome.failed, known?.failed).length === 0);
}

/** A file that does not load is reported as one test, which gives way to the file's own once it does. */
export function missingFrom(outcome: Outcome, base: Outcome): string[] {
  const realTests = ({ last }: Outcome): number => last.cases?.filter(({ isFile }) => !isFile).length ?? 0;
  const files = tally(base.last, ({ isFile }) => isFile);
  const hasGrown = realTests(outcome) > realTests(base);
  return beyond(base.ran, outcome.ran).filter((name) => !(hasGrown && files.has(name)));
}
