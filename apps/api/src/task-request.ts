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
  for (const modelName of modelNames) await requireRoom(store, { field: "prompt", text: prompt, modelName });
  return (await store.repoSecrets.masker(repoId)).mask(prompt);
}
