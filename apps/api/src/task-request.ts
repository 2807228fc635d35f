import type { CreateTaskRequest } from "@nightjar/protocol";
import type { Store } from "@nightjar/store";
import { requireRoom } from "./message-room.ts";
import { requireModeAllowed } from "./modes.ts";
import { requireNoNewGrants } from "./other-approver.ts";
import { checkSettings } from "./settings-check.ts";

/** Checks a request for a task on each of these models, and gives its prompt as it is logged. */
export async function acceptPrompt(
  store: Store,
  { repoId, prompt, mode, model, settings }: CreateTaskRequest,
  modelNames: (string | undefined)[] = [model],
): Promise<string> {
  checkSettings(settings, "task");
  await requireModeAllowed(store, mode, repoId);
  await requireNoNewGrants(store, repoId, settings);
  // A model that the team may not use is refused when the task is made.
  for (const { name, isDefault } of await store.models.list((await store.repos.named(repoId)).teamId)) {
    if (modelNames.some((asked) => (asked ? asked === name : isDefault)))
      await requireRoom(store, { field: "prompt", text: prompt, modelName: name });
  }
  return (await store.repoSecrets.masker(repoId)).mask(prompt);
}

/** Checks a follow-up, and gives its text as it is logged. */
export async function acceptText(store: Store, taskId: string, text: string): Promise<string> {
  const { model, repoId } = await store.tasks.get(taskId);
  await requireRoom(store, { field: "text", text, modelName: model });
  return (await store.repoSecrets.masker(repoId)).mask(text);
}
