import { describeModel } from "@nightjar/models";
import type { BatchTaskRequest, CreateBatchRequest } from "@nightjar/protocol";
import { InvalidFieldError, type Store } from "@nightjar/store";
import { acceptPrompt } from "../task-request.ts";

const OWN_FIELDS = ["repoId", "prompt", "issue"];

type Shared = Pick<CreateBatchRequest, "mode" | "model" | "settings" | "maxUsd">;
type Prompted = BatchTaskRequest & { prompt: string };

/** Has a refusal name the task that it is about. */
export async function aboutTask<Result>(index: number, check: () => Promise<Result>): Promise<Result> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof InvalidFieldError && OWN_FIELDS.includes(error.field))) throw error;
    throw new InvalidFieldError(`tasks.${index}.${error.field}`, error.message);
  }
}

/** Calls without a price would never use the budget up. */
export async function requirePrices(
  store: Store,
  teamId: string,
  names: (string | undefined)[],
): Promise<void> {
  const unpriced = (await store.models.list(teamId)).find(
    (model) =>
      names.some((name) => (name ? name === model.name : model.isDefault)) && !describeModel(model).prices,
  );
  if (!unpriced) return;
  const message = `cannot be kept to, since ${unpriced.name} has no price. An admin can set one on the Models page`;
  throw new InvalidFieldError("maxUsd", message);
}

/** Holds each task to what its asker could have asked for by itself, and gives the prompts as they are logged. */
export async function acceptTasks<Task extends Prompted>(
  store: Store,
  { mode, model, settings, maxUsd }: Shared,
  tasks: Task[],
): Promise<Task[]> {
  const accepted: Task[] = [];
  for (const [index, task] of tasks.entries()) {
    const request = { repoId: task.repoId, prompt: task.prompt, model: task.model ?? model, mode, settings };
    const prompt = await aboutTask(index, async () => {
      const { teamId } = await store.repos.named(task.repoId);
      if (maxUsd) await requirePrices(store, teamId, [request.model]);
      return acceptPrompt(store, request);
    });
    accepted.push({ ...task, prompt });
  }
  return accepted;
}
