import type { SearchSettings } from "@nightjar/protocol";
import { agentTool } from "./agent.ts";
import { askUserQuestionTool } from "./ask-user-question.ts";
import { bashOutputTool, killShellTool } from "./background.ts";
import { bashTool } from "./bash.ts";
import { editTool } from "./edit.ts";
import { exitPlanModeTool } from "./exit-plan-mode.ts";
import { withFileTimeout } from "./files/timeout.ts";
import { globTool } from "./glob.ts";
import { grepTool } from "./grep.ts";
import { readTool } from "./read.ts";
import { todoWriteTool } from "./todo-write.ts";
import type { Tool } from "./tool.ts";
import { webFetchTool } from "./web-fetch.ts";
import { createWebSearchTool } from "./web-search.ts";
import { writeTool } from "./write.ts";

export const BUILT_IN_TOOLS: Tool[] = [
  ...[readTool, editTool, writeTool, globTool, grepTool].map(withFileTimeout),
  bashTool,
  bashOutputTool,
  killShellTool,
  webFetchTool,
  todoWriteTool,
  agentTool,
  askUserQuestionTool,
  // In every mode, since the list is frozen and a task can be put in plan mode later.
  exitPlanModeTool,
];

export function toolsFor(search: SearchSettings | null): Tool[] {
  return search ? [...BUILT_IN_TOOLS, createWebSearchTool(search)] : BUILT_IN_TOOLS;
}
