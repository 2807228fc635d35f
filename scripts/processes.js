import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { createInterface } from "node:readline/promises";

/** @import { ChildProcess } from "node:child_process" */

const STOP_SIGNALS = /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]);
const PROGRESS_EVERY_MS = 10_000;
const KEPT_OUTPUT_CHARS = 6000;

const stopper = new AbortController();
const stop = () => stopper.abort();
for (const signal of STOP_SIGNALS) process.on(signal, stop);
// A closed terminal must not end this process before what it started.
process.stderr.on("error", () => {});

/** Aborts when the bootstrap is asked to end. */
export const stopping = stopper.signal;

/**
 * Standard output belongs to the command that the bootstrap runs.
 * @param {string} message
 * @returns {void}
 */
export function tell(message) {
  process.stderr.write(`${message}\n`);
}

/**
 * For a command that goes on in this process, and hears of a stop by itself.
 * @returns {void}
 */
export function releaseSignals() {
  stopping.throwIfAborted();
  for (const signal of STOP_SIGNALS) process.off(signal, stop);
}

/**
 * @param {unknown} error
 * @returns {never}
 */
export function exitWith(error) {
  tell(stopping.aborted ? "Stopped." : error instanceof Error ? error.message : String(error));
  process.exit(1);
}

/**
 * @param {string} question
 * @returns {Promise<boolean>} Only a typed yes is one.
 */
export async function ask(question) {
  const lines = createInterface({ input: process.stdin, terminal: false });
  process.stderr.write(`${question} [y/N] `);
  const ended = once(lines, "close").then(() => [""]);
  const [answer] = await Promise.race([once(lines, "line", { signal: stopping }), ended]);
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}

/**
 * @param {ChildProcess} child
 * @param {(signal: NodeJS.Signals) => void} passOn
 * @returns {Promise<number>} The exit code, as a shell gives it.
 */
async function untilClosed(child, passOn) {
  for (const signal of STOP_SIGNALS) process.on(signal, passOn);
  try {
    const [code, signal] = /** @type {[number | null, NodeJS.Signals]} */ (await once(child, "close"));
    return code ?? 128 + constants.signals[signal];
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, passOn);
  }
}

/**
 * @param {ChildProcess} leader
 * @returns {void}
 */
function endGroup({ pid }) {
  try {
    if (pid) process.kill(-pid, "SIGTERM");
  } catch {
    // It has ended already.
  }
}

/**
 * Runs one step of the set-up and says how long it has taken. Its own output is shown only if it fails.
 * @param {string} title
 * @param {string[]} command
 * @param {{cwd?: string, silentForMs?: number, usesTerminal?: boolean}} [options]
 * @returns {Promise<void>}
 */
export async function runStep(title, [program = "", ...args], { cwd, silentForMs = 0, usesTerminal } = {}) {
  stopping.throwIfAborted();
  const began = performance.now();
  const elapsed = () => `${Math.round((performance.now() - began) / 1000)} s`;
  let isAnnounced = false;
  const announce = () => {
    if (!isAnnounced) tell(`${title}...`);
    isAnnounced = true;
  };
  const timers = [setTimeout(announce, silentForMs)];
  if (silentForMs === 0) announce();
  if (!usesTerminal) timers.push(setInterval(() => tell(`  ${elapsed()}`), PROGRESS_EVERY_MS));

  // In a group of its own, so that a stop reaches all that it started. But sudo needs the terminal's.
  const child = usesTerminal
    ? spawn(program, args, { cwd, stdio: ["inherit", 2, 2] })
    : spawn(program, args, { cwd, stdio: ["ignore", "pipe", "pipe"], detached: true });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text) => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARS);
    });
  }
  const code = await untilClosed(child, () => (usesTerminal ? child.kill() : endGroup(child))).finally(() =>
    timers.forEach(clearTimeout),
  );
  stopping.throwIfAborted();
  if (code !== 0) throw new Error(`${output.trim()}\n${title} failed, with exit code ${code}.`.trim());
  if (isAnnounced) tell(`  done in ${elapsed()}`);
}

/**
 * Runs a command as if in this process's place: it gets the terminal and every request to stop.
 * @param {string[]} command
 * @param {{cwd: string, lifeline?: boolean}} options
 * @returns {Promise<number>} The exit code.
 */
export function runInForeground([program = "", ...args], { cwd, lifeline }) {
  stopping.throwIfAborted();
  const child = spawn(program, args, { cwd, stdio: lifeline ? [0, 1, 2, "ipc"] : "inherit" });
  return untilClosed(child, (signal) => child.kill(signal));
}
