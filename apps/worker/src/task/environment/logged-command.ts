import { type EventData, type Variables, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Sandbox, ShellResult } from "@nightjar/sandbox";
import type { RunContext } from "../context.ts";

const SETUP_MINUTES = 30;

interface LiveCommand {
  channel: "setup" | "check";
  command: string;
  env: Variables;
  timeoutMinutes?: number;
}

export interface Ran {
  logged: EventData<"setup.finished">;
  /** Such as "failed with exit code 2". Null when it succeeded. */
  failure: string | null;
}

function failureOf({ ending, exitCode }: ShellResult, timeoutMinutes: number): string | null {
  return {
    timedOut: `did not finish in ${timeoutMinutes} minute${timeoutMinutes === 1 ? "" : "s"}`,
    outputLimit: "printed more than the output limit",
    aborted: "was stopped",
    exited: exitCode === 0 ? null : `failed with exit code ${exitCode}`,
  }[ending];
}

/** Runs one of the repo's own commands in the workspace, with its output live. */
export async function runLive(
  { journal, signal }: RunContext,
  sandbox: Sandbox,
  { channel, command, env, timeoutMinutes = SETUP_MINUTES }: LiveCommand,
): Promise<Ran> {
  const startedAt = performance.now();
  using live = journal.stream(channel);
  const result = await sandbox.shell({
    // As in CI, a line that fails ends it, though later ones might succeed.
    command: `set -e\n${command.replaceAll("\r\n", "\n")}`,
    cwd: WORKSPACE_DIR,
    env,
    timeoutMs: Math.ceil(timeoutMinutes * 60_000),
    signal,
    onOutput: (text) => live.write(text),
  });
  const { exitCode, ending, output } = result;
  const durationMs = Math.round(performance.now() - startedAt);
  return {
    logged: { exitCode, timedOut: ending === "timedOut", output, durationMs },
    failure: failureOf(result, timeoutMinutes),
  };
}
