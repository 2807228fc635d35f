import {
  type CheckRun,
  checkLabel,
  FLAG_WORDS,
  type Flag,
  type Proof,
  type ProvedCheck,
  RESULT_WORDS,
  TEST_LIST_WORDS,
  type TestLists,
  testCount,
} from "@nightjar/protocol";
import { plural } from "../lib/format.ts";

const NAMED_TESTS = 3;
const TROUBLED_RESULTS: ProvedCheck["result"][] = ["failed", "timedOut", "review", "couldNotRun", "flaky"];
const TROUBLED_TESTS: (keyof TestLists)[] = ["failing", "weakened", "missing", "flaky", "inherited"];

export function isTroubled({ result }: ProvedCheck): boolean {
  return TROUBLED_RESULTS.includes(result);
}

/** A failure without the change is no fault of the change, and is often what should happen. */
export function isOfChange({ on }: Partial<Pick<CheckRun, "on">>): boolean {
  return on !== "base" && on !== "newTests";
}

export function flagPlace({ path, line }: Flag): string {
  return line === undefined ? path : `${path}:${line}`;
}

/** One line on something that stands between a change and trust. */
export interface Cause {
  kind: ProvedCheck["result"] | "flag";
  title: string;
  subject: string;
  detail: string;
}

function causeIn(check: ProvedCheck): Cause {
  const cause = { kind: check.result, title: RESULT_WORDS[check.result], subject: checkLabel(check) };
  const list = TROUBLED_TESTS.find((each) => check.tests[each].count > 0);
  if (!list) return { ...cause, detail: check.detail };
  const names = check.tests[list].names.slice(0, NAMED_TESTS);
  const more = check.tests[list].count - names.length;
  const listed = [...names, ...(more > 0 ? [`and ${more} more`] : [])].join("; ");
  return { ...cause, detail: list === "flaky" ? listed : `${TEST_LIST_WORDS[list]}: ${listed}` };
}

/** Worst first. */
export function causesOf({ checks, flags }: Pick<Proof, "checks" | "flags">): Cause[] {
  return [
    ...[...TROUBLED_RESULTS, "inherited"].flatMap((result) =>
      checks.filter((check) => check.result === result).map(causeIn),
    ),
    ...flags.map(
      (flag): Cause => ({
        kind: "flag",
        title: FLAG_WORDS[flag.kind],
        subject: flagPlace(flag),
        detail: flag.text ?? "",
      }),
    ),
  ];
}

/** How far the evidence goes, in a few words each. */
export function reachOf(proof: Pick<Proof, "checks" | "reproduces" | "hiddenFiles">): string[] {
  const { checks, reproduces, hiddenFiles } = proof;
  const notRun = checks.filter(({ result }) => result === "notRun").length;
  const byExitCode = checks.filter(({ exitCodeOnly }) => exitCodeOnly).length;
  const fixed = testCount(proof, "fixed");
  return [
    fixed > 0 && `${plural(fixed, "test")} fixed`,
    reproduces === true && "New tests fail without the change",
    reproduces === false && "New tests pass without the change too",

    notRun > 0 && `${plural(notRun, "check")} not run`,
    byExitCode > 0 &&
      (byExitCode === checks.length - notRun
        ? "Exit code only"
        : `${plural(byExitCode, "check")} by exit code only`),
    hiddenFiles.count > 0 && `${plural(hiddenFiles.count, "file")} hidden from the checks`,
  ].filter((words) => words !== false);
}
