import type { Journal } from "./journal.ts";

/** Logs the messages that the task has not been given yet. */
export async function sayOnce(
  journal: Journal,
  level: "info" | "warning",
  messages: string[],
): Promise<void> {
  const unsaid = [...new Set(messages)].filter((message) => !journal.hasSaid(message));
  if (unsaid.length > 0)
    await journal.append(unsaid.map((message) => ({ type: "notice", data: { level, message } })));
}
