import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import {
  buildSuite,
  type Exam,
  flawOf,
  MAX_TASKS,
  prepareExam,
  readSuite,
  Scratch,
  type Suite,
  selectTasks,
} from "@nightjar/eval";
import { git } from "../client/git.ts";
import { settingsFor } from "../settings-for.ts";
import { printable, tell } from "../terminal.ts";
import { startRig } from "./rig.ts";

const BUILT_IN_SUITE = fileURLToPath(new URL("../../../../evals/", import.meta.url));

export interface Selection {
  task?: string[];
  tag?: string[];
}

export interface BuildOptions {
  out: string;
  setup?: string;
  check?: string[];
  allowHost?: string[];
  commits: number;
  tasks: number;
}

interface OpenSuite extends Pick<Suite, "limits">, AsyncDisposable {
  scratch: Scratch;
  exams: Exam[];
  hiddenFolders: string[];
}

export async function openSuite(
  folder: string | undefined,
  { task = [], tag = [] }: Selection,
): Promise<OpenSuite> {
  const suite = await readSuite(resolve(folder ?? BUILT_IN_SUITE));
  const tasks = selectTasks(suite, task, tag);
  await using opening = new AsyncDisposableStack();
  const scratch = opening.use(await Scratch.open(suite.history));
  const exams: Exam[] = [];
  for (const each of tasks) exams.push(await prepareExam(each, scratch));
  const hiddenFolders = [suite.folder, ...(suite.history ? [suite.history] : [])];
  const open = opening.move();
  return {
    scratch,
    exams,
    hiddenFolders,
    limits: suite.limits,
    [Symbol.asyncDispose]: () => open.disposeAsync(),
  };
}

export async function checkSuite(
  folder: string | undefined,
  selection: Selection,
  signal: AbortSignal,
): Promise<void> {
  const settings = settingsFor("eval");
  await using suite = await openSuite(folder, selection);
  const { scratch, exams, hiddenFolders } = suite;
  await using rig = await startRig({ scratch, hiddenFolders, settings, signal, needsNoModel: true });
  let flawed = 0;
  for (const exam of exams) {
    const flaw = await flawOf(rig, exam);
    process.stdout.write(printable(`${exam.task.id}: ${flaw ?? "sound"}\n`));
    if (flaw) flawed++;
  }
  if (flawed > 0) throw new Error(`Tasks that are not sound: ${flawed} of ${exams.length}.`);
}

export async function buildFromHistory(
  folder: string,
  options: BuildOptions,
  signal: AbortSignal,
): Promise<void> {
  const { setup, check: checks, allowHost: allowedDomains, commits: maxCommits, tasks: maxTasks } = options;
  const settings = settingsFor("eval");
  const [history, out] = [resolve(folder), resolve(options.out)];
  if (maxTasks > MAX_TASKS) throw new Error(`A suite has at most ${MAX_TASKS} tasks.`);
  if (existsSync(out) && readdirSync(out).length > 0)
    throw new Error(`${out} is not empty. Name a new folder.`);
  await using scratch = await Scratch.open(history);
  await git(history, ["rev-parse", "--verify", "HEAD"]).catch(() => {
    throw new Error(`${history} has no commits.`);
  });
  await using rig = await startRig({
    scratch,
    hiddenFolders: [history],
    settings,
    signal,
    needsNoModel: true,
  });
  const repo = {
    ...(setup !== undefined && { setup: setup || null }),
    ...(checks && { checks }),
    ...(allowedDomains && { settings: { sandbox: { network: { allowedDomains } } } }),
  };
  const kept = await buildSuite(rig, { history, out, repo, maxCommits, maxTasks });
  if (kept === 0) {
    throw new Error(
      `None of the last ${maxCommits} commits changed code and tests so that the checks fail before it and pass after.`,
    );
  }
  tell(
    `Tasks in ${out}: ${kept}. Each prompt is a commit's message: see that it says all that the tests expect.`,
  );
}
