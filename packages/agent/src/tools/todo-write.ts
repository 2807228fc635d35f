import { Todo } from "@nightjar/protocol";
import { z } from "zod";
import { defineTool } from "./define.ts";
import type { Tool } from "./tool.ts";

const MAX_TODOS = 100;

export const todoWriteTool: Tool = defineTool({
  name: "TodoWrite",
  description:
    "Replace your to-do list, which people follow. Use it for work of three or more parts, and keep it current.",
  input: z.object({ todos: z.array(Todo).max(MAX_TODOS) }),
  changesFiles: false,
  async prepare({ todos }) {
    const done = todos.filter(({ status }) => status === "completed").length;
    return {
      action: { kind: "other", tool: "TodoWrite" },
      preview: async () => ({ kind: "text", text: todos.map(({ content }) => content).join("\n") }),
      run: async () => ({
        isError: false,
        text: `The list is saved, with ${done} of ${todos.length} done.`,
        details: { kind: "todos", todos },
      }),
    };
  },
});
