import type { CreateTaskRequest, Repo } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import type { Checkout } from "../client/find-repo.ts";
import { type StartOptions, startingPointIn } from "../client/starting-point.ts";
import { uploadPatch } from "../client/submit.ts";

export interface OpeningOptions extends StartOptions {
  model?: string;
}

export interface Opening {
  request: Omit<CreateTaskRequest, "prompt">;
  /** What of the person's own work goes along, and what stays behind. */
  notes: string[];
}

/** All that a session's first prompt makes its task with, as the checkout stands at that moment. */
export async function openingFor(
  client: NightjarClient,
  { repo, checkout }: { repo: Repo; checkout: Checkout | null },
  options: OpeningOptions,
): Promise<Opening> {
  const start = await startingPointIn(checkout, repo, options);
  const { baseBranch, notes } = start;
  const patch = await uploadPatch(client, start);
  return { request: { repoId: repo.id, model: options.model, baseBranch, patch }, notes };
}
