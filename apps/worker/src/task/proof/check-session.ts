import { clipMiddle, hostKey } from "@nightjar/agent";
import type { RunRecord, Session } from "@nightjar/proof";
import { type Check, type CheckRun, type Subject, WORKSPACE_DIR } from "@nightjar/protocol";
import { type Sandbox, SandboxLostError } from "@nightjar/sandbox";
import { maskFields } from "@nightjar/store";
import { GitError } from "@nightjar/workspace";
import type { RunContext } from "../context.ts";
import { type CheckResult, runCheck } from "../environment/checks.ts";
import { requireWanted } from "./called-off.ts";
import { CleanRoom, type Contents, type OpenRoom, type RoomParts, type Unusable } from "./clean-room.ts";
import { RunRecords } from "./run-records.ts";

const OUTPUT_CHARS = 6000;
/** How a shell says that a program is not executable, or not there. */
const CANNOT_RUN = new Set<number | null>([126, 127]);
const TRACKED_CHANGES = `git -C ${WORKSPACE_DIR} diff --no-ext-diff --binary HEAD | git hash-object --stdin`;
const LOST: Unusable = {
  problem: "Its sandbox ended under it twice, as when memory runs out.",
  output: "",
  isExcused: false,
};

export interface SessionPlan extends Contents {
  on: Subject;
  tree: string;
}

async function trackedChanges(sandbox: Sandbox): Promise<string> {
  const argv = ["bash", "--norc", "-c", TRACKED_CHANGES];
  return (await sandbox.exec({ argv, maxOutputBytes: 1024, timeoutMs: 120_000 })).stdout.toString();
}

function outcomeOf({ finished, failure }: CheckResult): CheckRun["outcome"] {
  if (finished.timedOut) return "timedOut";
  if (CANNOT_RUN.has(finished.exitCode) && !finished.tests) return "couldNotRun";
  return failure || finished.tests?.failed ? "failed" : "passed";
}

function noteOn(result: CheckResult, changedFiles: boolean): string | undefined {
  const { finished, failure, reportProblem } = result;
  const outcome = outcomeOf(result);
  const notes = [
    outcome === "couldNotRun" &&
      `It ended with exit code ${finished.exitCode}: a program or its folder is missing.`,
    failure && finished.exitCode === null && `It ${failure}.`,
    outcome === "failed" && !failure && "Its report has failures, though it ended with exit code 0.",
    changedFiles && "It changed tracked files, so it was not retried.",
    reportProblem,
  ];
  return notes.filter(Boolean).join(" ") || undefined;
}

/** Runs checks on one commit, in a sandbox that starts only for the first run that is not on record. */
export class CheckSession implements Session {
  readonly #run: RunContext;
  readonly #parts: RoomParts;
  readonly #plan: SessionPlan;
  readonly #records: RunRecords;
  readonly #asked: Check[] = [];
  #room: CleanRoom | null = null;
  #opened: OpenRoom | Unusable | null = null;
  /** How many of the checks that were asked for have run in this room. */
  #ranHere = 0;

  constructor(run: RunContext, parts: RoomParts, plan: SessionPlan) {
    this.#run = run;
    this.#parts = parts;
    this.#plan = plan;
    this.#records = new RunRecords(run);
  }

  async run(check: Check, attempt: 1 | 2): Promise<RunRecord> {
    if (attempt === 1) this.#asked.push(check);
    const { on, tree, filesForSetup } = this.#plan;
    const key = this.#records.keyFor([tree, filesForSetup !== null, this.#asked, attempt]);
    const known = await this.#records.find(key, on);
    if (known) return known;
    for (let losses = 0; losses < 2; losses++) {
      try {
        return await this.#runNow(check, attempt, key);
      } catch (error) {
        if (!(error instanceof SandboxLostError) || this.#run.signal.aborted) throw error;
        await this[Symbol.asyncDispose]();
      }
    }
    return this.#notRun(LOST, attempt);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#room?.[Symbol.asyncDispose]();
    this.#room = null;
    this.#opened = null;
    this.#ranHere = 0;
  }

  async #runNow(check: Check, attempt: number, key: string): Promise<RunRecord> {
    const { journal } = this.#run;
    const { network } = this.#parts;
    requireWanted(this.#run);
    this.#opened ??= await this.#open();
    const room = this.#opened;
    if ("problem" in room) return this.#notRun(room, attempt);
    // It may need what those before it build, though their results are on record.
    for (const earlier of this.#asked.slice(this.#ranHere, -1))
      await journal.append([
        { type: "check.finished", data: (await this.#execute(room, earlier, 1)).finished },
      ]);
    this.#ranHere = this.#asked.length;

    const before = await trackedChanges(room.sandbox);
    network.takeRefusals();
    network.takeBlockedHosts();
    const result = await this.#execute(room, check, attempt);
    await network.flush();
    const blockedHosts = [...network.takeRefusals().map(hostKey), ...network.takeBlockedHosts()];
    const { finished, cases } = result;
    const outcome = outcomeOf(result);
    const changedFiles = outcome === "failed" && (await trackedChanges(room.sandbox)) !== before;
    const { exitCode, durationMs, tests } = finished;
    const run = {
      ...{ on: this.#plan.on, attempt, outcome, exitCode, durationMs, tests, blockedHosts, cached: false },
      output: clipMiddle(journal.mask(finished.output), OUTPUT_CHARS),
      note: noteOn(result, changedFiles),
    };
    const record = {
      run: maskFields(run, journal.masker),
      cases: tests ? cases.map((each) => ({ ...each, name: journal.mask(each.name) })) : null,
      ...{ changedFiles, isExcused: false },
    };
    await this.#records.save(key, record, finished);
    return record;
  }

  async #execute(room: OpenRoom, check: Check, attempt: number): Promise<CheckResult> {
    const { journal, signal } = this.#run;
    const result = await runCheck(this.#run, room, check, { on: this.#plan.on, attempt });
    if (signal.aborted) await journal.append([{ type: "check.finished", data: result.finished }]);
    signal.throwIfAborted();
    return result;
  }

  #open(): Promise<OpenRoom | Unusable> {
    this.#room = new CleanRoom(this.#run, this.#parts);
    return this.#room.open(this.#plan).catch((error: unknown): Unusable => {
      if (!(error instanceof GitError && error.code === "checkpoint") || this.#run.signal.aborted)
        throw error;
      return {
        problem: `Its files could not be put in place. ${error.message}`,
        output: "",
        isExcused: true,
      };
    });
  }

  #notRun({ problem, output, isExcused }: Unusable, attempt: number): RunRecord {
    const run: CheckRun = {
      ...{ on: this.#plan.on, attempt, outcome: "couldNotRun", exitCode: null, durationMs: 0 },
      ...{ blockedHosts: [], cached: false, note: problem },
      output: clipMiddle(this.#run.journal.mask(output), OUTPUT_CHARS),
    };
    return { run, cases: null, changedFiles: false, isExcused };
  }
}
