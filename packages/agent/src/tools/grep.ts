import { z } from "zod";
import { defineTool, MAX_RESULT_CHARS } from "./define.ts";
import { linesWithin } from "./files/lines.ts";
import { Argument, locate } from "./files/locate.ts";
import { matchCounts, matchedLines } from "./files/matches.ts";
import { listedFiles, ripgrep, type Search } from "./files/ripgrep.ts";
import type { Tool, ToolResult } from "./tool.ts";

const DEFAULT_ROWS = 250;

const Count = z.int().min(0).optional();
const Flag = z.boolean().optional();
const OutputMode = z.enum(["files_with_matches", "content", "count"]);
const GrepInput = z.object({
  pattern: Argument,
  path: Argument.optional(),
  glob: Argument.optional(),
  type: Argument.optional(),
  output_mode: OutputMode.optional(),
  "-i": Flag,
  "-n": Flag,
  "-o": Flag,
  "-A": Count,
  "-B": Count,
  "-C": Count,
  context: Count,
  head_limit: Count,
  offset: Count,
  multiline: Flag,
});
type GrepInput = z.infer<typeof GrepInput>;

/** Small models give the output mode as `type`, where no language has such a name. */
function asMeant(input: GrepInput): GrepInput {
  const mode = OutputMode.safeParse(input.type).data;
  return mode ? { ...input, type: undefined, output_mode: input.output_mode ?? mode } : input;
}

function flagsFor(input: GrepInput): string[] {
  const around = input["-C"] ?? input.context ?? 0;
  const output = {
    files_with_matches: ["--files-with-matches", "--null"],
    count: ["--count", "--with-filename", "--null"],
    content: [
      "--json",
      `--before-context=${input["-B"] ?? around}`,
      `--after-context=${input["-A"] ?? around}`,
    ],
  }[input.output_mode ?? "files_with_matches"];
  return [
    ...output,
    "--crlf",
    ...(input["-i"] ? ["--ignore-case"] : []),
    ...(input.multiline ? ["--multiline", "--multiline-dotall"] : []),
    ...(input.type ? [`--type=${input.type}`] : []),
    "--regexp",
    input.pattern,
  ];
}

function rowsOf(search: Search, input: GrepInput): string[] {
  if (input.output_mode === "count") return matchCounts(search);
  if (input.output_mode !== "content") return listedFiles(search).sort();
  return matchedLines(search, { lineNumbers: input["-n"] ?? true, onlyMatching: input["-o"] ?? false });
}

function page(search: Search, input: GrepInput): ToolResult {
  const { offset = 0, head_limit: limit = DEFAULT_ROWS } = input;
  const rows = rowsOf(search, input);
  const shown = linesWithin(rows.slice(offset, limit === 0 ? undefined : offset + limit), MAX_RESULT_CHARS);
  const next = offset + shown.length;
  const isComplete = search.remarks.length === 0;
  if (shown.length === 0 && isComplete)
    shown.push(
      rows.length === 0 ? "No matches." : `There are only ${rows.length} rows. Use a smaller offset.`,
    );
  if (next < rows.length) shown.push(`[${rows.length - next} more rows. Go on with offset ${next}.]`);
  return { isError: false, text: [...shown, ...search.remarks].join("\n") };
}

export const grepTool: Tool = defineTool({
  name: "Grep",
  description:
    "Search file contents with a ripgrep regular expression, skipping what git ignores. " +
    'Lists matching files, or with output_mode "content" the lines.',
  input: GrepInput.transform(asMeant),
  changesFiles: false,
  async prepare(input, context) {
    const root = await locate(input.path || ".", context);
    return {
      action: { kind: "read", tool: "Grep", path: root.path, realPath: root.realPath },
      preview: async () => ({ kind: "text", text: `Search ${root.path} for ${input.pattern}` }),
      async run() {
        const search = await ripgrep(root, { flags: flagsFor(input), glob: input.glob }, context);
        return "isError" in search ? search : page(search, input);
      },
    };
  },
});
