import type { CreateTaskRequest, Repo } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { type Checkout, placeOf } from "../client/find-repo.ts";
import { type StartingPoint, startingPoint } from "../client/starting-point.ts";

export interface OpeningOptions {
  base?: string;
  changes?: boolean;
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
  const place = checkout && placeOf(checkout, repo);
  if (options.changes && !place) throw new Error(`--changes needs a checkout of ${repo.name}.`);
  const { baseBranch, patch, notes }: StartingPoint = place
    ? await startingPoint({ root: checkout.root, remote: place.remote }, options)
    : { baseBranch: options.base, notes: [] };
  const request: Opening["request"] = { repoId: repo.id, model: options.model, baseBranch };
  if (patch) {
    const upload = await client.attachments.createUpload("changes.patch", patch.bytes);
    request.patch = { uploadId: upload.id, commit: patch.commit };
  }
  return { request, notes };
}
