import { z } from "zod";
import { defineTool, MAX_RESULT_CHARS, toolError } from "./define.ts";
import { MAX_WHOLE_FILE_BYTES } from "./files/change.ts";
import { decode, isBinary } from "./files/encoding.ts";
import { viewBinary } from "./files/image.ts";
import { linesWithin, MAX_LINE_CHARS, numbered, splitLines } from "./files/lines.ts";
import { FilePath, locate, notAFile, type Place } from "./files/locate.ts";
import type { Tool, ToolContext, ToolResult } from "./tool.ts";

const DEFAULT_LINES = 2000;
const LARGE_FILE_WINDOW_BYTES = 1024 * 1024;
const SEEK_TIMEOUT_MS = 60_000;

interface Range {
  first: number;
  count: number;
}

/** `lines` start at the range's first line. `total` is unknown until a large file's end is in sight. */
function page(
  { path }: Place,
  lines: string[],
  { first, count }: Range,
  total: number | null,
  { mask }: ToolContext,
): ToolResult {
  if (total === 0) return { isError: false, text: `${path} is empty.` };
  if (lines.length === 0)
    return toolError(
      `${path} ends before line ${first}${total ? `, at ${total}` : ""}. Use a smaller offset.`,
    );
  const asked = lines
    .slice(0, Math.min(count, MAX_RESULT_CHARS))
    .map((line, index) => numbered(line.length > MAX_LINE_CHARS ? mask(line) : line, first + index));
  const shown = linesWithin(asked, MAX_RESULT_CHARS);
  const next = first + shown.length;
  if (lines.slice(0, shown.length).some((line) => line.length > MAX_LINE_CHARS))
    shown.push("[Long lines are cut. Grep, or cut -c in Bash, shows other parts of them.]");
  if (total === null || next <= total)
    shown.push(`[Lines ${first} to ${next - 1} of ${total ?? "a large file"}. Go on with offset ${next}.]`);
  return { isError: false, text: shown.join("\n") };
}

async function readWhole(place: Place, range: Range, context: ToolContext): Promise<ToolResult> {
  const bytes = await context.sandbox.readFile(place.realPath, { offset: 0, length: MAX_WHOLE_FILE_BYTES });
  const { text } = decode(bytes);
  if (isBinary(text)) return viewBinary(place.path, place.size, bytes);
  const lines = splitLines(text);
  return page(place, lines.slice(range.first - 1), range, lines.length, context);
}

/** The sandbox skips to the first line, so only a window of the file crosses the link. */
async function readLarge(place: Place, range: Range, context: ToolContext): Promise<ToolResult> {
  const { sandbox, signal } = context;
  const { exitCode, ending, stdout, stderr } = await sandbox.exec({
    argv: ["tail", "-n", `+${range.first}`, "--", place.realPath],
    maxOutputBytes: LARGE_FILE_WINDOW_BYTES,
    timeoutMs: SEEK_TIMEOUT_MS,
    signal,
  });
  if (ending !== "outputLimit" && exitCode !== 0)
    return toolError(`Could not reach line ${range.first} of ${place.path}. Use Bash. ${stderr}`);
  const isCut = ending === "outputLimit";
  // Half a character at the window's end would make all of it pass for another encoding.
  const end = isCut ? stdout.findLastIndex((byte) => (byte & 0xc0) !== 0x80) : stdout.length;
  const lines = splitLines(decode(stdout.subarray(0, end)).text);
  if (isBinary(lines.slice(0, range.count).join("\n"))) return viewBinary(place.path, place.size, stdout);
  if (isCut && lines.length > 1) lines.pop();
  return page(
    place,
    lines,
    range,
    isCut || lines.length === 0 ? null : range.first - 1 + lines.length,
    context,
  );
}

export const readTool: Tool = defineTool({
  name: "Read",
  description:
    "Read a text file as numbered lines, or look at an image. " +
    `offset is the first line, and limit the number of lines (${DEFAULT_LINES} by default).`,
  input: z.object({
    file_path: FilePath,
    offset: z.int().min(0).optional(),
    limit: z.int().min(1).optional(),
  }),
  changesFiles: false,
  async prepare({ file_path, offset = 1, limit = DEFAULT_LINES }, context) {
    const place = await locate(file_path, context);
    const { path, realPath } = place;
    return {
      action: { kind: "read", tool: "Read", path, realPath },
      preview: async () => ({ kind: "text", text: `Read ${path}` }),
      async run() {
        if (place.type !== "file") return notAFile(place);
        const read = place.size > MAX_WHOLE_FILE_BYTES ? readLarge : readWhole;
        const result = await read(place, { first: Math.max(1, offset), count: limit }, context);
        return result.isError ? result : { ...result, details: { kind: "read", path } };
      },
    };
  },
});
