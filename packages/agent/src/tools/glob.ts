import { z } from "zod";
import { defineTool, MAX_RESULT_CHARS } from "./define.ts";
import { linesWithin } from "./files/lines.ts";
import { Argument, FilePath, locate, type Place } from "./files/locate.ts";
import { listedFiles, ripgrep } from "./files/ripgrep.ts";
import type { Tool, ToolContext, ToolResult } from "./tool.ts";

const MAX_FILES = 100;
/** The leading folders of a pattern that hold no wildcard, such as `/workspace/src/` or `../`. */
const LITERAL_FOLDERS = /^[^*?[{\\]*\//;

async function findFiles(root: Place, glob: string, context: ToolContext): Promise<ToolResult> {
  // Ignored folders such as node_modules would drown the repo's own files, so they come second.
  for (const withIgnored of [false, true]) {
    const flags = ["--files", "--null", "--sortr=modified"];
    const search = await ripgrep(root, { flags, glob, withIgnored }, context);
    if ("isError" in search) return search;
    const files = listedFiles(search);
    if (files.length === 0 && search.remarks.length === 0) continue;
    const shown = linesWithin(files.slice(0, MAX_FILES), MAX_RESULT_CHARS);
    const hidden = files.length - shown.length;
    const more = hidden > 0 ? [`[${hidden} more files. Narrow the pattern.]`] : [];
    return { isError: false, text: [...shown, ...more, ...search.remarks].join("\n") };
  }
  return { isError: false, text: "No files match." };
}

export const globTool: Tool = defineTool({
  name: "Glob",
  description: `Find files whose names match a glob pattern, under the folder path. The ${MAX_FILES} newest are listed.`,
  input: z.object({ pattern: FilePath, path: Argument.optional() }),
  changesFiles: false,
  async prepare({ pattern, path }, context) {
    const folders = LITERAL_FOLDERS.exec(pattern)?.[0] ?? "";
    const base = await locate(path || ".", context);
    const root = folders ? await locate(folders, { ...context, cwd: base.path }) : base;
    const glob = folders ? `/${pattern.slice(folders.length) || "*"}` : pattern;
    return {
      action: { kind: "read", tool: "Glob", path: root.path, realPath: root.realPath },
      preview: async () => ({ kind: "text", text: `Find ${pattern} under ${base.path}` }),
      run: () => findFiles(root, glob, context),
    };
  },
});
