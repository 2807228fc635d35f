import { rm } from "node:fs/promises";
import { basename } from "node:path";
import { hasEnded, type Reason, type Task, type TaskEvent } from "@nightjar/protocol";
import { type NightjarClient, unattendedDenial } from "@nightjar/sdk";
import type { Scratch } from "./scratch.ts";
import type { RepoOptions } from "./suite.ts";

/** How long a task may keep waiting for a provider without one reply. */
const PATIENCE_MS = 10 * 60_000;

/** What an eval works with. The client is an admin's, of a service that may use repos in the scratch folder. */
export interface Rig {
  client: NightjarClient;
  scratch: Scratch;
  signal: AbortSignal;
  onProgress(message: string): void;
}

export interface Ending {
  task: Task;
  /** Why it did not finish. */
  reason: Reason | null;
  events: TaskEvent[];
}

/**
 * Lends a repo whose whole history is one commit. Each use gets its own, so no branch, memory or saved environment
 * passes from one attempt to another, or from the hidden checks to an agent.
 */
export async function withRepo<Result>(
  { client, scratch }: Rig,
  commit: string,
  options: RepoOptions,
  use: (repo: { id: string; url: string }) => Promise<Result>,
): Promise<Result> {
  const url = await scratch.publish(commit);
  const { id } = await client.createRepo({ ...options, url, name: basename(url, ".git") });
  try {
    return await use({ id, url });
  } finally {
    // One whose task was broken off cannot go yet. The next start removes it.
    await client.deleteRepo(id).catch(() => {});
    await rm(url, { recursive: true, force: true });
  }
}

/** Follows a task as it would go with nobody there: approvals are refused, and a wait for a person ends it. */
export async function runUnattended({ client, signal, onProgress }: Rig, taskId: string): Promise<Ending> {
  const events: TaskEvent[] = [];
  let stuck: Reason | null = null;
  let waitingSince: number | null = null;
  for await (const event of client.events(taskId, { signal, onApproval: unattendedDenial })) {
    events.push(event);
    if (event.type === "model.replied") waitingSince = null;
    if (event.type !== "status.changed" || stuck) continue;
    const { status, reason, resumeAt } = event.data;
    if (!reason || hasEnded(status) || reason.code === "approval") continue;
    if (status !== "waiting" && reason.code !== "tooLarge") continue;
    waitingSince ??= Date.now();
    if (resumeAt && Date.parse(resumeAt) - waitingSince <= PATIENCE_MS) {
      onProgress(`Waiting: ${reason.message}`);
      continue;
    }
    stuck = reason;
    await client.cancelTask(taskId);
  }
  const task = await client.getTask(taskId);
  return { task, reason: task.status === "finished" ? null : (stuck ?? task.reason), events };
}
