import { setTimeout as sleep } from "node:timers/promises";
import { clipMiddle, failWith, type Pause } from "@nightjar/agent";
import {
  DEFAULT_READY_SECONDS,
  SERVICE_DIR_VARIABLE,
  type Service,
  type Variables,
  WORKSPACE_DIR,
} from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import type { RunContext } from "../context.ts";
import { secretVariables } from "../secret-variables.ts";

/** Every sandbox starts with an empty /tmp, so no data outlives one. */
const SERVICES_DIR = "/tmp/services";
const NOT_FOUND = 127;
const POLL_MS = 50;
const LOGGED_CHARS = 8000;

interface Start {
  /** Ends a sentence about the service. Null when it is ready. */
  failure: string | null;
  output: string;
}

function script(text: string): string {
  return `set -e\n${text.replaceAll("\r\n", "\n")}`;
}

function endingOf(exitCode: number | null): string {
  if (exitCode === null) return "was killed";
  return exitCode === NOT_FOUND
    ? "needs a program that the sandbox lacks: add it to the image or, under bubblewrap, to the worker's machine"
    : `ended with exit code ${exitCode}`;
}

export async function startService(
  { journal, secrets, signal }: RunContext,
  { sandbox, variables }: { sandbox: Sandbox; variables: Variables },
  service: Service,
): Promise<Start> {
  const { name, command, ready, readySeconds = DEFAULT_READY_SECONDS } = service;
  const place = {
    cwd: WORKSPACE_DIR,
    env: {
      ...variables,
      ...secretVariables(secrets, "agent"),
      [SERVICE_DIR_VARIABLE]: `${SERVICES_DIR}/${name}`,
    },
  };
  const processId = await sandbox.startBackground({
    ...place,
    command: script(`mkdir -p -m 700 "$${SERVICE_DIR_VARIABLE}"\n${command}`),
  });
  const deadline = performance.now() + readySeconds * 1000;
  let output = "";
  for (;;) {
    const timeoutMs = Math.max(1000, Math.ceil(deadline - performance.now()));
    const check = await sandbox.shell({ ...place, command: script(ready), timeoutMs, signal });
    const state = await sandbox.readBackground(processId);
    signal.throwIfAborted();
    output = clipMiddle(journal.mask(output + (state?.output ?? "")), LOGGED_CHARS);
    // One that ends with 0 may have left a daemon.
    if (state && !state.running && state.exitCode !== 0) return { failure: endingOf(state.exitCode), output };
    if (check.ending === "exited" && check.exitCode === 0) return { failure: null, output };
    if (performance.now() >= deadline) {
      const said =
        check.output.trim() &&
        `[The readiness check said: ${clipMiddle(journal.mask(check.output.trim()), LOGGED_CHARS)}]\n`;
      return { failure: `was not ready after ${readySeconds} s`, output: output + said };
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** In order, each once the one before is ready. Only a task whose agent has done nothing yet fails for one. */
export async function startServices(
  run: RunContext,
  sandbox: Sandbox,
  variables: Variables,
): Promise<Pause | null> {
  const { journal, repo, task } = run;
  for (const service of repo.services) {
    const { name } = service;
    const startedAt = performance.now();
    const { failure, output } = await startService(run, { sandbox, variables }, service);
    const durationMs = Math.round(performance.now() - startedAt);
    const why = failure ? `${output}[It ${failure}.]\n` : output;
    await journal.append([
      { type: "service.started", data: { name, ready: !failure, output: why, durationMs } },
    ]);
    if (!failure || task.kind === "rehearsal") continue;
    if (!journal.work.checkpoint || journal.state.replies === 0)
      return failWith("service", `The service ${name} ${failure}. See its log, mend the cause, and retry.`);
    // The agent's own changes may be the cause, and only it can mend those.
    const text = `The service ${name} ${failure}. It is started with: ${service.command}`;
    await journal.append([{ type: "context.added", data: { kind: "restart", text } }]);
  }
  return null;
}

/** For the briefing. */
export function describeServices(services: Service[]): string[] {
  if (services.length === 0) return [];
  const named = services.map(({ name, variables = {} }) => {
    const names = Object.keys(variables);
    return names.length > 0 ? `${name} (see ${names.map((each) => `$${each}`).join(", ")})` : name;
  });
  return [
    `These services run on localhost, and started with no data: ${named.join(", ")}. There is no Docker.`,
  ];
}
