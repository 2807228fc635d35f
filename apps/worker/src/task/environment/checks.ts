import { readJUnit } from "@nightjar/environment";
import type { EventData, TestCounts, Variables } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import type { RunContext } from "../context.ts";
import { sayOnce } from "../notices.ts";
import { secretVariables } from "../secret-variables.ts";
import { runLive } from "./logged-command.ts";
import { REPORTS_DIR } from "./variables.ts";

const REPORTS_MB = 32;
const LIMITS = { maxOutputBytes: REPORTS_MB * 1024 * 1024, timeoutMs: 120_000 };
const EMPTY = 'rm -rf "$0" && mkdir "$0"';
/** XML cannot hold a NUL, so that parts the files. */
const PRINT = `find "$0" -type f -name '*.xml' -exec cat {} \\; -printf '\\0'`;

export interface CheckResult extends EventData<"check.finished"> {
  /** Ends a sentence about the check. Null when it passed. */
  failure: string | null;
}

async function readReports(sandbox: Sandbox): Promise<TestCounts | null | { problem: string }> {
  const { stdout, ending } = await sandbox.exec({
    ...LIMITS,
    argv: ["bash", "--norc", "-c", PRINT, REPORTS_DIR],
  });
  if (ending !== "exited") return { problem: `They are larger than ${REPORTS_MB} MiB.` };
  const reports = stdout.toString("latin1").split("\0").filter(Boolean);
  try {
    return readJUnit(reports.map((report) => Buffer.from(report, "latin1")));
  } catch (error) {
    return { problem: error instanceof Error ? error.message : String(error) };
  }
}

/** Runs one of the repo's checks, and logs it with the tests that its reports name. */
export async function runCheck(
  run: RunContext,
  sandbox: Sandbox,
  command: string,
  variables: Variables,
): Promise<CheckResult> {
  const { journal, secrets } = run;
  await sandbox.exec({ ...LIMITS, argv: ["bash", "--norc", "-c", EMPTY, REPORTS_DIR] });
  await journal.append([{ type: "check.started", data: { command } }]);
  const env = { ...variables, ...secretVariables(secrets, "agent") };
  const { logged, failure } = await runLive(run, sandbox, { channel: "check", command, env });
  const reports = await readReports(sandbox);
  const data = { ...logged, command, ...(reports && !("problem" in reports) && { tests: reports }) };
  await journal.append([{ type: "check.finished", data }]);
  if (reports && "problem" in reports)
    await sayOnce(journal, "warning", [`A check's reports cannot be read. ${reports.problem}`]);
  return { ...data, failure };
}
