import { isDeepStrictEqual } from "node:util";
import type { EventData, EventType, TaskEvent } from "@nightjar/protocol";
import type { Evidence, TaskEvidence } from "./evidence.ts";
import { FAULT_KINDS } from "./schedule.ts";

/** Gives what is wrong, a line each. */
type Check = (evidence: Evidence) => string[];
type Finding = string | false;

export function dataOf<Type extends EventType>(log: TaskEvent[], type: Type): EventData<Type>[] {
  return log.filter((event) => event.type === type).map(({ data }) => data as EventData<Type>);
}

function found(findings: Finding[]): string[] {
  return findings.filter((finding) => finding !== false);
}

function ofEachTask(check: (task: TaskEvidence) => Finding[]): Check {
  return ({ tasks }) =>
    tasks.flatMap((task) => found(check(task)).map((text) => `task ${task.plan.number}: ${text}`));
}

function repeatsIn(ids: string[]): string[] {
  return ids.filter((id, index) => ids.indexOf(id) !== index);
}

function wrongFiles({ plan, commits }: TaskEvidence): Finding[] {
  return plan.turns.flatMap(({ files: expected }, index) => {
    // The branch's tip is held to the last turn, whatever came before it.
    const files = (index === plan.turns.length - 1 ? commits.at(-1) : commits[index])?.files;
    if (!files) return `turn ${index + 1} is not on the branch`;
    return Object.keys({ ...expected, ...files }).map(
      (path) =>
        files[path] !== expected[path] &&
        `after turn ${index + 1}, ${path} is ${JSON.stringify(files[path])}, not ${JSON.stringify(expected[path])}`,
    );
  });
}

function wrongDeliveries({ plan, log, commits, pushes }: TaskEvidence): Finding[] {
  const logged = dataOf(log, "delivery.finished").map(({ commit }) => commit);
  const onBranch = commits.map(({ id }) => id);
  const turns = plan.turns.length;
  return [
    (commits.length !== turns || pushes !== turns) &&
      `${commits.length} commits in ${pushes} pushes for ${turns} turns`,
    !isDeepStrictEqual(logged, onBranch) && `the log has commits ${logged}, and the branch ${onBranch}`,
  ];
}

function wrongCalls({ log }: TaskEvidence): Finding[] {
  const started = dataOf(log, "tool.started").map(({ callId }) => callId);
  const results = dataOf(log, "tool.finished");
  const finished = results.map(({ callId }) => callId);
  return [
    ...repeatsIn(started).map((id) => `${id} started twice`),
    ...repeatsIn(finished).map((id) => `${id} has two results`),
    ...started.map((id) => !finished.includes(id) && `${id} has no result`),
    ...results.map(
      ({ callId, outcome, text }) =>
        !["ok", "interrupted"].includes(outcome) && `${callId} gave ${outcome}: ${text}`,
    ),
  ];
}

export const CHECKS = {
  "every task finished": (evidence) => [
    ...found(
      [evidence.listed, evidence.tasks.length].map(
        (count) => count !== evidence.planned && `${count} tasks for ${evidence.planned} requests`,
      ),
    ),
    ...ofEachTask(({ task }) => [task.status !== "finished" && `${task.status}: ${task.reason?.message}`])(
      evidence,
    ),
  ],
  "each branch has exactly the expected tree": ofEachTask(wrongFiles),
  "each delivery is one commit and one push": ofEachTask(wrongDeliveries),
  "each log is without gaps": ofEachTask(({ log, task }) => [
    (log.length !== task.lastSeq || log.some(({ seq }, index) => seq !== index + 1)) &&
      `its events are not numbered 1 to ${task.lastSeq}`,
  ]),
  "each call started once, and none failed": ofEachTask(wrongCalls),
  "each side effect happened once": ofEachTask(({ effects }) =>
    Object.entries(effects).map(([path, count]) => count !== 1 && `${path} was requested ${count} times`),
  ),
  "the client saw each event once": ofEachTask(({ seen, log }) => [
    !isDeepStrictEqual(seen, log) && `of ${log.length} events it saw ${seen.map(({ seq }) => seq)}`,
  ]),
  "nothing is left running": ({ leftovers }) => leftovers,
  "nothing crashed or was refused": ({ mishaps, refusals }) => [...mishaps, ...refusals],
  "every kind of fault hit work in flight": ({ landed }) =>
    FAULT_KINDS.filter((kind) => !landed.some((fault) => fault.kind === kind && fault.tasksHit > 0)).map(
      (kind) => `no ${kind}`,
    ),
} satisfies Record<string, Check>;

export type CheckName = keyof typeof CHECKS;

/** The checks that fail, with what they found. */
export function failedChecks(evidence: Evidence): Partial<Record<CheckName, string[]>> {
  const results = Object.entries(CHECKS).map(([name, check]) => [name, check(evidence)] as const);
  return Object.fromEntries(results.filter(([, findings]) => findings.length > 0));
}
