import {
  type AddOn,
  type AgentState,
  mayHave,
  narrowed,
  type Pause,
  reachedSpendLimit,
  type Surroundings,
  toolsFor,
} from "@nightjar/agent";
import { folderOf } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import { GitError } from "@nightjar/workspace";
import { heldBack } from "../budgets/gate.ts";
import { placeAttachments } from "./attachments.ts";
import { writeBriefing } from "./briefing.ts";
import type { RunContext } from "./context.ts";
import { secretVariables } from "./secret-variables.ts";
import { findModel } from "./subagents/find-model.ts";
import type { Worktrees } from "./subagents/worktrees.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskModels } from "./task-models.ts";
import type { TaskNetwork } from "./task-network.ts";
import { policyOf } from "./task-policy.ts";
import type { TaskWorkspace } from "./task-workspace.ts";

interface Setting {
  git: TaskGit;
  workspace: TaskWorkspace;
  worktrees: Worktrees;
  models: TaskModels;
  network: TaskNetwork;
  sandbox: Sandbox;
  addOns: AddOn[];
}

async function outOfMoney(run: RunContext): Promise<Pause | null> {
  const { state, ledger } = run.journal;
  return reachedSpendLimit(state.options.limits, ledger) ?? heldBack(run);
}

/** Files that cannot be stored would fail every later checkpoint too, so the workspace goes back to the last. */
async function checkpoint(
  { signal }: RunContext,
  { git, workspace, worktrees, network, sandbox }: Setting,
  { worktreeId }: AgentState,
  { callId, durationMs }: { callId: string; durationMs: number },
): ReturnType<Surroundings["checkpoint"]> {
  try {
    await network.flush();
    return await (worktreeId === null
      ? git.checkpointCall(sandbox, callId, durationMs)
      : worktrees.checkpoint(sandbox, worktreeId, callId));
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    // An abort may have ended git with the other processes. The files are saved again before the lease ends.
    if (signal.aborted) return { events: [], blobs: [] };
    await workspace.putAway("discard");
    const message = `A call's changes were undone. ${error.message}`;
    return {
      events: [{ type: "notice", data: { level: "warning", message } }],
      blobs: [],
      undone: error.message,
    };
  }
}

/** All that one agent can reach, for one step. */
export async function surroundingsOf(
  run: RunContext,
  setting: Setting,
  agent: AgentState,
): Promise<Surroundings> {
  const { journal, signal, secrets, settings } = run;
  const { git, workspace, worktrees, models, network, sandbox, addOns } = setting;
  const { job, lineage, worktreeId } = agent;
  // What binds an agent binds its subagents.
  const layers = lineage.flatMap((each) =>
    addOns.flatMap((addOn) => addOn.layers?.(journal.logOf(each)) ?? []),
  );
  const policy = narrowed(layers.length > 0 ? await policyOf(run, layers) : network.policy, agent);
  await worktrees.open(sandbox, agent);
  await placeAttachments(run, sandbox);
  return {
    ...{
      log: journal.logOf(agent),
      tools: toolsFor(settings.search),
      addOns,
      sandbox,
      network,
      signal,
      policy,
    },
    subagent: job && { name: job.type, skipsInstructions: job.skipsInstructions },
    root: folderOf(worktreeId),
    offers: (tool) => policy.offers(tool) && mayHave(agent, tool),
    models: models.for(agent.options.model),
    findModel: (named) => findModel(models.saved, named),
    classifier: models.classifier(run),
    heldBack: () => outOfMoney(run),
    variables: { ...workspace.variables, ...secretVariables(secrets, "agent") },
    briefing: async () => writeBriefing(run, await git.mirror()),
    inTurn: git.inTurn,
    checkpoint: (callId, durationMs) => checkpoint(run, setting, agent, { callId, durationMs }),
    filesNow: () => ({ ...worktrees.latest(worktreeId), leftOut: [] }),
    mergeWorktree: (child, callId) => worktrees.merge(sandbox, agent, child, callId),
  };
}
