import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import {
  Checks,
  GitObjectId,
  MessageText,
  type TaskLimits,
  UpdateRepoRequest,
  UpdateTaskRequest,
} from "@nightjar/protocol";
import { stringify } from "yaml";
import { z } from "zod";
import { readDocument } from "./documents.ts";

export const MAX_TASKS = 500;
const DEFAULT_LIMITS: TaskLimits = { maxSteps: 100, maxMinutes: 60, maxUsd: null };
const TASK_FILE = /^([^.].*)\.ya?ml$/;
const TASK_ID = /^\w[\w.-]{0,79}$/;

/** The fields of `POST /repos` that say how code is set up, checked and confined. */
const RepoOptions = UpdateRepoRequest.pick({
  setup: true,
  checks: true,
  repairRounds: true,
  testPaths: true,
  checkConfigPaths: true,
  settings: true,
  trusted: true,
  image: true,
  devcontainer: true,
  sudo: true,
  variables: true,
  services: true,
  cpus: true,
  memoryMb: true,
});
export type RepoOptions = z.infer<typeof RepoOptions>;

const Files = z.record(z.string(), z.string()).superRefine((files, context) => {
  for (const path of Object.keys(files).filter((name) => /(^|\/)(\.{0,2}|\.git)(\/|$)|\p{Cc}/iu.test(name)))
    context.addIssue({ code: "custom", path: [path], message: "must be a path inside the repo" });
});
export type Files = z.infer<typeof Files>;

const SuiteFile = z.strictObject({
  /** The repo whose commits the tasks name, as a path from the suite's folder. */
  history: z.string().optional(),
  repo: RepoOptions.optional(),
  hiddenChecks: Checks.optional(),
  limits: UpdateTaskRequest.shape.limits,
});

const TaskFile = z
  .strictObject({
    tags: z.array(z.string()).default([]),
    prompt: MessageText,
    repo: RepoOptions.optional(),
    hiddenChecks: Checks.optional(),
    commit: GitObjectId.optional(),
    files: Files.optional(),
    hidden: Files.optional(),
    solution: Files.optional(),
  })
  .refine(
    ({ commit, files, hidden, solution }) => (commit ? !(files ?? solution ?? hidden) : files && solution),
    "needs either `commit`, or `files` and `solution`",
  );

export interface EvalTask extends z.infer<typeof TaskFile> {
  id: string;
  repo: RepoOptions;
  hiddenChecks: Checks;
}

export interface Suite {
  folder: string;
  history: string | null;
  limits: TaskLimits;
  tasks: EvalTask[];
}

export async function readSuite(folder: string): Promise<Suite> {
  const shared = await readDocument(join(folder, "suite.yaml"), SuiteFile);
  const names = (await readdir(join(folder, "tasks"))).filter((name) => TASK_FILE.test(name)).sort();
  if (names.length === 0 || names.length > MAX_TASKS)
    throw new Error(`${join(folder, "tasks")} has ${names.length} tasks. A suite has 1 to ${MAX_TASKS}.`);
  const tasks: EvalTask[] = [];
  for (const name of names) {
    const [path, id] = [join(folder, "tasks", name), name.replace(TASK_FILE, "$1")];
    if (!TASK_ID.test(id) || tasks.some((other) => other.id === id))
      throw new Error(`${path} needs a name of its own, of up to 80 letters, digits, dots and hyphens.`);
    const task = await readDocument(path, TaskFile);
    const hiddenChecks = task.hiddenChecks ?? shared.hiddenChecks ?? [];
    if (hiddenChecks.length === 0) throw new Error(`${path} has no hiddenChecks, and nor has suite.yaml.`);
    if (task.commit && !shared.history)
      throw new Error(`${path} names a commit, but suite.yaml has no history.`);
    tasks.push({ ...task, id, hiddenChecks, repo: { ...shared.repo, ...task.repo } });
  }
  const history = shared.history ? resolve(folder, shared.history) : null;
  return { folder, history, limits: { ...DEFAULT_LIMITS, ...shared.limits }, tasks };
}

/** The tasks that are named, if any are, and that have every one of the tags. */
export function selectTasks({ tasks }: Suite, ids: string[], tags: string[]): EvalTask[] {
  const unknown = ids.find((id) => !tasks.some((task) => task.id === id));
  if (unknown !== undefined) throw new Error(`The suite has no task "${unknown}".`);
  const chosen = tasks.filter(
    (task) => (ids.length === 0 || ids.includes(task.id)) && tags.every((tag) => task.tags.includes(tag)),
  );
  if (chosen.length > 0) return chosen;
  const known = [...new Set(tasks.flatMap((task) => task.tags))].sort();
  throw new Error(
    `No chosen task is tagged ${tags.join(" and ")}. The suite's tags: ${known.join(", ") || "none"}.`,
  );
}

/** Adds a task to a suite that is being built from a repo, all of whose tasks share their settings. */
export async function writeHistoryTask(folder: string, history: string, task: EvalTask): Promise<void> {
  const { id, repo, hiddenChecks, prompt, commit } = task;
  await mkdir(join(folder, "tasks"), { recursive: true });
  const shared = { history: relative(folder, history) || ".", repo, hiddenChecks };
  await writeFile(join(folder, "suite.yaml"), stringify(shared, { aliasDuplicateObjects: false }));
  await writeFile(join(folder, "tasks", `${id}.yaml`), stringify({ commit, prompt }));
}
