import type { EventData } from "@nightjar/protocol";
import type { Exam } from "./exam.ts";
import type { Tree } from "./scratch.ts";
import { type Rig, runUnattended, withRepo } from "./service.ts";

const COMMAND_NOT_FOUND = 127;
const QUOTED_OUTPUT_CHARS = 300;

export interface Mark {
  /** `notRun` may be the fault of the work, or of the machine. */
  result: "passed" | "failed" | "notRun";
  detail: string;
  checks: EventData<"check.finished">[];
}

function endOf(output: string): string {
  return output.trim().slice(-QUOTED_OUTPUT_CHARS).replace(/\s+/g, " ");
}

/** The hidden checks run as the rehearsal of a repo that no agent works on, and so in a sandbox of their own. */
export async function mark(rig: Rig, { task, withHiddenFiles }: Exam, work: Tree): Promise<Mark> {
  const commit = await rig.scratch.commit(withHiddenFiles(work));
  const { reason, events } = await withRepo(
    rig,
    commit,
    { ...task.repo, checks: task.hiddenChecks },
    async ({ id }) => runUnattended(rig, (await rig.client.rehearse(id)).id),
  );
  // A rehearsal that was interrupted starts over.
  const latest = events.slice(events.findLastIndex(({ type }) => type === "sandbox.started"));
  const checks = latest.flatMap(({ type, data }) => (type === "check.finished" ? data : []));
  const report = events.findLast((event) => event.type === "rehearsal.finished");
  if (!report) return { result: "notRun", detail: reason?.message ?? "The checks did not finish.", checks };

  const problems = report.data.problems.join(" ");
  const failed = checks.find(({ exitCode, tests }) => exitCode !== 0 || tests?.failed);
  if (!failed) return { result: problems ? "notRun" : "passed", detail: problems, checks };
  const lacksService = latest.some(({ type, data }) => type === "service.started" && !data.ready);
  if (failed.exitCode === COMMAND_NOT_FOUND || lacksService)
    return { result: "notRun", detail: `${problems} ${endOf(failed.output)}`, checks };
  return { result: "failed", detail: problems, checks };
}

/** Why a task cannot tell good work from none. Null when its checks fail untouched, and pass once it is solved. */
export async function flawOf(rig: Rig, exam: Exam): Promise<string | null> {
  const solved = await mark(rig, exam, exam.solved);
  if (solved.result === "notRun") return `Its checks cannot run. ${solved.detail}`;
  if (solved.result === "failed") {
    const output = solved.checks.find(({ exitCode }) => exitCode !== 0)?.output ?? "";
    return `Its checks fail on the reference solution. ${solved.detail} ${endOf(output)}`;
  }
  const untouched = await mark(rig, exam, exam.start);
  if (untouched.result === "notRun")
    return `Its checks cannot run on the untouched files. ${untouched.detail}`;
  return untouched.result === "passed" ? "Its checks pass with nothing changed." : null;
}
