import { checkLabel, type Findings, type ProvedCheck, type Verdict } from "@nightjar/protocol";
import type { Judged } from "./judge.ts";

const TITLE_CHARS = 40;
const WORST_FIRST: Verdict[] = ["failing", "review", "unchecked", "noNewFailures", "verified"];
const LEFT_OUT = "Some of the agent's files were left out of the commit.";

/** A long command is known by its place in the list. */
function titleOf(check: ProvedCheck, checks: ProvedCheck[]): string {
  const label = checkLabel(check).trim();
  if (check.name || (label.length <= TITLE_CHARS && !label.includes("\n"))) return `“${label}”`;
  return checks.length === 1 ? "The check" : `Check ${checks.indexOf(check) + 1} of ${checks.length}`;
}

function onPassing(checks: ProvedCheck[]): string {
  const ran = checks.filter(({ result }) => result !== "notRun");
  const inherited = ran.reduce((sum, { tests }) => sum + tests.inherited.count, 0);
  const fixesAny = ran.some(({ tests }) => tests.fixed.count > 0);
  const wasRestored = ran.some(({ runs }) => runs.some(({ on }) => on === "baseTests"));
  const skipped = checks.length - ran.length;
  return [
    inherited > 0
      ? `Nothing fails that passed before, but ${inherited === 1 ? "1 test still fails" : `${inherited} tests still fail`}, as on the base${fixesAny ? "" : ", and none was fixed"}.`
      : `${["The check passes", "Both checks pass"][ran.length - 1] ?? `All ${ran.length} checks pass`} in a fresh sandbox.`,
    wasRestored && "That holds with the base's tests and check configuration put back.",
    ran.some(({ result, tests }) => result === "flaky" || tests.flaky.count > 0) && "It took a retry.",
    skipped > 0 && `${skipped} more did not apply to these files.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function headlineOf(verdict: Verdict, judged: Judged[]): string {
  const checks = judged.map(({ check }) => check);
  if (verdict === "verified" || verdict === "noNewFailures") return onPassing(checks);
  const [first, ...others] = judged.filter((each) => each.verdict === verdict).map(({ check }) => check);
  if (!first && verdict === "review") return LEFT_OUT;
  if (!first)
    return checks.length > 0 ? "No check covers the files that changed." : "The repo has no checks.";
  const exitCodeOnly = verdict === "failing" && first.exitCodeOnly ? " (exit code only)" : "";
  const more = others.length > 0 ? ` ${others.length + 1} checks are affected.` : "";
  return `${titleOf(first, checks)}${exitCodeOnly}: ${first.detail}${more}`;
}

/** The worst that any check came to. */
export function conclude(
  judged: Judged[],
  { hasLeftOut }: { hasLeftOut: boolean },
): Pick<Findings, "verdict" | "headline" | "checks" | "reproduces"> {
  const verdicts = [...judged.map(({ verdict }) => verdict), hasLeftOut ? "review" : null];
  const verdict = WORST_FIRST.find((each) => verdicts.includes(each)) ?? "unchecked";
  const tried = judged.flatMap(({ reproduces }) => reproduces ?? []);
  return {
    verdict,
    headline: headlineOf(verdict, judged),
    checks: judged.map(({ check }) => check),
    reproduces: tried.length > 0 ? tried.includes(true) : null,
  };
}
