import { WORKSPACE_DIR } from "@nightjar/protocol";
import { SandboxFileError, type ShellResult } from "@nightjar/sandbox/contract";
import { z } from "zod";
import { defineTool } from "./define.ts";
import type { Tool, ToolContext, ToolResult } from "./tool.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;
const MAX_COMMAND_CHARS = 100_000;

const Command = z
  .string()
  .refine((command) => command.trim() !== "", "Cannot be empty")
  // Bash drops NUL, so it would run something other than what was judged.
  .refine((command) => !command.includes("\0"), "Cannot hold a NUL character")
  .refine((command) => command.length <= MAX_COMMAND_CHARS, "Too long: Write a script, and run that");

interface Timeout {
  ms: number;
  /** What the model is told when it is reached. */
  note: string;
}

function timeoutOf(askedMs: number | undefined, policyMs: number | undefined): Timeout {
  const ms = Math.ceil(
    Math.min(askedMs || (policyMs ?? DEFAULT_TIMEOUT_MS), policyMs ?? MAX_TIMEOUT_MS, MAX_TIMEOUT_MS),
  );
  const stopped = `Stopped after ${ms} ms`;
  if (policyMs !== undefined && ms >= policyMs)
    return { ms, note: `${stopped}, the limit that permissions.timeouts.bash sets. Do less in one command.` };
  if (ms === MAX_TIMEOUT_MS) return { ms, note: `${stopped}, the longest timeout. Set run_in_background.` };
  return { ms, note: `${stopped}. Set a longer timeout (in milliseconds), or run_in_background.` };
}

function endingNote({ ending, exitCode }: ShellResult, timeout: Timeout): string | null {
  switch (ending) {
    case "exited":
      return exitCode === 0 ? null : `Exit code ${exitCode}.`;
    case "timedOut":
      return timeout.note;
    case "aborted":
      return "Stopped before it finished.";
    case "outputLimit":
      return "Stopped for printing too much. Filter the output, or send it to a file.";
  }
}

function resultOf(result: ShellResult, startedIn: string, timeout: Timeout): ToolResult {
  const { output, exitCode, ending, cwd } = result;
  const failure = endingNote(result, timeout);
  const notes = [failure, cwd !== startedIn && `The folder is now ${cwd}.`].filter(Boolean);
  return {
    isError: failure !== null,
    text: [output.trimEnd() || "(no output)", ...notes.map((note) => `[${note}]`)].join("\n"),
    details: { kind: "shell", exitCode, timedOut: ending === "timedOut", cwd },
  };
}

/** A command such as `rm -r *` was meant and judged for its own folder, so it must not run in another. */
async function leaveLostFolder({
  sandbox,
  cwd,
  root = WORKSPACE_DIR,
}: ToolContext): Promise<ToolResult | null> {
  if (cwd === WORKSPACE_DIR) return null;
  try {
    if ((await sandbox.stat(cwd)).type === "directory") return null;
  } catch (error) {
    if (!(error instanceof SandboxFileError)) throw error;
  }
  return {
    isError: true,
    text: `The folder ${cwd} is gone, so nothing ran. The folder is now ${root}: call Bash again from there.`,
    details: { kind: "shell", exitCode: null, timedOut: false, cwd: root },
  };
}

async function startInBackground(
  command: string,
  { sandbox, cwd, variables }: ToolContext,
): Promise<ToolResult> {
  const processId = await sandbox.startBackground({ command, cwd, env: variables });
  return {
    isError: false,
    text: `Started with the id ${processId}. BashOutput reads its output, and KillShell ends it.`,
    details: { kind: "background", processId, running: true },
  };
}

export const bashTool: Tool = defineTool({
  name: "Bash",
  description:
    "Run a command in a fresh bash with no terminal or input. The folder carries over to the next call; " +
    `variables do not. timeout is in milliseconds: ${DEFAULT_TIMEOUT_MS} by default, ${MAX_TIMEOUT_MS} at most. ` +
    "Set run_in_background for servers and longer jobs. Prefer Read, Edit, Glob and Grep for files.",
  input: z.object({
    command: Command,
    description: z.string().optional().describe("What it does, in a few words"),
    timeout: z.number().min(0).optional(),
    run_in_background: z.boolean().optional(),
  }),
  changesFiles: true,
  async prepare({ command, timeout: askedMs, run_in_background }, context) {
    const { sandbox, cwd, variables: env, signal } = context;
    const timeout = timeoutOf(askedMs, context.timeouts.bashMs);
    return {
      action: { kind: "shell", tool: "Bash", command, cwd },
      preview: async () => ({ kind: "command", command, cwd }),
      async run({ onOutput }) {
        const moved = await leaveLostFolder(context);
        if (moved) return moved;
        if (run_in_background) return startInBackground(command, context);
        const result = await sandbox.shell({ command, cwd, env, timeoutMs: timeout.ms, signal, onOutput });
        return resultOf(result, cwd, timeout);
      },
    };
  },
});
