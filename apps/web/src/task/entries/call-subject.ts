import type { ToolCall } from "@nightjar/protocol";
import { z } from "zod";
import { repoPath } from "../../lib/format.ts";

const text = z.string().optional().catch(undefined);
const Input = z.object({ command: text, file_path: text, pattern: text, url: text });

/** The fields that say what a call is about. A model's input may be anything, broken JSON included. */
export function knownInput({ input }: ToolCall): z.infer<typeof Input> {
  try {
    return Input.parse(JSON.parse(input));
  } catch {
    return {};
  }
}

export function callSubject(call: ToolCall): string {
  const { command, file_path, pattern, url } = knownInput(call);
  return command ?? pattern ?? url ?? repoPath(file_path ?? "");
}
