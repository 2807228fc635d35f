import { z } from "zod";
import { defineTool, toolError } from "./define.ts";
import { type Change, changeCall, MAX_WHOLE_FILE_BYTES } from "./files/change.ts";
import { isBinary, type TextFile, withoutBom } from "./files/encoding.ts";
import { withLf } from "./files/lines.ts";
import { FilePath, locate } from "./files/locate.ts";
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

function planEdit(path: string, file: TextFile, input: z.infer<typeof EditInput>): Change | ToolResult {
  const { text, bomBytes } = file;
  const lfText = withLf(text);
  const replaceAll = input.replace_all ?? false;
  let search = input.old_string.replaceAll("\r\n", "\n").toWellFormed();
  let replacement = input.new_string.replaceAll("\r\n", "\n");
  // The file's own BOM is hidden and kept, so one that the model sends with the first line would double it.
  if (bomBytes > 0 && withoutBom(search) !== "" && lfText.startsWith(withoutBom(search)))
    [search, replacement] = [withoutBom(search), withoutBom(replacement)];
  if (isBinary(text)) return toolError(`${path} is a binary file. Use Bash to change it.`);
  if (search === "") return toolError("old_string is empty. Quote the text to replace, or use Write.");
  if (search === replacement)
    return toolError(
      "old_string and new_string are the same, line endings aside. Put the changed text in new_string, or convert endings with Bash.",
    );

  const starts = findMatches(
    lfText,
    search,
    !replaceAll,
    (replaceAll ? MAX_REPLACEMENTS : MAX_NAMED_MATCHES) + 1,
  );
  if (starts.length === 0)
    return toolError(
      `old_string is not in ${path}, so nothing changed. ${explainMiss(lfText, search, replacement)}`,
    );
  const where = `${starts.length === 1 ? "line" : "lines"} ${linesOf(lfText, starts)}`;
  if (starts.length > 1 && !replaceAll) {
    const advice = "Include a neighbouring line to pick one, or set replace_all.";
    const count = starts.length > MAX_NAMED_MATCHES ? `more than ${MAX_NAMED_MATCHES}` : starts.length;
    return toolError(`old_string matches ${count} times, at ${where}. ${advice}`);
  }
  if (starts.length > MAX_REPLACEMENTS || starts.length * replacement.length > MAX_WHOLE_FILE_BYTES)
    return toolError("These replacements are too many or too long for Edit. Use Bash.");
  return { splices: splicesFor(text, starts, search, replacement), summary: `Edited ${path} at ${where}.` };
}

export const editTool: Tool = defineTool({
  name: "Edit",
  description:
    "Replace old_string with new_string in a file that you have read. old_string must match exactly, " +
    "without Read's line numbers, and only once unless replace_all is set.",
  input: EditInput,
  changesFiles: true,
  async prepare(input, context) {
    const place = await locate(input.file_path, context);
    return changeCall("Edit", place, context, (file) =>
      place.type === "missing"
        ? toolError(`${place.path} does not exist. Glob finds files by name, and Write creates one.`)
        : planEdit(place.path, file, input),
    );
  },
});
