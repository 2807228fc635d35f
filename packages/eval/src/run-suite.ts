import pLimit from "p-limit";
import { makeAttempt } from "./attempt.ts";
import type { Exam } from "./exam.ts";
import { type Attempt, openSlots, type RunFolder } from "./run-folder.ts";
import type { Rig } from "./service.ts";

/** After so many from a provider, the cause is likely to be a key or a URL, and the model's other attempts are not made. */
const MAX_ERRORS_IN_A_ROW = 3;
const PROVIDER_FAULTS: Attempt["cause"][] = ["model", "modelUnavailable", "rateLimit"];

function describe({ task, model, repeat, outcome, cause, detail, steps }: Attempt): string {
  const what = `${task}${repeat > 1 ? ` #${repeat}` : ""} on ${model}`;
  if (outcome === "error") return `${what}: error. ${detail}`;
  return `${what}: ${outcome}${cause ? ` (${cause})` : ""}, ${steps} ${steps === 1 ? "step" : "steps"}`;
}

/** Makes the attempts that the run lacks. When aborted it resolves, with those that had ended saved. */
export async function runSuite(rig: Rig, exams: Exam[], folder: RunFolder, parallel: number): Promise<void> {
  const { signal, onProgress } = rig;
  const slots = openSlots(folder.run);
  const errorsInARow = new Map<string, number>();
  const unpriced = new Set<string>();
  let done = 0;
  await pLimit(parallel).map(slots, async (slot) => {
    const exam = exams.find(({ task }) => task.id === slot.task);
    if (!exam || signal.aborted || (errorsInARow.get(slot.model) ?? 0) >= MAX_ERRORS_IN_A_ROW) return;
    const made = await makeAttempt(rig, exam, slot, folder.run.limits).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
    if (!made) return;
    await folder.add(made.attempt, made.transcript);
    onProgress(`[${++done}/${slots.length}] ${describe(made.attempt)}`);
    if (folder.run.limits.maxUsd !== null && made.attempt.usage.usd === null && !unpriced.has(slot.model)) {
      unpriced.add(slot.model);
      onProgress(`Calls in attempts on ${slot.model} have no price, so the spend limit does not count them.`);
    }
    const errors = PROVIDER_FAULTS.includes(made.attempt.cause) ? (errorsInARow.get(slot.model) ?? 0) + 1 : 0;
    errorsInARow.set(slot.model, errors);
    if (errors === MAX_ERRORS_IN_A_ROW)
      onProgress(`Giving up on ${slot.model} after ${errors} errors in a row.`);
  });
}
