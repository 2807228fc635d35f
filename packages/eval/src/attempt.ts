import { hash } from "node:crypto";
import { NO_USAGE, ROOT_AGENT, type TaskLimits } from "@nightjar/protocol";
import type { Exam } from "./exam.ts";
import { mark } from "./marking.ts";
import type { Attempt, Slot, Transcript } from "./run-folder.ts";
import type { Tree } from "./scratch.ts";
import { type Ending, type Rig, runUnattended, withRepo } from "./service.ts";

/** Reasons for a stop that lie with the model or its prompt. Any other says nothing of either. */
const AGENT_FAULTS = [
  "maxSteps",
  "maxMinutes",
  "maxUsd",
  "diskLimit",
  "repeating",
  "refused",
  "contextTooSmall",
];

type Judgement = Pick<Attempt, "outcome" | "cause" | "detail">;

export function judgeStop({ reason, events }: Pick<Ending, "reason" | "events">): Judgement {
  if (!reason) return { outcome: "failed", cause: "noChange", detail: "It ended without a change." };
  const lastCall = events.findLast(({ type }) => type === "model.failed" || type === "model.replied");
  const isUnusable = lastCall?.type === "model.failed" && lastCall.data.kind === "unusableReply";
  if (isUnusable && reason.code.startsWith("model"))
    return { outcome: "failed", cause: "unusableReply", detail: reason.message };
  const outcome = AGENT_FAULTS.includes(reason.code) ? "failed" : "error";
  return { outcome, cause: reason.code, detail: reason.message };
}

async function judgeWork(rig: Rig, exam: Exam, work: Tree, transcript: Transcript): Promise<Judgement> {
  const { result, detail, checks } = await mark(rig, exam, work);
  transcript.hiddenChecks = checks;
  if (result === "passed") return { outcome: "solved", cause: null, detail };
  // If they run on the reference solution, it is the work that broke them.
  const isFair = result === "failed" || (await mark(rig, exam, exam.solved)).result === "passed";
  return { outcome: isFair ? "failed" : "error", cause: "hiddenChecks", detail };
}

function promptHashOf({ events }: Transcript): string | null {
  const started = events.find(({ type, agentId }) => type === "agent.started" && agentId === ROOT_AGENT);
  return started ? hash("sha256", JSON.stringify(started.data)).slice(0, 12) : null;
}

/** Rejects only when it is aborted: whatever else goes wrong is the attempt's `error`. */
export async function makeAttempt(
  rig: Rig,
  exam: Exam,
  slot: Slot,
  limits: TaskLimits,
): Promise<{ attempt: Attempt; transcript: Transcript }> {
  const { client, scratch, signal } = rig;
  const transcript: Transcript = { task: null, events: [], diff: "", hiddenChecks: [] };
  const work = async ({ id: repoId, url }: { id: string; url: string }): Promise<Judgement> => {
    const { id } = await client.createTask({ repoId, prompt: exam.task.prompt, model: slot.model, limits });
    const ending = await runUnattended(rig, id);
    const { task, events, reason } = ending;
    Object.assign(transcript, { task, events });
    // Only the transcript needs it. Work whose diff cannot be shown is still marked.
    if (task.steps > 0)
      transcript.diff = await client.getDiff(id).catch(({ message }: Error) => `No diff. ${message}`);
    if (reason || !task.commit) return judgeStop(ending);
    return judgeWork(rig, exam, await scratch.fetch(url, task.branch), transcript);
  };
  const judgement = await withRepo(rig, exam.startCommit, exam.task.repo, work).catch(
    (error: Error): Judgement => ({ outcome: "error", cause: "internal", detail: error.message }),
  );
  if (judgement.outcome === "error") signal.throwIfAborted();
  const { steps = 0, usage = NO_USAGE, verdict = null } = transcript.task ?? {};
  return {
    attempt: { ...slot, ...judgement, verdict, steps, usage, promptHash: promptHashOf(transcript) },
    transcript,
  };
}
