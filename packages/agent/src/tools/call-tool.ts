import { CALL_TOOL } from "@nightjar/protocol";
import { z } from "zod";
import { defineTool, toolError } from "./define.ts";
import type { Tool } from "./tool.ts";

/** The fixed way to every tool whose schema is loaded later. The loop unwraps a valid call before it gets here. */
export const callTool: Tool = defineTool({
  name: CALL_TOOL,
  description: "Call a tool that ToolSearch found, by its name and with input that fits its schema.",
  input: z.object({ name: z.string().min(1), input: z.record(z.string(), z.unknown()).optional() }),
  changesFiles: false,
  prepare: async ({ name }) => toolError(`${name} cannot be called through CallTool.`),
});
