import type { FileChange } from "@nightjar/protocol";
import { structuredPatch } from "diff";
import type { NewObject } from "./git-objects.ts";

/** Comparing takes time by the square of this, during which the worker does nothing else. */
const MOST_CHANGED_LINES = 400;
const SHORT_ID = 7;

export interface TextEdit {
  /** Needs no quoting. */
  path: string;
  mode: string;
  blob: NewObject;
}

function range(start: number, lines: number): string {
  return lines === 1 ? `${start}` : `${lines === 0 ? start - 1 : start},${lines}`;
}

/** One file's part of a patch, as git writes it. Null for a binary file or a large rewrite. */
export function textPatch({ path, mode, blob }: TextEdit): { patch: Buffer; file: FileChange } | null {
  const { base } = blob;
  const [before, after] = [base?.bytes.toString("latin1") ?? "", blob.bytes.toString("latin1")];
  if (before.includes("\0") || after.includes("\0")) return null;
  const limits = { context: 3, maxEditLength: MOST_CHANGED_LINES };
  const hunks = structuredPatch("", "", before, after, undefined, undefined, limits)?.hunks;
  if (!hunks) return null;
  const ids = `${base?.id.slice(0, SHORT_ID) ?? "0".repeat(SHORT_ID)}..${blob.id.slice(0, SHORT_ID)}`;
  const lines = [
    `diff --git a/${path} b/${path}`,
    ...(base ? [`index ${ids} ${mode}`] : [`new file mode ${mode}`, `index ${ids}`]),
    ...(hunks.length > 0 ? [`--- ${base ? `a/${path}` : "/dev/null"}`, `+++ b/${path}`] : []),
    ...hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
      `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`,
      ...lines,
    ]),
  ];
  const count = (sign: string): number =>
    hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  return {
    patch: Buffer.from(`${lines.join("\n")}\n`, "latin1"),
    file: { path, added: count("+"), removed: count("-") },
  };
}
