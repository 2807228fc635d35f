import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import { repoPath } from "../lib/format.ts";

const NO_NEWLINE = "No newline at end of file";

export interface DiffLine {
  kind: "added" | "removed" | "context" | "note";
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The line that this one replaces, or is replaced by. */
  counterpart?: string;
  /** Set only where it differs from the counterpart's, or else from most of the file's. */
  ending?: "CRLF" | "LF";
}

export interface DiffFile {
  path: string;
  /** What happened to the file itself, such as "New" or a change of mode. */
  notes: string[];
  added: number;
  removed: number;
  lines: DiffLine[];
}

/** Where as many lines are added as were just removed, each is taken to replace its opposite number. */
function pairReplacements(lines: DiffLine[]): void {
  const runs: DiffLine[][] = [[]];
  for (const line of lines) {
    if (line.kind === "context") runs.push([]);
    else runs.at(-1)?.push(line);
  }
  for (const run of runs) {
    const { removed = [], added = [] } = Object.groupBy(run, ({ kind }) => kind);
    if (removed.length !== added.length) continue;
    for (const [index, line] of removed.entries()) line.counterpart = added[index]?.text;
    for (const [index, line] of added.entries()) line.counterpart = removed[index]?.text;
  }
}

function hunkLines(hunk: StructuredPatchHunk): DiffLine[] {
  let oldNumber = hunk.oldStart;
  let newNumber = hunk.newStart;
  const lines = hunk.lines.map((line): DiffLine => {
    const text = line.slice(1);
    if (line.startsWith("+")) return { kind: "added", text, newNumber: newNumber++ };
    if (line.startsWith("-")) return { kind: "removed", text, oldNumber: oldNumber++ };
    if (line.startsWith("\\")) return { kind: "note", text: text.trim() };
    return { kind: "context", text, oldNumber: oldNumber++, newNumber: newNumber++ };
  });
  pairReplacements(lines);
  return lines;
}

function markEndings(lines: DiffLine[]): void {
  const isCrlf = (text: string): boolean => text.endsWith("\r");
  // A line that git's "No newline" note follows has no ending at all.
  const ended = lines.filter(
    ({ kind }, index) => kind !== "note" && !lines[index + 1]?.text.startsWith(NO_NEWLINE),
  );
  const mostAreCrlf = ended.filter(({ text }) => isCrlf(text)).length > ended.length / 2;
  const isMixed = ended.some(({ text }) => isCrlf(text) !== mostAreCrlf);
  for (const line of isMixed ? ended : []) {
    const own = isCrlf(line.text);
    if (own !== mostAreCrlf || own !== isCrlf(line.counterpart ?? line.text))
      line.ending = own ? "CRLF" : "LF";
  }
}

function pathOf(fileName: string | undefined): string | undefined {
  return fileName === undefined || fileName === "/dev/null"
    ? undefined
    : repoPath(fileName.replace(/^[ab]\//, ""));
}

function describe(patch: StructuredPatch): DiffFile {
  const [oldPath, newPath] = [pathOf(patch.oldFileName), pathOf(patch.newFileName)];
  const lines = patch.hunks.flatMap((hunk, index): DiffLine[] =>
    index === 0 ? hunkLines(hunk) : [{ kind: "note", text: "⋯" }, ...hunkLines(hunk)],
  );
  markEndings(lines);
  const notes = [
    (patch.isCreate || !oldPath) && "New",
    (patch.isDelete || !newPath) && "Deleted",
    patch.isRename && `Renamed from ${oldPath}`,
    patch.isBinary && "Binary",
    patch.oldMode &&
      patch.newMode &&
      patch.oldMode !== patch.newMode &&
      `Mode ${patch.oldMode} → ${patch.newMode}`,
  ];
  return {
    path: newPath ?? oldPath ?? "",
    notes: notes.filter((note) => typeof note === "string"),
    added: lines.filter(({ kind }) => kind === "added").length,
    removed: lines.filter(({ kind }) => kind === "removed").length,
    lines,
  };
}

/** Null when the text is not a whole patch, as when a size limit cut it. It is then shown as it is. */
export function diffFiles(diff: string): DiffFile[] | null {
  if (diff === "") return [];
  try {
    // The parser knows a binary file only by git's other wording, for a patch without the bytes.
    const files = parsePatch(diff.replaceAll("\nGIT binary patch\n", "\nBinary files differ\n")).map(
      describe,
    );
    return files.every(({ path }) => path !== "") ? files : null;
  } catch {
    return null;
  }
}
