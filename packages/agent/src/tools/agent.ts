import { INPUT_LIMITS } from "@nightjar/protocol";
import { z } from "zod";
import { BUILT_IN_TYPES, DEFAULT_TYPE } from "../subagents/types.ts";
import { defineTool } from "./define.ts";
import type { Tool } from "./tool.ts";

export const AGENT_TOOL = "Agent";

export const agentTool: Tool = defineTool({
  name: AGENT_TOOL,
  description:
    "Give a large, separate part of the work to a subagent. It sees only your prompt, and you get only its summary. " +
    "Calls in one reply run at once. Give writers that run at once isolation: each then has its own copy of the " +
    `files, which is merged back. subagent_type: ${BUILT_IN_TYPES}`,
  input: z.object({
    description: z.string().max(INPUT_LIMITS.noteChars).describe("The job, in a few words"),
    prompt: z.string().trim().min(1).max(INPUT_LIMITS.messageChars),
    subagent_type: z.string().max(INPUT_LIMITS.nameChars).optional(),
    model: z.string().max(INPUT_LIMITS.nameChars).optional(),
    isolation: z.literal("worktree").optional(),
  }),
  changesFiles: false,
  async prepare({ subagent_type, ...job }) {
    const type = subagent_type || DEFAULT_TYPE;
    return {
      action: { kind: "other", tool: AGENT_TOOL, subject: type },
      assignment: { type, ...job },
      preview: async () => ({ kind: "text", text: `${type}: ${job.prompt}` }),
      run: async () => ({ isError: false, text: "Started." }),
    };
  },
});
