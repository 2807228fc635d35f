import { z } from "zod";
import { defineTool, toolError } from "./define.ts";
import { changeCall } from "./files/change.ts";
import { decode, isBinary, withoutBom } from "./files/encoding.ts";
import { splitLines, withLf } from "./files/lines.ts";
import { FilePath, locate } from "./files/locate.ts";
import { splicesFor } from "./files/splice.ts";
import type { Tool } from "./tool.ts";

export const writeTool: Tool = defineTool({
  name: "Write",
  description:
    "Create a file, with its folders, or replace one that you have read. To change part of a file, use Edit.",
  input: z.object({
    file_path: FilePath.refine((path) => !path.endsWith("/"), "Names a folder, not a file"),
    content: z.string(),
  }),
  changesFiles: true,
  async prepare({ file_path, content }, context) {
    const place = await locate(file_path, context);
    const { path, realPath, type } = place;
    const isKnown = context.knownFiles.has(path) || context.knownFiles.has(realPath);
    return changeCall("Write", place, context, (file) => {
      if (file.text !== "" && !isKnown)
        return toolError(
          `${path} exists, so nothing changed. Read it first, then Edit the part that must change.`,
        );
      // A binary file has no encoding or line endings to keep.
      const base = isBinary(file.text) ? decode(Buffer.alloc(0)) : file;
      const { text, bomBytes } = base;
      const body = bomBytes > 0 ? withoutBom(content) : content;
      // Read hides line endings, so LF says nothing about them. A model that sends CR means it.
      const keepsEndings = text !== "" && !body.includes("\r");
      const splices = keepsEndings
        ? splicesFor(text, [0], withLf(text), body)
        : [{ start: 0, end: text.length, text: body }];
      const verb = type === "missing" ? "Created" : "Replaced";
      return { base, splices, summary: `${verb} ${path}. Lines: ${splitLines(body).length}.` };
    });
  },
});
