import { createHash } from "node:crypto";
import { readInputs, serverOf } from "./inputs.js";
import { log, reportOn } from "./report.js";
import { Service } from "./service.js";
import { hasEnded, waitForOutcome } from "./wait.js";

/** @import { Task } from "@nightjar/protocol" */
/** @import { Inputs } from "./inputs.js" */
/** @import { Report } from "./report.js" */
/** @import { Outcome } from "./wait.js" */

/**
 * What differs between CI systems.
 * @typedef {object} Runner
 * @property {(input: string) => string} variableOf
 * @property {(input: string) => string} labelOf
 * @property {string | undefined} repoUrl
 * @property {string | undefined} branch
 * @property {unknown[]} identity Tells this job from others, and is the same when it is run again.
 * @property {(taskId: string) => void} saveUnfinished For `cleanUp`, should this process be killed. Empty is none.
 * @property {(report: Report) => void} publish
 * @property {(message: string) => void} showError
 */

/** GitHub kills a cancelled step ten seconds after its first signal. */
const PARTING_MS = 4000;
const GO_ON = { text: "The CI job that started this task was run again. Go on with the task." };

/**
 * @param {unknown} value
 * @returns {string}
 */
function digest(value) {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

/**
 * @param {number} timeoutMinutes
 * @returns {{ signal: AbortSignal, grace: AbortSignal }} The second aborts a little after the first.
 */
function watchForStop(timeoutMinutes) {
  const [stopping, grace] = [new AbortController(), new AbortController()];
  /** @param {string} message */
  const stop = (message) => {
    stopping.abort(new Error(message));
    setTimeout(() => grace.abort(), PARTING_MS).unref();
  };
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop("The job was stopped."));
  setTimeout(() => stop(`The job's ${timeoutMinutes} minutes are over.`), timeoutMinutes * 60_000).unref();
  return { signal: stopping.signal, grace: grace.signal };
}

/**
 * @param {Runner} runner
 * @param {string} taskId
 * @returns {Promise<Task>}
 */
function cancel(runner, taskId) {
  const service = new Service(serverOf(runner), AbortSignal.timeout(PARTING_MS), log);
  return service.call("POST", `/tasks/${taskId}/cancel`);
}

/**
 * A job that is run again gets the task of its earlier run, which may have failed or been cancelled since.
 * @param {Service} service
 * @param {string} taskId
 * @returns {Promise<Task>}
 */
async function pickUp(service, taskId) {
  /** @type {Task} */
  const task = await service.call("GET", `/tasks/${taskId}`);
  if (!hasEnded(task) || task.status === "finished") return task;
  log(`It had ended as ${task.status}, and now goes on.`);
  const key = `ci-${task.lastSeq}`;
  if (task.status === "failed") return service.call("POST", `/tasks/${taskId}/retry`, { key });
  return service.call("POST", `/tasks/${taskId}/messages`, { key, body: GO_ON });
}

/**
 * @param {Runner} runner
 * @param {{ task: Task }} latest
 * @param {Inputs} inputs
 * @param {string} why
 * @returns {Promise<Outcome>}
 */
async function giveUp(runner, latest, { ifUnfinished }, why) {
  if (ifUnfinished === "leave") return { passed: false, conclusion: `${why} The task goes on.` };
  try {
    latest.task = await cancel(runner, latest.task.id);
    runner.saveUnfinished("");
    const { status } = latest.task;
    const fate = status === "finished" || status === "failed" ? `had ${status}` : "was cancelled";
    return { passed: false, conclusion: `${why} The task ${fate}, and its work so far is kept.` };
  } catch {
    return { passed: false, conclusion: `${why} The task could not be cancelled, and may still be running.` };
  }
}

/**
 * @param {Runner} runner
 * @returns {Promise<Outcome>}
 */
async function submitAndWait(runner) {
  const server = serverOf(runner);
  const inputs = readInputs(runner);
  const { signal, grace } = watchForStop(inputs.timeoutMinutes);
  const service = new Service(server, signal, log);
  /** @type {(error: Error) => string} */
  const causeOf = (error) => (signal.aborted ? signal.reason : error).message;

  /** @type {{ task: Task }} */
  let latest;
  try {
    const body = { ...inputs.request, repoId: (await service.findRepo(inputs.repo)).id };
    const key = digest(inputs.idempotencyKey ?? [runner.identity, body]);
    // The reply is awaited even if the job is stopped meanwhile: without the id, nothing could cancel the task.
    latest = { task: await service.call("POST", "/tasks", { body, key, grace }) };
  } catch (error) {
    return { passed: false, conclusion: causeOf(/** @type {Error} */ (error)) };
  }
  const url = `${server.url}/tasks/${latest.task.id}`;
  if (inputs.ifUnfinished === "cancel") runner.saveUnfinished(latest.task.id);
  log(`The task is at ${url}`);

  let outcome = { passed: true, conclusion: "The task was submitted, and the job does not wait for it." };
  try {
    latest.task = await pickUp(service, latest.task.id);
    if (inputs.wait) outcome = await waitForOutcome(service, latest, inputs, signal);
    runner.saveUnfinished("");
  } catch (error) {
    outcome = await giveUp(runner, latest, inputs, causeOf(/** @type {Error} */ (error)));
  }
  runner.publish(reportOn(latest.task, url, outcome.conclusion));
  return outcome;
}

/**
 * Submits the task, waits, reports, and sets the exit code.
 * @param {Runner} runner
 * @returns {Promise<void>}
 */
export async function runJob(runner) {
  const { passed, conclusion } = await submitAndWait(runner).catch((/** @type {Error} */ error) => ({
    passed: false,
    conclusion: error.message,
  }));
  if (passed) log(conclusion);
  else runner.showError(conclusion);
  process.exitCode = passed ? 0 : 1;
}

/**
 * Runs after the job's script, and cancels the task if that was killed before it could.
 * @param {Runner} runner
 * @param {string | undefined} unfinishedId
 * @returns {Promise<void>}
 */
export async function cleanUp(runner, unfinishedId) {
  if (!unfinishedId) return;
  await cancel(runner, unfinishedId).then(
    () => log("The job ended before its task, which is now cancelled."),
    (/** @type {Error} */ error) => runner.showError(`The task could not be cancelled. ${error.message}`),
  );
}
