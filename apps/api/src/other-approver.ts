import { isDeepStrictEqual } from "node:util";
import {
  grantsIn,
  type Mode,
  type RepoSettings,
  type Task,
  type UpdateTaskRequest,
} from "@nightjar/protocol";
import { InvalidFieldError, type Store } from "@nightjar/store";
import { actorOf, type Caller } from "./auth/caller.ts";
import { ProblemError } from "./problem.ts";

/** How much each mode does without asking. */
const LEEWAY: Record<Mode, number> = {
  plan: 0,
  default: 1,
  dontAsk: 1,
  acceptEdits: 2,
  auto: 3,
  bypassPermissions: 3,
};

function keepsAll(before: unknown, after: unknown): boolean {
  if (Array.isArray(before)) return before.every((entry) => Array.isArray(after) && after.includes(entry));
  if (typeof before !== "object" || before === null) return isDeepStrictEqual(before, after);
  return Object.entries(before).every(([key, inner]) => keepsAll(inner, Object(after)[key]));
}

/** These lists confine, so a longer one allows more. What may be written may be read too. */
function widensFileAccess(before?: RepoSettings, after?: RepoSettings): boolean {
  const { read, write } = before?.permissions?.fileAccess ?? {};
  const { read: nowRead = [], write: nowWrite = [] } = after?.permissions?.fileAccess ?? {};
  if (write && !keepsAll(nowWrite, write)) return true;
  return read !== undefined && !keepsAll([...nowRead, ...nowWrite], [...read, ...(write ?? [])]);
}

/** Those of the tasks whose approvals the caller may not allow, because they asked for them. */
export function barredTasks(store: Store, caller: Caller, taskIds: string[]): Promise<Set<string>> {
  return store.askers.barredFrom(taskIds, actorOf(caller));
}

export async function requireOtherThanAsker(
  store: Store,
  caller: Caller,
  taskId: string,
  action: string,
): Promise<void> {
  if ((await barredTasks(store, caller, [taskId])).size > 0)
    throw new ProblemError(403, `You asked for this task, and its repo needs someone else to ${action}.`);
}

/**
 * Where another approver is needed, nobody may add a grant to a task's own settings. If only its askers could
 * not, anyone could prepare another's task and then take it over with a message.
 */
export async function requireNoNewGrants(
  store: Store,
  repoId: string,
  settings: RepoSettings | undefined,
  before?: RepoSettings,
): Promise<void> {
  const had = grantsIn(before);
  const [list] = Object.entries(grantsIn(settings)).find(([name, now]) => !keepsAll(now, had[name])) ?? [];
  if (!list || !(await store.repos.named(repoId)).needsOtherApprover) return;
  throw new InvalidFieldError(
    `settings.${list}`,
    "cannot be added to for a task, since this repo needs another person's approval. An admin can add it to the repo",
  );
}

/** An asker may tighten their task, and not loosen it. */
export async function requireNoWayRound(
  store: Store,
  caller: Caller,
  task: Task,
  { mode = task.mode, settings = task.settings }: UpdateTaskRequest,
): Promise<void> {
  await requireNoNewGrants(store, task.repoId, settings, task.settings);
  if (LEEWAY[mode] > LEEWAY[task.mode])
    await requireOtherThanAsker(store, caller, task.id, "give it a mode that asks less");
  if (!keepsAll(task.settings ?? {}, settings))
    await requireOtherThanAsker(store, caller, task.id, "take a rule out of its settings");
  if (widensFileAccess(task.settings, settings))
    await requireOtherThanAsker(store, caller, task.id, "let it reach more files");
}
