import { posix } from "node:path";
import { asInWorkspace, WORKSPACE_DIR } from "@nightjar/protocol";
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { clipMiddle } from "../../clip.ts";
import { toolError } from "../define.ts";
import type { PreparedCall, ToolContext, ToolResult } from "../tool.ts";
import { canEncode, decode, encode, isBinary, type TextFile } from "./encoding.ts";
import { splitLines } from "./lines.ts";
import { notAFile, type Place } from "./locate.ts";
import type { Splice } from "./splice.ts";

export const MAX_WHOLE_FILE_BYTES = 8 * 1024 * 1024;
/** Finding the shortest diff takes time by the square of this. */
const MAX_DIFF_EDITS = 2000;
const MAX_STORED_DIFF_CHARS = 100_000;
/** An approval shows the whole diff, so one that is too long to show cannot be asked for. */
const MAX_PREVIEW_CHARS = 1_000_000;

export interface Change {
  /** What the splices apply to, when that is not the file as it stands. */
  base?: TextFile;
  /** In order, and not overlapping. */
  splices: Splice[];
  summary: string;
}

interface Plan {
  bytes: Buffer;
  diff: string;
  summary: string;
}

/** Copies what lies between the splices from the file's own bytes. */
function spliceBytes({ bytes, bomBytes, encoding, text }: TextFile, splices: Splice[]): Buffer {
  const pieces: Buffer[] = [bytes.subarray(0, bomBytes)];
  let offset = 0;
  let byteOffset = bomBytes;
  for (const splice of splices) {
    const keptEnd = byteOffset + encode(text.slice(offset, splice.start), encoding).length;
    pieces.push(bytes.subarray(byteOffset, keptEnd), encode(splice.text, encoding));
    byteOffset = keptEnd + encode(text.slice(splice.start, splice.end), encoding).length;
    offset = splice.end;
  }
  return Buffer.concat([...pieces, bytes.subarray(byteOffset)]);
}

function wholeFileHunk(before: string, after: string): StructuredPatchHunk {
  const removed = splitLines(before).map((line) => `-${line}`);
  const added = splitLines(after).map((line) => `+${line}`);
  const lines = [...removed, ...added];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}

function diffOf({ realPath, type }: Place, before: string, after: string): string {
  const twin = asInWorkspace(realPath);
  const name = twin.startsWith(`${WORKSPACE_DIR}/`) ? posix.relative(WORKSPACE_DIR, twin) : realPath;
  const oldFileName = type === "missing" ? "/dev/null" : posix.join("a", name);
  const newFileName = posix.join("b", name);
  const options = { context: 3, maxEditLength: MAX_DIFF_EDITS };
  const shortest = structuredPatch(oldFileName, newFileName, before, after, undefined, undefined, options);
  const hunks = shortest?.hunks ?? [wholeFileHunk(before, after)];
  const patch = { oldFileName, newFileName, oldHeader: undefined, newHeader: undefined, hunks };
  return formatPatch(patch, FILE_HEADERS_ONLY);
}

async function load(place: Place, { sandbox, mayRead }: ToolContext): Promise<TextFile | ToolResult> {
  const { path, realPath, type, size } = place;
  if (type === "missing") return decode(Buffer.alloc(0));
  if (type !== "file") return notAFile(place);
  // A diff, or the lines near a miss, would show what the file holds.
  if (!mayRead(path) || !mayRead(realPath))
    return toolError(
      `A rule restricts reading ${path}, so it cannot be changed. Leave it, and say what it needs.`,
    );
  if (size > MAX_WHOLE_FILE_BYTES)
    return toolError(`${path} has ${size} bytes, over the limit of ${MAX_WHOLE_FILE_BYTES}. Use Bash.`);
  return decode(await sandbox.readFile(realPath, { offset: 0, length: MAX_WHOLE_FILE_BYTES }));
}

/** What Edit and Write share: the preview and the write come from the same plan. */
export function changeCall(
  tool: string,
  place: Place,
  context: ToolContext,
  decide: (file: TextFile) => Change | ToolResult,
): PreparedCall {
  const { path, realPath } = place;
  const plan = async (): Promise<Plan | ToolResult> => {
    const file = await load(place, context);
    if ("isError" in file) return file;
    const change = decide(file);
    if ("isError" in change) return change;
    const { base = file, splices, summary } = change;
    const texts = [...new Set(splices.map(({ text }) => text))];
    if (!texts.every((text) => text.isWellFormed()))
      return toolError("The new text holds half of a surrogate pair. Send whole characters.");
    if (!texts.every((text) => canEncode(text, base.encoding))) {
      const cause = `${path} is not UTF-8. It was read as ${base.encoding}, which cannot hold the new text.`;
      return toolError(`${cause} Use other characters, or convert the file with iconv in Bash.`);
    }
    const bytes = spliceBytes(base, splices);
    const before = isBinary(file.text) ? `(${file.bytes.length} bytes of binary content)\n` : file.text;
    return { bytes, diff: diffOf(place, before, decode(bytes).text), summary };
  };
  return {
    action: { kind: "edit", tool, path, realPath },
    async preview() {
      const planned = await plan();
      if ("isError" in planned) return planned;
      if (planned.diff.length > MAX_PREVIEW_CHARS)
        return toolError(
          "This change is too long to show for approval. Make it in smaller parts, or with Bash.",
        );
      return { kind: "diff", path, diff: planned.diff };
    },
    async run() {
      const planned = await plan();
      if ("isError" in planned) return planned;
      // Past its timeout the call has its result, and a late write would miss its checkpoint.
      if (context.signal.aborted) return toolError("This was stopped before anything was written.");
      await context.sandbox.writeFile(realPath, planned.bytes);
      const diff = clipMiddle(context.mask(planned.diff), MAX_STORED_DIFF_CHARS);
      return { isError: false, text: planned.summary, details: { kind: "edit", path, diff } };
    },
  };
}
