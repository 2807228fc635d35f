import { hasBudgetLeft } from "@nightjar/agent";
import { conclude, conduct, flagsOn, readChange, repairNote } from "@nightjar/proof";
import { asCheck, type EventData, type Flag, type NewEvent } from "@nightjar/protocol";
import type { Candidate } from "@nightjar/workspace";
import type { BranchMerger } from "../branch-merger.ts";
import type { RunContext } from "../context.ts";
import { readRecipe } from "../environment/recipe.ts";
import type { TaskGit } from "../task-git.ts";
import type { TaskNetwork } from "../task-network.ts";
import type { TaskWorkspace } from "../task-workspace.ts";
import { leftOutByAgent } from "../verdict.ts";
import { CalledOff, requireWanted } from "./called-off.ts";
import { CommitRunner } from "./commit-runner.ts";

const LISTED_FLAGS = 100;
export const LISTED_FILES = 1000;

export interface ProofParts {
  git: TaskGit;
  merger: BranchMerger;
  workspace: TaskWorkspace;
  network: TaskNetwork;
}

interface Made {
  candidate: Candidate;
  /** Of the checkpoint that the commit delivers. */
  tree: string;
  dateSeconds: number;
  summary: string;
}

/** An agent that was sent back and changed nothing has said its last. */
function mayHandBack({ journal, repo }: RunContext, { candidate, tree }: Made): boolean {
  const { handedBack } = journal.proof;
  return (
    !candidate.isPushed &&
    handedBack.length < repo.repairRounds &&
    !handedBack.includes(tree) &&
    hasBudgetLeft(journal.state.options.limits, journal.ledger)
  );
}

function leftOutFlags({ journal }: RunContext, { leftOut }: Candidate): Flag[] {
  const denied = leftOut.map((path) => ({ path, reason: "A Read rule denies it." }));
  return [...leftOutByAgent(journal.work), ...denied].map(({ path, reason }) => ({
    kind: "leftOut",
    path,
    text: reason,
  }));
}

/** Logs the findings on a commit. Rejects with `CalledOff` when its failures go back to the agent. */
export async function prove(
  run: RunContext,
  parts: ProofParts,
  made: Made,
): Promise<EventData<"proof.finished">> {
  const { journal, repo } = run;
  const { candidate, tree, dateSeconds, summary } = made;
  const { commit, baseCommit } = candidate;
  if (journal.proof.findings?.commit === commit) return journal.proof.findings;
  await journal.append([{ type: "proof.started", data: { commit, tree, dateSeconds } }]);

  const repository = await parts.git.repository();
  const recipe = await readRecipe(run, await parts.git.mirror());
  const runner = new CommitRunner(run, { ...parts, repository, recipe }, candidate);
  const checks = repo.checks.map(asCheck);
  const files = await repository.variants.filesBetween(baseCommit, commit);
  const paths = files.flatMap(({ path, oldPath }) => (oldPath === undefined ? [path] : [oldPath, path]));
  const commits = { base: await runner.filesOf(baseCommit), change: await runner.filesOf(commit), paths };
  const change = await readChange(commits, checks, repo);
  const isRepairable = mayHandBack(run, made);
  const judged = await conduct(runner, change, { checks, mayHandBack: isRepairable });
  await parts.network.flush();
  requireWanted(run);

  const leftOut = leftOutFlags(run, candidate);
  const conflicts = [...journal.proof.conflicts].map((path): Flag => ({ kind: "conflict", path }));
  const flags = [...leftOut, ...flagsOn(change), ...conflicts];
  const conclusion = conclude(judged, { hasLeftOut: leftOut.length > 0 });
  const repairRounds = journal.proof.handedBack.length;
  const data = {
    ...{ ...conclusion, commit, baseCommit, repairRounds },
    ...{ flags: flags.slice(0, LISTED_FLAGS), flagCount: flags.length },
    setupRanAgain: runner.setupRanAgain && recipe.setup.length > 0,
    handedBack: isRepairable && conclusion.verdict === "failing",
    files: files.slice(0, LISTED_FILES),
    // An update or a person's edit that needed no model has only the service's own words.
    agentSummary:
      (journal.state.update.summary ?? journal.state.takeOver.summary) === null
        ? summary
        : (journal.proof.latest?.agentSummary ?? ""),
  };
  const finished: NewEvent = { type: "proof.finished", data };
  if (!data.handedBack) return journal.append([finished]).then(() => data);
  const text = repairNote(judged, repairRounds + 1, repo.repairRounds);
  await journal.append([finished, { type: "context.added", data: { kind: "repair", text } }]);
  // The failure may come from commits that people pushed during the turn, which the agent has not seen.
  await parts.merger.mergeNews();
  throw new CalledOff();
}
