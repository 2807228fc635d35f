import { asInWorkspace, Todo, type ToolCall } from "@nightjar/protocol";
import { z } from "zod";
import { repoPath, todoProgress } from "../../lib/format.ts";

const text = z.string().optional().catch(undefined);
const Input = z.object({
  command: text,
  file_path: text,
  pattern: text,
  url: text,
  query: text,
  plan: text,
  skill: text,
  description: text,
  action: text,
  text,
  todos: z.array(Todo).optional().catch(undefined),
  questions: z
    .array(z.object({ question: text }))
    .optional()
    .catch(undefined),
});

/** Null for a tool that is not an MCP server's. */
export function mcpName({ name }: ToolCall): { server: string; tool: string } | null {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return server && tool ? { server, tool } : null;
}

/** The fields that say what a call is about. A model's input may be anything, broken JSON included. */
export function knownInput(call: ToolCall): z.infer<typeof Input> {
  try {
    // The same names can mean anything to an MCP server.
    return mcpName(call) ? {} : Input.parse(JSON.parse(call.input));
  } catch {
    return {};
  }
}

function memorySubject(call: ToolCall): string {
  const { action, text: note } = knownInput(call);
  return [action, note?.trim().split("\n", 1)[0]].filter(Boolean).join(": ");
}

export function callSubject(call: ToolCall): string {
  if (call.name === "Memory") return memorySubject(call);
  const { command, file_path, pattern, url, query, plan, todos, questions, skill, description } =
    knownInput(call);
  if (todos) return todos.find(({ status }) => status === "in_progress")?.content ?? todoProgress(todos);
  if (plan)
    return (
      plan
        .trim()
        .split("\n", 1)[0]
        ?.replace(/^#+\s*/, "") ?? ""
    );
  const named =
    mcpName(call)?.tool ?? command ?? pattern ?? url ?? query ?? questions?.[0]?.question ?? skill;
  return named ?? (file_path === undefined ? (description ?? "") : repoPath(asInWorkspace(file_path)));
}
