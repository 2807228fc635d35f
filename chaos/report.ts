import { CHECKS, type CheckName, dataOf, failedChecks } from "./checks.ts";
import type { Evidence } from "./evidence.ts";
import { FAULT_KINDS } from "./schedule.ts";

const SHOWN_FINDINGS = 10;
const FINDING_CHARS = 400;

/** What the faults did, by the tasks' own logs. */
export function consequences({ tasks }: Evidence): Record<string, number> {
  const log = tasks.flatMap((task) => task.log);
  return {
    takeovers: dataOf(log, "status.changed").filter(({ reason }) => reason?.code === "workerLost").length,
    "interrupted calls": dataOf(log, "tool.finished").filter(({ outcome }) => outcome === "interrupted")
      .length,
    "losses told to the model": dataOf(log, "context.added").filter(({ kind }) => kind === "loss").length,
    "failed model calls": dataOf(log, "model.failed").length,
    "deliveries begun again":
      dataOf(log, "delivery.started").length - dataOf(log, "delivery.finished").length,
  };
}

export function report(evidence: Evidence): string {
  const { tasks, landed } = evidence;
  const log = tasks.flatMap((task) => task.log);
  const failed = failedChecks(evidence);
  const totals = {
    tasks: tasks.length,
    events: log.length,
    "tool calls": dataOf(log, "tool.started").length,
    "side effects": tasks.flatMap(({ plan }) => plan.effects).length,
    commits: tasks.flatMap(({ commits }) => commits).length,
    ...consequences(evidence),
  };
  return [
    `${"fault".padEnd(26)}landed  tasks hit`,
    ...FAULT_KINDS.map((kind) => {
      const hits = landed.filter((fault) => fault.kind === kind).map(({ tasksHit }) => tasksHit);
      const tasksHit = hits.reduce((sum, count) => sum + count, 0);
      return `${kind.padEnd(26)}${String(hits.length).padStart(6)}${String(tasksHit).padStart(11)}`;
    }),
    "",
    ...Object.entries(totals).map(([name, count]) => `${name.padEnd(26)}${String(count).padStart(6)}`),
    "",
    ...(Object.keys(CHECKS) as CheckName[]).flatMap((name) => {
      const findings = failed[name];
      if (!findings) return `ok    ${name}`;
      return [
        `FAIL  ${name} (${findings.length})`,
        ...findings.slice(0, SHOWN_FINDINGS).map((line) => `        ${line.slice(0, FINDING_CHARS)}`),
      ];
    }),
  ].join("\n");
}
