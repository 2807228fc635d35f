import { z } from "zod";
import { defineTool } from "./define.ts";
import type { Tool } from "./tool.ts";

const MAX_PLAN_CHARS = 100_000;

export const exitPlanModeTool: Tool = defineTool({
  name: "ExitPlanMode",
  description: "Only in plan mode: ask a person to approve your plan, in Markdown.",
  input: z.object({ plan: z.string().trim().min(1).max(MAX_PLAN_CHARS) }),
  changesFiles: false,
  async prepare({ plan }) {
    return {
      action: { kind: "other", tool: "ExitPlanMode" },
      plan,
      preview: async () => ({ kind: "text", text: plan }),
      run: async () => ({ isError: false, text: "The plan is approved. Carry it out." }),
    };
  },
});
