import { z } from "zod";
import { defineTool, toolError } from "./define.ts";
import { type Change, changeCall, MAX_WHOLE_FILE_BYTES } from "./files/change.ts";
import { isBinary, withoutBom } from "./files/encoding.ts";
import { withLf } from "./files/lines.ts";
import { FilePath, locate, notAFile } from "./files/locate.ts";
import { explainMiss } from "./files/miss.ts";
import { findMatches, splicesFor } from "./files/splice.ts";
import type { Tool, ToolResult } from "./tool.ts";

const MAX_NAMED_MATCHES = 10;
const MAX_REPLACEMENTS = 10_000;

const EditInput = z.object({
  file_path: FilePath,
  old_string: z.string(),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});

function linesOf(text: string, starts: number[]): string {
  const named = starts.slice(0, MAX_NAMED_MATCHES).map((start) => text.slice(0, start).split("\n").length);
  return [...new Set(named)].join(", ") + (starts.length > MAX_NAMED_MATCHES ? " and later" : "");
}

function planEdit(path: string, text: string, input: z.infer<typeof EditInput>): Change | ToolResult {
  const { old_string: oldString, new_string: newString, replace_all: replaceAll = false } = input;
  const search = withLf(withoutBom(oldString)).toWellFormed();
  const replacement = withLf(withoutBom(newString));
  if (isBinary(text)) return toolError(`${path} is a binary file. Use Bash to change it.`);
  if (search === "") return toolError("old_string is empty. Quote the text to replace, or use Write.");
  if (search === replacement)
    return toolError("old_string and new_string are the same, line endings aside. Nothing changed.");

  const lfText = withLf(text);
  const starts = findMatches(lfText, search, !replaceAll);
  if (starts.length === 0)
    return toolError(`old_string is not in ${path}, so nothing changed. ${explainMiss(lfText, search)}`);
  const where = `${starts.length === 1 ? "line" : "lines"} ${linesOf(lfText, starts)}`;
  if (starts.length > 1 && !replaceAll) {
    const advice = "Include a neighbouring line to pick one, or set replace_all.";
    return toolError(`old_string matches ${starts.length} times, at ${where}. ${advice}`);
  }
  if (starts.length > MAX_REPLACEMENTS || starts.length * replacement.length > MAX_WHOLE_FILE_BYTES)
    return toolError(`${starts.length} replacements are too many for Edit. Use Bash.`);
  return { splices: splicesFor(text, starts, search, replacement), summary: `Edited ${path} at ${where}.` };
}

export const editTool: Tool = defineTool({
  name: "Edit",
  description:
    "Replace old_string with new_string in a file. old_string must match exactly, without Read's line " +
    "numbers, and only once unless replace_all is set.",
  input: EditInput,
  changesFiles: true,
  async prepare(input, context) {
    const place = await locate(input.file_path, context);
    return changeCall("Edit", place, context, ({ text }) =>
      place.type === "missing" ? notAFile(place) : planEdit(place.path, text, input),
    );
  },
});
