import { readFileSync } from "node:fs";

/** @import { Runner } from "./job.js" */
/** @import { Verdict } from "@nightjar/protocol" */

/** @type {Verdict[]} */
const VERDICTS = ["verified", "noNewFailures", "review", "failing", "unchecked", "noChange"];
const DEFAULT_PASS = "verified, noNewFailures, noChange";
const DEFAULT_TIMEOUT_MINUTES = 55;
/** Five days, which is within what a timer can count. */
const MAX_TIMEOUT_MINUTES = 7200;

/**
 * @typedef {object} Inputs
 * @property {string} repo
 * @property {object} request What the service judges itself.
 * @property {boolean} wait
 * @property {number} timeoutMinutes
 * @property {"wait" | "deny" | "fail"} onApproval
 * @property {"cancel" | "leave"} ifUnfinished
 * @property {string[]} pass
 * @property {string | undefined} idempotencyKey
 */

/**
 * @param {Runner} runner
 * @param {string} name
 * @returns {string | undefined}
 */
function textOf(runner, name) {
  return process.env[runner.variableOf(name)]?.trim() || undefined;
}

/**
 * @param {Runner} runner
 * @param {string} name
 * @param {string} fault
 * @returns {never}
 */
function refuse(runner, name, fault) {
  throw new Error(`${runner.labelOf(name)} ${fault}.`);
}

/**
 * @template {string} Choice
 * @param {Runner} runner
 * @param {string} name
 * @param {[Choice, ...Choice[]]} choices The first is the default.
 * @returns {Choice}
 */
function choiceOf(runner, name, choices) {
  const text = textOf(runner, name) ?? choices[0];
  const choice = choices.find((each) => each === text.toLowerCase());
  return choice ?? refuse(runner, name, `must be one of ${choices.join(", ")}, not "${text}"`);
}

/**
 * @param {Runner} runner
 * @param {string} name
 * @returns {number | undefined}
 */
function numberOf(runner, name) {
  const text = textOf(runner, name);
  if (text === undefined) return undefined;
  const number = Number(text);
  return number > 0 && number < Infinity
    ? number
    : refuse(runner, name, `must be a number above 0, not "${text}"`);
}

/**
 * @param {Runner} runner
 * @returns {string}
 */
function promptOf(runner) {
  const file = textOf(runner, "prompt-file");
  let fromFile;
  try {
    fromFile =
      file && new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file)).replaceAll("\r\n", "\n");
  } catch (error) {
    refuse(runner, "prompt-file", `must name a UTF-8 file (${/** @type {Error} */ (error).message})`);
  }
  const prompt = [textOf(runner, "prompt"), fromFile?.trim()].filter(Boolean).join("\n\n");
  // GitLab expands variables inside variables, so text from outside could bring the token in.
  if (prompt.includes(serverOf(runner).token)) refuse(runner, "prompt", "holds the token, and was not sent");
  return prompt || refuse(runner, "prompt", `is empty. Set it, or ${runner.labelOf("prompt-file")}`);
}

/**
 * @param {Runner} runner
 * @returns {{ url: string, token: string }}
 */
export function serverOf(runner) {
  const url = URL.parse(textOf(runner, "url") ?? "");
  if (url?.protocol !== "https:" && url?.protocol !== "http:")
    refuse(runner, "url", "must be the server's address, such as https://nightjar.example.com");
  const token = textOf(runner, "token") ?? refuse(runner, "token", "is empty. Does this job get the secret?");
  if (!/^[!-~]+$/.test(token)) refuse(runner, "token", "must be one word of printable ASCII");
  return { url: url.origin, token };
}

/**
 * @param {Runner} runner
 * @returns {Inputs}
 */
export function readInputs(runner) {
  const pass = (textOf(runner, "pass") ?? DEFAULT_PASS).split(/[\s,]+/).filter(Boolean);
  const unknown = pass.find((word) => !VERDICTS.some((verdict) => verdict === word));
  if (unknown) refuse(runner, "pass", `names "${unknown}", which is not one of ${VERDICTS.join(", ")}`);
  const timeoutMinutes = numberOf(runner, "timeout-minutes") ?? DEFAULT_TIMEOUT_MINUTES;
  if (timeoutMinutes > MAX_TIMEOUT_MINUTES)
    refuse(runner, "timeout-minutes", `must be at most ${MAX_TIMEOUT_MINUTES}`);
  return {
    repo: textOf(runner, "repo") ?? runner.repoUrl ?? refuse(runner, "repo", "is empty"),
    request: {
      prompt: promptOf(runner),
      baseBranch: textOf(runner, "base-branch") ?? (textOf(runner, "repo") ? undefined : runner.branch),
      mode: textOf(runner, "mode"),
      model: textOf(runner, "model"),
      limits: { maxUsd: numberOf(runner, "max-usd"), maxSteps: numberOf(runner, "max-steps") },
    },
    wait: choiceOf(runner, "wait", ["true", "false"]) === "true",
    timeoutMinutes,
    onApproval: choiceOf(runner, "on-approval", ["wait", "deny", "fail"]),
    ifUnfinished: choiceOf(runner, "if-unfinished", ["cancel", "leave"]),
    pass,
    idempotencyKey: textOf(runner, "idempotency-key"),
  };
}
