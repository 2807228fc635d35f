import { git, gitLine } from "@nightjar/workspace/git";
import { checkingMatcher, prepareExam, testMatcher } from "./exam.ts";
import { flawOf } from "./marking.ts";
import { type Rig, withRepo } from "./service.ts";
import { type EvalTask, type RepoOptions, writeHistoryTask } from "./suite.ts";

/** A larger commit is seldom one task that its message describes. */
const MAX_CHANGED_FILES = 20;
const PROSE = /\.(md|rst|txt|adoc)$/i;

export interface BuildOptions {
  /** The repo's folder. Its commits are read from HEAD back. */
  history: string;
  out: string;
  /** What is left out is proposed from the files at HEAD. */
  repo: RepoOptions;
  maxCommits: number;
  maxTasks: number;
}

type Candidate = Pick<EvalTask, "id" | "prompt"> & { commit: string };

/** The commits that changed both tests and code, newest first. */
export async function* candidatesIn({
  history,
  repo,
  maxCommits,
}: Omit<BuildOptions, "out" | "maxTasks">): AsyncGenerator<Candidate> {
  const read = async (...args: string[]): Promise<string> => (await git(["-C", history, ...args])).toString();
  const [isTest, isChecking] = [testMatcher(repo), checkingMatcher(repo)];
  const commits = await read(
    "rev-list",
    "--min-parents=1",
    "--max-parents=1",
    `-${maxCommits}`,
    "HEAD",
    "--",
  );
  for (const commit of commits.split("\n").filter(Boolean)) {
    const paths = (await read("diff-tree", "-r", "-z", "--name-only", `${commit}^`, commit))
      .split("\0")
      .slice(0, -1);
    const hasCode = paths.some((path) => !isChecking(path) && !PROSE.test(path));
    if (paths.length > MAX_CHANGED_FILES || !hasCode || !paths.some(isTest)) continue;
    const shown = await read("log", "-1", "--no-show-signature", "--format=%B%x00%(trailers)", commit, "--");
    const [message = "", trailers = ""] = shown.split("\0");
    const text = message.replace(trailers.trim(), "").trim();
    if (text)
      yield { id: commit.slice(0, 12), commit, prompt: `Make the change that this describes:\n\n${text}` };
  }
}

async function completeOptions(rig: Rig, { history, repo }: BuildOptions): Promise<RepoOptions> {
  const { client, scratch, onProgress } = rig;
  const tip = await scratch.commit(await scratch.treeAt(await gitLine(["-C", history, "rev-parse", "HEAD"])));
  const {
    found: _found,
    notes,
    ...proposed
  } = await withRepo(rig, tip, {}, ({ id }) => client.proposeEnvironment(id));
  const options = { ...proposed, ...repo };
  if (!options.checks?.length)
    throw new Error("No way to run this repo's tests was found. Give one with --check.");
  for (const note of notes) onProgress(`Note: ${note}`);
  onProgress(`Setup: ${options.setup ?? "none"}\nChecks: ${options.checks.join("; ")}`);
  return options;
}

/** Writes each task as soon as it is shown to be sound, and resolves with how many were. */
export async function buildSuite(rig: Rig, options: BuildOptions): Promise<number> {
  const repo = await completeOptions(rig, options);
  let kept = 0;
  for await (const candidate of candidatesIn({ ...options, repo })) {
    const task: EvalTask = { ...candidate, tags: [], repo, hiddenChecks: repo.checks ?? [] };
    const flaw = await flawOf(rig, await prepareExam(task, rig.scratch));
    rig.onProgress(`${task.id} ${flaw ? `is left out. ${flaw}` : "is kept."}`);
    if (flaw) continue;
    await writeHistoryTask(options.out, options.history, task);
    if (++kept === options.maxTasks) break;
  }
  return kept;
}
