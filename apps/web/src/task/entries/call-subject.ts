import { Todo, type ToolCall } from "@nightjar/protocol";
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
  todos: z.array(Todo).optional().catch(undefined),
  questions: z
    .array(z.object({ question: text }))
    .optional()
    .catch(undefined),
});

/** The fields that say what a call is about. A model's input may be anything, broken JSON included. */
export function knownInput({ input }: ToolCall): z.infer<typeof Input> {
  try {
    return Input.parse(JSON.parse(input));
  } catch {
    return {};
  }
}

export function callSubject(call: ToolCall): string {
  const { command, file_path, pattern, url, query, plan, todos, questions } = knownInput(call);
  if (todos) return todos.find(({ status }) => status === "in_progress")?.content ?? todoProgress(todos);
  if (plan)
    return (
      plan
        .trim()
        .split("\n", 1)[0]
        ?.replace(/^#+\s*/, "") ?? ""
    );
  return command ?? pattern ?? url ?? query ?? questions?.[0]?.question ?? repoPath(file_path ?? "");
}
