import type { AddOn } from "@nightjar/agent";
import { configAddOn } from "./config/add-on.ts";
import type { RunContext } from "./context.ts";
import { extensionAddOns } from "./extensions.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskModels } from "./task-models.ts";

export interface AddOnParts {
  git: TaskGit;
  models: TaskModels;
}

/** Made once for each lease, after the base is pinned. */
export async function addOnsFor(run: RunContext, parts: AddOnParts): Promise<AddOn[]> {
  return [await configAddOn(run, parts.git), ...(await extensionAddOns(run, parts))];
}
