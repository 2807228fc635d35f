import { parsePatch, type StructuredPatch } from "diff";

/** The lines that a patch shows of one file, by their number before and after it. */
export type PatchedFile = Record<"old" | "new", Map<number, string>>;

function linesOf({ hunks }: StructuredPatch): PatchedFile {
  const file: PatchedFile = { old: new Map(), new: new Map() };
  for (const hunk of hunks) {
    let { oldStart, newStart } = hunk;
    for (const line of hunk.lines) {
      if (/^[ -]/.test(line)) file.old.set(oldStart++, line.slice(1));
      if (/^[ +]/.test(line)) file.new.set(newStart++, line.slice(1));
    }
  }
  return file;
}

/** By each file's new path, or a deleted one's old path. */
export function readPatchLines(patch: string): Map<string, PatchedFile> {
  return new Map(
    parsePatch(patch).flatMap((file) => {
      const name = file.newFileName === "/dev/null" ? file.oldFileName : file.newFileName;
      return name ? [[name.replace(/^[ab]\//, ""), linesOf(file)] as const] : [];
    }),
  );
}
