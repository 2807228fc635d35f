import type { BackgroundState } from "@nightjar/sandbox/contract";
import { z } from "zod";
import { defineTool, toolError } from "./define.ts";
import { Argument } from "./files/locate.ts";
import type { PreparedCall, Tool, ToolResult } from "./tool.ts";

function report(processId: string, state: BackgroundState | null): ToolResult {
  const details = { kind: "background", processId, running: state?.running ?? false } as const;
  if (!state) {
    const text = `There is no background process ${processId}. Processes end with their sandbox: start it again.`;
    return { ...toolError(text), details };
  }
  const { running, exitCode, output } = state;
  const ended = exitCode === null ? "Stopped." : `Ended with exit code ${exitCode}.`;
  const text = `${output.trimEnd() || "(no new output)"}\n[${running ? "Still running." : ended}]`;
  return { isError: false, text, details };
}

function processCall(
  tool: string,
  processId: string,
  act: () => Promise<BackgroundState | null>,
): PreparedCall {
  return {
    action: { kind: "other", tool },
    preview: async () => ({ kind: "text", text: `${tool} on the background process ${processId}` }),
    run: async () => report(processId, await act()),
  };
}

export const bashOutputTool: Tool = defineTool({
  name: "BashOutput",
  description: "Read what a background command has printed since the last read, and whether it still runs.",
  input: z.object({ bash_id: Argument }),
  changesFiles: true,
  prepare: async ({ bash_id }, { sandbox }) =>
    processCall("BashOutput", bash_id, () => sandbox.readBackground(bash_id)),
});

export const killShellTool: Tool = defineTool({
  name: "KillShell",
  description: "End a background command and its children.",
  input: z.object({ shell_id: Argument }),
  changesFiles: true,
  prepare: async ({ shell_id }, { sandbox }) =>
    processCall("KillShell", shell_id, () => sandbox.stopBackground(shell_id)),
});
