import { setTimeout as sleep } from "node:timers/promises";
import { branchVerdict, log } from "./report.js";
import { Refusal } from "./service.js";

/** @import { Approval, DecisionRequest, Page, Proof, Task } from "@nightjar/protocol" */
/** @import { Inputs } from "./inputs.js" */
/** @import { Service } from "./service.js" */

const FIRST_POLL_MS = 200;
const LONGEST_POLL_MS = 5000;
const DENIAL_NOTE = "Nobody is there to answer. Go on without this if you can, and say what you left out.";

/** @typedef {{ passed: boolean, conclusion: string }} Outcome */

/**
 * @param {Task} task
 * @returns {boolean}
 */
export function hasEnded({ status }) {
  return status === "finished" || status === "failed" || status === "cancelled";
}

/**
 * A note on a plan or a push tells the agent to revise it and ask again, which it would do without end.
 * @param {Approval["kind"]} kind
 * @returns {DecisionRequest}
 */
export function unattendedDenial(kind) {
  return { decision: "deny", note: kind === "plan" || kind === "push" ? undefined : DENIAL_NOTE };
}

/**
 * @param {Service} service
 * @param {string} taskId
 * @returns {Promise<void>}
 */
async function denyPending(service, taskId) {
  /** @type {Page<Approval>} */
  const { items } = await service.call("GET", `/approvals?status=pending&taskId=${taskId}`);
  for (const { id, kind } of items) {
    try {
      await service.call("POST", `/approvals/${id}/decision`, { body: unattendedDenial(kind) });
      log(`Denied a ${kind} approval.`);
    } catch (error) {
      // 409: a person was quicker.
      if (!(error instanceof Refusal) || error.status !== 409) throw error;
    }
  }
}

/**
 * @param {Service} service
 * @param {Task} task
 * @param {Inputs} inputs
 * @returns {Promise<Outcome>}
 */
async function judge(service, task, { pass }) {
  const { id, status, reason, held } = task;
  const verdict = branchVerdict(task);
  if (status !== "finished" || verdict === null)
    return { passed: false, conclusion: `The task ended as ${status}. ${reason?.message ?? ""}` };
  /** @type {Proof | null} */
  const proof = verdict === "noChange" ? null : await service.call("GET", `/tasks/${id}/proof`);
  const found = `The verdict is ${verdict}. ${proof?.headline ?? "The task changed nothing."}`;
  if (held)
    return { passed: false, conclusion: `${found} The push was not approved, so the work is on no branch.` };
  if (pass.includes(verdict)) return { passed: true, conclusion: found };
  return { passed: false, conclusion: `${found} This job passes only on ${pass.join(", ")}.` };
}

/**
 * Polls, since a websocket needs a library and gets through fewer proxies.
 * @param {Service} service
 * @param {{ task: Task }} latest Kept up to date, for a caller whose signal ends the wait.
 * @param {Inputs} inputs
 * @param {AbortSignal} signal
 * @returns {Promise<Outcome>}
 */
export async function waitForOutcome(service, latest, inputs, signal) {
  let told = "";
  for (
    let delayMs = FIRST_POLL_MS;
    !hasEnded(latest.task);
    delayMs = Math.min(delayMs * 1.2, LONGEST_POLL_MS)
  ) {
    const { id, status, reason, resumeAt } = latest.task;
    const state = `The task is ${status}. ${reason?.message ?? ""}`.trim();
    if (state !== told) log(state);
    told = state;
    const needsPerson = status === "waiting" && resumeAt === null;
    if (needsPerson && reason?.code === "approval" && inputs.onApproval === "deny")
      await denyPending(service, id);
    else if (needsPerson && inputs.onApproval !== "wait")
      return { passed: false, conclusion: `${state} It is left for a person. Then run this job again.` };
    await sleep(delayMs, undefined, { signal });
    latest.task = await service.call("GET", `/tasks/${id}`);
  }
  return judge(service, latest.task, inputs);
}
