import { askUserQuestionTool } from "./ask-user-question.ts";
import { bashOutputTool, killShellTool } from "./background.ts";
import { bashTool } from "./bash.ts";
import { editTool } from "./edit.ts";
import { globTool } from "./glob.ts";
import { grepTool } from "./grep.ts";
import { readTool } from "./read.ts";
import { todoWriteTool } from "./todo-write.ts";
import type { Tool } from "./tool.ts";
import { webFetchTool } from "./web-fetch.ts";
import { writeTool } from "./write.ts";

export const BUILT_IN_TOOLS: Tool[] = [
  readTool,
  editTool,
  writeTool,
  globTool,
  grepTool,
  bashTool,
  bashOutputTool,
  killShellTool,
  webFetchTool,
  todoWriteTool,
  askUserQuestionTool,
];
