import { hash } from "node:crypto";
import { AGENT_CONFIG, CHECK_CONFIG, type Matcher, matcherOf, TESTS } from "@nightjar/proof";
import { readablePath, type Scratch, type Tree } from "./scratch.ts";
import type { EvalTask, RepoOptions } from "./suite.ts";

/** A task, made ready to set and to mark. */
export interface Exam {
  task: EvalTask;
  /** All that the agent gets. */
  startCommit: string;
  start: Tree;
  /** The reference solution, with the hidden files. */
  solved: Tree;
  /** Equal for two tasks that ask the same and are marked alike. */
  fingerprint: string;
  /** The work as it is checked: with the suite's tests and configuration in place of its own. */
  withHiddenFiles(work: Tree): Tree;
}

export function testMatcher({ testPaths = [] }: RepoOptions): Matcher {
  return matcherOf([...TESTS, ...testPaths]);
}

/** The files that decide how work is checked, which are never taken from the work itself. */
export function checkingMatcher(repo: RepoOptions): Matcher {
  return matcherOf([...CHECK_CONFIG, ...AGENT_CONFIG, ...(repo.checkConfigPaths ?? [])], testMatcher(repo));
}

async function treesOf(
  task: EvalTask,
  scratch: Scratch,
): Promise<Record<"start" | "solved" | "hidden", Tree>> {
  const { id, commit, files = {}, solution = {} } = task;
  const hidden = await scratch.treeOf(task.hidden ?? {});
  if (!commit) {
    const start = await scratch.treeOf(files);
    return { start, hidden, solved: new Map([...start, ...(await scratch.treeOf(solution)), ...hidden]) };
  }
  try {
    return { start: await scratch.treeAt(`${commit}^`), solved: await scratch.treeAt(commit), hidden };
  } catch {
    throw new Error(
      `The suite's history lacks ${commit} or its parent, which ${id} needs. Fetch it in full.`,
    );
  }
}

export async function prepareExam(task: EvalTask, scratch: Scratch): Promise<Exam> {
  const { start, solved, hidden } = await treesOf(task, scratch);
  const isChecking = checkingMatcher(task.repo);
  const isOurs = ([path]: [string, string]): boolean => hidden.has(path) || isChecking(readablePath(path));
  const ours = [...solved].filter(isOurs);
  const startCommit = await scratch.commit(start);
  const marking = ours.map((entry) => entry.join()).sort();
  return {
    task,
    startCommit,
    start,
    solved,
    fingerprint: hash(
      "sha256",
      JSON.stringify([task.prompt, task.repo, task.hiddenChecks, startCommit, marking]),
    ),
    // Ours come last, so that they win where a file of the work stands in the place of a folder.
    withHiddenFiles: (work) => new Map([...[...work].filter((entry) => !isOurs(entry)), ...ours]),
  };
}
