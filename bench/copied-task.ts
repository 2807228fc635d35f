import type { NewEvent, TaskEvent } from "@nightjar/protocol";
import type { Blob } from "@nightjar/store";
import type { Service } from "./service.ts";

const LEASE_MS = 600_000;
/** Prisma splits an insert of over 4,000 events, and sends the parts at once on one connection, which pg warns of. */
const EVENTS_AT_ONCE = 2000;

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
  const work = events.slice(0, -1);
  let lastSeq = 0;
  for (let start = 0; start < work.length; start += EVENTS_AT_ONCE) {
    const appended = await lease.append(work.slice(start, start + EVENTS_AT_ONCE), start === 0 ? blobs : []);
    lastSeq = appended.at(-1)?.seq ?? lastSeq;
  }
  await lease.release(events.slice(-1), lastSeq);
  return id;
}
