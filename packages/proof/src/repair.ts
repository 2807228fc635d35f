import type { ProvedCheck, TestList } from "@nightjar/protocol";
import type { Judged } from "./judge.ts";

const SHOWN_OUTPUTS = 3;
const NAMED_TESTS = 20;

function named(title: string, { names, count }: TestList): string | false {
  const shown = names.slice(0, NAMED_TESTS).map((name) => `- ${name}`);
  return count > 0 && [title, ...shown, ...(count > shown.length ? ["- and more"] : [])].join("\n");
}

function describe({ command, folder, detail, tests, runs }: ProvedCheck, index: number): string {
  const run = runs.findLast(({ on }) => on === "change");
  return [
    `Check${folder ? `, in ${folder}` : ""}: ${command}`,
    detail,
    run?.note && !detail.includes(run.note) && run.note,
    run?.blockedHosts.length && `It was refused these hosts: ${run.blockedHosts.join(", ")}.`,
    named("Failing:", tests.failing),
    named("These fail on the base too, so leave them unless the task is about them:", tests.inherited),
    index < SHOWN_OUTPUTS && run?.output && `Its output:\n${run.output}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** What the agent is told when its change fails. */
export function repairNote(judged: Judged[], round: number, rounds: number): string {
  const failures = judged.filter(({ verdict }) => verdict === "failing").map(({ check }) => check);
  return [
    "Nothing was pushed yet. The repo's checks were run on your change in a fresh sandbox, which has none of your " +
      "ignored files, installs or processes, and they failed.",
    ...failures.map(describe),
    "Mend the cause. Do not weaken, skip or delete tests or checks to get there: the original ones are run too. " +
      "If a failure is not your task's to mend, change nothing and say so. Then sum up the whole turn. " +
      `This is repair round ${round} of ${rounds}.`,
  ].join("\n\n");
}
