import { z } from "zod";
import { defineTool } from "./define.ts";
import type { Tool } from "./tool.ts";

const MAX_QUESTIONS = 4;
const MAX_OPTIONS = 8;

const AskedQuestion = z.object({
  question: z.string().min(1),
  header: z.string().default(""),
  options: z
    .array(z.object({ label: z.string().min(1), description: z.string().default("") }))
    .max(MAX_OPTIONS)
    .default([]),
  multiSelect: z.boolean().default(false),
});

const Questions = z
  .array(AskedQuestion)
  .min(1)
  .max(MAX_QUESTIONS)
  // Answers are keyed by the question's text.
  .refine(
    (all) => new Set(all.map(({ question }) => question)).size === all.length,
    "Ask each question once",
  );

export const askUserQuestionTool: Tool = defineTool({
  name: "AskUserQuestion",
  description:
    "Ask the person who gave the task. An answer may take hours, so ask only when a wrong guess would waste the work.",
  input: z.object({ questions: Questions }),
  changesFiles: false,
  async prepare({ questions }) {
    return {
      action: { kind: "other", tool: "AskUserQuestion" },
      questions,
      preview: async () => ({ kind: "text", text: questions.map(({ question }) => question).join("\n") }),
      async run({ answers = {} }) {
        const given = new Map(Object.entries(answers));
        const pairs = questions.map(
          ({ question }) => `${question}\nAnswer: ${given.get(question) || "none given, so decide yourself"}`,
        );
        return { isError: false, text: pairs.join("\n\n") };
      },
    };
  },
});
