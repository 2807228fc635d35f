import type { NewEvent, TaskEvent } from "@nightjar/protocol";
import type { Blob } from "@nightjar/store";
import type { Service } from "./service.ts";

const LEASE_MS = 600_000;

/** What a worker appended to a task under its only lease, the last event being the one that ended it. */
export interface Recording {
  prompt: string;
  events: NewEvent[];
  blobs: Blob[];
}

function isStart({ type, data }: TaskEvent): boolean {
  return type === "status.changed" && data.status === "running";
}

export async function record(service: Service, taskId: string, prompt: string): Promise<Recording> {
  const log = await service.events(taskId);
  const events = log
    .slice(log.findIndex(isStart) + 1)
    .map(({ type, agentId, data }) => ({ type, agentId, data }) as NewEvent);
  return { prompt, events, blobs: await service.store.db.blob.findMany({ where: { taskId } }) };
}

/** Makes a task through the API, and appends the recording under a real lease. No worker may be running. */
export async function play({ client, repo, store }: Service, recording: Recording): Promise<string> {
  const { prompt, events, blobs } = recording;
  const { id } = await client.createTask({ repoId: repo.id, prompt });
  const lease = await store.acquireLease(id, LEASE_MS);
  if (!lease) throw new Error("A worker took a task that was to be a copy.");
  const appended = await lease.append(events.slice(0, -1), blobs);
  await lease.release(events.slice(-1), appended.at(-1)?.seq ?? 0);
  return id;
}
