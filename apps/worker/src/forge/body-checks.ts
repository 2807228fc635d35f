import { clipMiddle } from "@nightjar/agent";
import { defuse, paragraphs } from "@nightjar/forges/text";
import {
  type CheckRun,
  checkLabel,
  counted,
  type ProvedCheck,
  RESULT_WORDS,
  SUBJECT_WORDS,
  TEST_LIST_WORDS,
  type TestLists,
} from "@nightjar/protocol";
import { bullets, code, codeInCell, folded, line } from "./markdown.ts";

/** How much of what can be long is shown. */
export interface Detail {
  outputChars: number;
  listItems: number;
  summaryChars: number;
}

const RESULT_SIGNS: Record<ProvedCheck["result"], string> = {
  passed: "✅",
  flaky: "⚠️",
  inherited: "☑️",
  review: "⚠️",
  failed: "❌",
  timedOut: "❌",
  couldNotRun: "⚪",
  notRun: "⚪",
};
/** These are shown unfolded. */
const WORRYING: (keyof TestLists)[] = ["failing", "weakened", "missing", "inherited"];

function nameOf({ name, command, folder }: ProvedCheck, asCode = code): string {
  return `${asCode(checkLabel({ name, command }))}${folder ? ` in ${asCode(folder)}` : ""}`;
}

function testsOf({ runs, exitCodeOnly }: ProvedCheck): string {
  const tests = runs.findLast(({ on }) => on === "change")?.tests;
  if (!tests) return exitCodeOnly ? "exit code only" : "";
  return (["passed", "failed", "skipped"] as const)
    .filter((outcome) => outcome === "passed" || tests[outcome] > 0)
    .map((outcome) => `${tests[outcome]} ${outcome}`)
    .join(", ");
}

export function checksTable(checks: ProvedCheck[]): string | null {
  if (checks.length === 0) return null;
  const rows = checks.map((check) => [
    nameOf(check, codeInCell),
    `${RESULT_SIGNS[check.result]} ${RESULT_WORDS[check.result]}`,
    testsOf(check),
    line(check.detail),
  ]);
  return [["Check", "Result", "Tests", "Why"], ["---", "---", "---", "---"], ...rows]
    .map((cells) => `| ${cells.join(" | ")} |`)
    .join("\n");
}

/** Each list over all checks, the worrying ones first. */
export function testLists(checks: ProvedCheck[], { listItems }: Detail): string[] {
  return (Object.keys(TEST_LIST_WORDS) as (keyof TestLists)[]).flatMap((kind) => {
    const count = checks.reduce((sum, { tests }) => sum + tests[kind].count, 0);
    if (count === 0) return [];
    const names = checks.flatMap(({ tests }) => tests[kind].names).map(code);
    const [title, list] = [`${TEST_LIST_WORDS[kind]} (${count})`, bullets(names, listItems, count)];
    return WORRYING.includes(kind) ? paragraphs(`**${title}**`, list) : folded(title, list);
  });
}

function endOf({ outcome, exitCode }: CheckRun): string {
  if (outcome === "timedOut") return "timed out";
  if (exitCode === null) return outcome === "couldNotRun" ? "could not run" : "no exit code";
  return `exit code ${exitCode}${outcome === "couldNotRun" ? ", could not run" : ""}`;
}

function describeRun(run: CheckRun, { outputChars, listItems }: Detail): string {
  const { on, attempt, cached, durationMs, output, note, blockedHosts } = run;
  const facts = [
    endOf(run),
    `${(durationMs / 1000).toFixed(1)} s`,
    ...(attempt > 1 ? [`attempt ${attempt}`] : []),
    ...(cached ? ["from an earlier run"] : []),
  ];
  return paragraphs(
    `**${SUBJECT_WORDS[on].replace(/^o/, "O")}:** ${facts.join(", ")}`,
    note && line(note),
    blockedHosts.length > 0 && paragraphs("Blocked:", bullets(blockedHosts.map(code), listItems)),
    outputChars > 0 && output.trim() !== "" && defuse.codeBlock(clipMiddle(output.trimEnd(), outputChars)),
  );
}

export function commandsAndOutput(checks: ProvedCheck[], detail: Detail): string | null {
  const ran = checks.filter(({ runs }) => runs.length > 0);
  if (ran.length === 0) return null;
  const sections = ran.map(({ command, folder, runs }) =>
    paragraphs(
      `#### ${code(command)}${folder ? ` in ${code(folder)}` : ""}`,
      ...runs.map((run) => describeRun(run, detail)),
    ),
  );
  const runs = counted(ran.flatMap(({ runs }) => runs).length, "run");
  return folded(`Commands, exit codes and output (${runs})`, paragraphs(...sections));
}

export function checksNotRun(checks: ProvedCheck[]): string[] {
  return checks
    .filter(({ result }) => result === "notRun" || result === "couldNotRun" || result === "timedOut")
    .map((check) => `${RESULT_WORDS[check.result]}: ${nameOf(check)}`);
}
