import { type AddOn, listensTo, nextStep, type Pause } from "@nightjar/agent";
import { partsOf } from "@nightjar/repo-config";
import type { Sandbox } from "@nightjar/sandbox";
import { heldBack } from "../budgets/gate.ts";
import { agentConfigOf } from "./config/load.ts";
import type { RunContext } from "./context.ts";
import type { TaskGit } from "./task-git.ts";

const POINTS_BEFORE_A_CALL = ["SessionStart", "UserPromptSubmit", "PreCompact"] as const;

/** For a step that `mayCallAhead` has let through. A use of it is a setback, after which the step waits its turn. */
export const NO_SANDBOX_YET = new Proxy({} as Sandbox, {
  get(): never {
    throw new Error("The first model step needed the sandbox before it had started.");
  },
});

/** Whether the task has yet to have a sandbox, and its first request holds nothing that would come from one. */
export async function mayCallAhead(run: RunContext, git: TaskGit, addOns: AddOn[]): Promise<boolean> {
  const { journal, task } = run;
  const { state, work } = journal;
  if (task.kind !== "task" || state.frozen || work.diskId || work.checkpoint || work.patch) return false;
  for (const point of POINTS_BEFORE_A_CALL) if (await listensTo(addOns, point, journal)) return false;
  const { plugins, skills, runsInlineCommands } = await agentConfigOf(run, git);
  // Whatever the prompt says, since a message that calls one can arrive at any moment.
  const hasCommands = skills.some(({ body }) => partsOf(body).some((part) => "command" in part));
  if (plugins.length > 0 || (runsInlineCommands && hasCommands)) return false;
  // The step was derived before a pull of the image or a wait for another task's build, which can take minutes.
  return !(await heldBack(run)) && nextStep(state, journal.ledger).kind === "model";
}

/**
 * Runs `prepare`, and beside it the step that it may begin. Both have ended when this does, even by an error: the
 * next step must not be derived while a call is under way.
 */
export async function withHeadStart(
  prepare: (begin: (step: Promise<Pause | null>) => void) => Promise<Pause | null>,
): Promise<Pause | null> {
  let ahead: Promise<Pause | null> | null = null;
  let hasEnded: Promise<unknown> | null = null;
  const pause = await prepare((step) => {
    ahead = step;
    hasEnded = Promise.allSettled([step]);
  }).finally(() => hasEnded);
  const stepsPause = await ahead;
  return pause ?? stepsPause;
}
