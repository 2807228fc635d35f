import { countTests, readTestCases, type TestCase } from "@nightjar/environment";
import { type Check, DEFAULT_CHECK_MINUTES, type EventData, type Variables } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import type { RunContext } from "../context.ts";
import { secretVariables } from "../secret-variables.ts";
import { runLive } from "./logged-command.ts";
import { REPORTS_DIR } from "./variables.ts";

const REPORTS_MB = 32;
const LIMITS = { maxOutputBytes: REPORTS_MB * 1024 * 1024, timeoutMs: 120_000 };
const EMPTY = 'rm -rf "$0" && mkdir "$0"';
/** XML cannot hold a NUL, so that parts the files. */
const PRINT = `find "$0" -type f -name '*.xml' -exec cat {} \\; -printf '\\0'`;
const FOLDER_VARIABLE = "NIGHTJAR_CHECK_FOLDER";
/** A shell falls back to the workspace when its folder is gone, where the check might pass. 127 is "cannot run". */
const ENTER_FOLDER = `cd -- "./$${FOLDER_VARIABLE}" || exit 127\n`;

export interface CheckResult {
  /** For `check.finished`, which the caller logs. */
  finished: EventData<"check.finished">;
  /** Ends a sentence about the check. Null when it ended with 0. */
  failure: string | null;
  cases: TestCase[];
  /** Why its reports could not be read. */
  reportProblem?: string;
}

async function readReports(sandbox: Sandbox): Promise<Pick<CheckResult, "cases" | "reportProblem">> {
  const { stdout, ending } = await sandbox.exec({
    ...LIMITS,
    argv: ["bash", "--norc", "-c", PRINT, REPORTS_DIR],
  });
  try {
    if (ending !== "exited") throw new Error(`They are larger than ${REPORTS_MB} MiB.`);
    const reports = stdout.toString("latin1").split("\0").filter(Boolean);
    return { cases: readTestCases(reports.map((report) => Buffer.from(report, "latin1"))) };
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    return { cases: [], reportProblem: `A check's reports cannot be read. ${cause}` };
  }
}

/** Logs the start of one of the repo's checks, runs it, and reads the tests that its reports name. */
export async function runCheck(
  run: RunContext,
  { sandbox, variables }: { sandbox: Sandbox; variables: Variables },
  { command, folder, timeoutMinutes = DEFAULT_CHECK_MINUTES }: Check,
  inProof: Pick<EventData<"check.started">, "on" | "attempt"> = {},
): Promise<CheckResult> {
  const { journal, secrets } = run;
  await sandbox.exec({ ...LIMITS, argv: ["bash", "--norc", "-c", EMPTY, REPORTS_DIR] });
  await journal.append([{ type: "check.started", data: { command, ...inProof } }]);
  const { logged, failure } = await runLive(run, sandbox, {
    channel: "check",
    command: folder ? ENTER_FOLDER + command : command,
    env: { ...variables, ...secretVariables(secrets, "agent"), ...(folder && { [FOLDER_VARIABLE]: folder }) },
    timeoutMinutes,
  });
  const reports = await readReports(sandbox);
  const tests = countTests(reports.cases) ?? undefined;
  return { ...reports, failure, finished: { ...logged, command, ...inProof, tests } };
}
