import { defineTool, MAX_RESULT_CHARS, type Tool, type ToolResult, toolError } from "@nightjar/agent";
import { MEMORY_LIMITS } from "@nightjar/protocol";
import { memoryProblem, tidyMarkdown, withEntry, withReplaced } from "@nightjar/repo-config";
import { z } from "zod";
import type { RunContext } from "../context.ts";

const Input = z.object({
  action: z.enum(["add", "replace", "read"]),
  text: z
    .string()
    .max(MEMORY_LIMITS.entryChars)
    .optional()
    .describe("The note. For read, a word to look for"),
  old_text: z.string().optional().describe("For replace: the exact text. Empty text removes it"),
});
type Input = z.infer<typeof Input>;

async function read({ store, lease, repo }: RunContext, word: string): Promise<ToolResult> {
  const { text } = await lease.withRetries(() => store.memories.get(repo.id));
  const found = text
    .split("\n")
    .filter((line) => line.toLowerCase().includes(word.toLowerCase()))
    .join("\n");
  const rest = found.length > MAX_RESULT_CHARS ? "\n[There is more: give a word to look for.]" : "";
  return {
    isError: false,
    text: found.slice(0, MAX_RESULT_CHARS) + rest || "Memory holds nothing of the kind.",
  };
}

/** Not retried: a replacement that was stored, and whose answer was lost, must not be made twice. */
async function write({ store, repo, task, journal }: RunContext, input: Input): Promise<ToolResult> {
  const text = journal.mask(tidyMarkdown(input.text ?? "")).trim();
  let problem: string | null = null;
  const saved = await store.memories.update(
    repo.id,
    { task: { id: task.id, title: task.title } },
    (current) => {
      const changed =
        input.action === "add" ? withEntry(current, text) : withReplaced(current, input.old_text ?? "", text);
      if (changed === null)
        problem = "old_text must match exactly one place. Read the memory, and try again.";
      else problem = memoryProblem(changed)?.concat(" Replace or remove older notes first.") ?? null;
      return changed === null || problem ? current : changed;
    },
  );
  if (problem) return toolError(problem);
  const { loadedLines, loadedChars } = MEMORY_LIMITS;
  const isLong = saved.text.split("\n").length > loadedLines || saved.text.length > loadedChars;
  const advice = isLong
    ? ` Only its first ${loadedLines} lines or ${loadedChars} characters load at a task's start, so shorten it.`
    : "";
  return { isError: false, text: `The memory is saved.${advice}` };
}

export function memoryTool(run: RunContext): Tool {
  return defineTool({
    name: "Memory",
    description:
      "Notes that later tasks on this repository start with. Add a lasting fact that was hard to find, " +
      "or that a person asks you to remember. Never add this task's progress.",
    input: Input,
    changesFiles: false,
    async prepare(input) {
      const { action, text = "", old_text: oldText = "" } = input;
      if (action === "add" && text.trim() === "") return toolError("Give the note as text.");
      if (action === "replace" && oldText.trim() === "")
        return toolError("Give the text to replace as old_text.");
      return {
        action: { kind: "other", tool: "Memory", subject: action },
        preview: async () => ({
          kind: "text",
          text: [`Memory: ${action}`, oldText, text].filter(Boolean).join("\n\n"),
        }),
        run: () => (action === "read" ? read(run, text) : write(run, input)),
      };
    },
  });
}
