import { addAbortListener } from "node:events";
import type { CreateTaskRequest, Task } from "@nightjar/protocol";
import type { NightjarClient } from "@nightjar/sdk";
import { tell } from "../terminal.ts";
import { type LoadedFile, upload } from "./input.ts";
import type { StartingPoint } from "./starting-point.ts";
import type { RunOptions } from "./task-options.ts";

export interface Order {
  prompt: string;
  files: LoadedFile[];
  start: StartingPoint;
}

export async function uploadPatch(
  client: NightjarClient,
  { patch }: StartingPoint,
): Promise<CreateTaskRequest["patch"]> {
  if (!patch) return undefined;
  const { id } = await client.attachments.createUpload("changes.patch", patch.bytes);
  return { uploadId: id, commit: patch.commit };
}

export async function submit(
  client: NightjarClient,
  { repoId, prompt, files, start }: Order & { repoId: string },
  options: RunOptions & { signal: AbortSignal },
): Promise<Task> {
  const { mode, model, priority, maxSteps, maxMinutes, maxUsd, allowHost, local, signal } = options;
  const attachments = await upload(client, files);
  const patch = await uploadPatch(client, start);
  signal.throwIfAborted();
  using _ = addAbortListener(signal, () => local || tell("The task may have been made: see `nightjar ls`."));
  return await client.createTask({
    ...{ repoId, prompt, attachments, patch, mode, model, priority },
    baseBranch: start.baseBranch,
    limits: { maxSteps, maxMinutes, maxUsd },
    settings: allowHost && { sandbox: { network: { allowedDomains: allowHost } } },
  });
}
