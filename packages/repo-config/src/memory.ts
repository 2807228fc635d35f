import { MEMORY_LIMITS } from "@nightjar/protocol";
import { diffArrays } from "diff";

function linesOf(text: string): string[] {
  return text === "" ? [] : text.split("\n");
}

/** As it is stored, whatever editor it came from. */
export function tidyMarkdown(text: string): string {
  return text
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n")
    .replaceAll("\0", "")
    .toWellFormed()
    .trimEnd();
}

export function memoryProblem(text: string): string | null {
  const { chars, lines } = MEMORY_LIMITS;
  const isTooLong = text.length > chars || linesOf(text).length > lines;
  return isTooLong ? `Memory holds at most ${lines} lines and ${chars} characters.` : null;
}

/** The whole lines that load at a task's start. */
export function memoryHead(text: string, maxChars: number): { text: string; linesLeft: number } {
  const lines = linesOf(text);
  let room = Math.min(maxChars, MEMORY_LIMITS.loadedChars);
  const shown = lines.slice(0, MEMORY_LIMITS.loadedLines).filter((line) => {
    room -= line.length + 1;
    return room >= -1;
  });
  return { text: shown.join("\n"), linesLeft: lines.length - shown.length };
}

/** Attempts at one task tend to learn the same thing. */
export function withEntry(text: string, entry: string): string {
  const item = /^(#|[-*] |\d+\. |```)/.test(entry) ? entry : `- ${entry.replaceAll("\n", "\n  ")}`;
  if (`\n${text}\n`.includes(`\n${item}\n`)) return text;
  return text === "" ? item : `${text}\n${item}`;
}

/** Null unless `oldText` is there exactly once. A note that is removed takes its bullet and its line with it. */
export function withReplaced(text: string, oldText: string, newText: string): string | null {
  const [before = "", after, ...more] = text.split(tidyMarkdown(oldText));
  if (after === undefined || more.length > 0) return null;
  const emptied = newText === "" && /^(\n|$)/.test(after) ? /(?<=^|\n)( *[-*] )?$/.exec(before) : null;
  return tidyMarkdown(emptied ? before.slice(0, emptied.index) + after.slice(1) : before + newText + after);
}

export function changedLines(before: string, after: string): { added: string[]; removed: string[] } {
  const changes = diffArrays(linesOf(before), linesOf(after));
  return {
    added: changes.flatMap(({ added, value }) => (added ? value : [])),
    removed: changes.flatMap(({ removed, value }) => (removed ? value : [])),
  };
}

/** For each line of `base`: whether it is still there, and the new lines before it. One more stands for the end. */
function editsTo(base: string[], text: string): { isKept: boolean; inserted: string[] }[] {
  const edits = Array.from({ length: base.length + 1 }, () => ({ isKept: true, inserted: [] as string[] }));
  let at = 0;
  for (const { added, removed, value } of diffArrays(base, linesOf(text))) {
    if (added) edits[at]?.inserted.push(...value);
    else {
      for (const edit of edits.slice(at, at + value.length)) edit.isKept = !removed;
      at += value.length;
    }
  }
  return edits;
}

/**
 * Makes the change from `base` to `edited` in `current`, which others have changed meanwhile. Lines that both added
 * at one place are all kept, where git would see a conflict. Null when both changed the same line.
 */
export function carryOver(base: string, edited: string, current: string): string | null {
  if (current === base || current === edited) return edited;
  const lines = linesOf(base);
  const theirs = editsTo(lines, current);
  const merged: string[] = [];
  for (const [index, { isKept, inserted }] of editsTo(lines, edited).entries()) {
    const other = theirs[index] ?? { isKept, inserted };
    if (!isKept && !other.isKept) return null;
    merged.push(
      ...inserted,
      ...other.inserted,
      ...(isKept && other.isKept ? lines.slice(index, index + 1) : []),
    );
  }
  return merged.join("\n");
}
