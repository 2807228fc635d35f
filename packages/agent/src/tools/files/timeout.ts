import { toolError } from "../define.ts";
import type { Tool, ToolResult } from "../tool.ts";

function timedOut({ definition, changesFiles }: Tool, timeoutMs: number): ToolResult {
  const advice = changesFiles ? "Read the file to see whether it was changed." : "Ask for less at a time.";
  return toolError(
    `${definition.name} was stopped after ${timeoutMs / 1000} s, the limit that permissions.timeouts.fileIo sets. ${advice}`,
  );
}

/** Bounds each part of a call by the policy's `fileIo`: finding the file, the preview, and the run. */
export function withFileTimeout(tool: Tool): Tool {
  return {
    ...tool,
    async prepare(input, context) {
      const timeoutMs = context.timeouts.fileIoMs;
      if (timeoutMs === undefined) return tool.prepare(input, context);
      const late = new AbortController();
      const bounded = async <Value>(work: Promise<Value>): Promise<Value | ToolResult> => {
        const { promise: overdue, resolve } = Promise.withResolvers<ToolResult>();
        using _timer = setTimeout(() => {
          resolve(timedOut(tool, timeoutMs));
          late.abort();
        }, timeoutMs);
        return await Promise.race([work, overdue]);
      };
      const signal = AbortSignal.any([context.signal, late.signal]);
      const call = await bounded(tool.prepare(input, { ...context, signal }));
      if ("isError" in call) return call;
      return {
        ...call,
        preview: () => bounded(call.preview()),
        run: (options) => bounded(call.run(options)),
      };
    },
  };
}
