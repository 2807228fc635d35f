import { INPUT_LIMITS, pathInMessage, type ReviewRequest } from "@nightjar/protocol";
import { differenceWith, isDeepEqual } from "remeda";
import { z } from "zod";
import type { DiffFile, DiffLine } from "../../text/diff-files.ts";

const QUOTED_CHARS = 300;

/** A line as it read when it was commented on. A later turn can put another at its number. */
const Place = z.object({ path: z.string(), side: z.enum(["new", "old"]), line: z.int(), quote: z.string() });
export type Place = z.infer<typeof Place>;

const DraftComment = Place.extend({ text: z.string() });
export type DraftComment = z.infer<typeof DraftComment>;

const DraftReview = z.object({ text: z.string(), comments: z.array(DraftComment) });
export type DraftReview = z.infer<typeof DraftReview>;

export const NO_REVIEW: DraftReview = { text: "", comments: [] };

export function parseReview(saved: string): DraftReview {
  try {
    return DraftReview.parse(JSON.parse(saved));
  } catch {
    return NO_REVIEW;
  }
}

/** Null for a note, which is no line of the file. */
export function placeOf(path: string, { text, newNumber, oldNumber }: DiffLine): Place | null {
  const line = newNumber ?? oldNumber;
  if (line === undefined) return null;
  return { path, side: newNumber === undefined ? "old" : "new", line, quote: text.slice(0, QUOTED_CHARS) };
}

export function keyOf({ path, side, line, quote }: Place): string {
  return JSON.stringify([path, side, line, quote]);
}

export function lineName({ side, line }: Place): string {
  return `${side === "old" ? "removed line" : "line"} ${line}`;
}

export function isShownIn(files: DiffFile[], place: Place): boolean {
  const key = keyOf(place);
  const isIt = (line: DiffLine): boolean => {
    const shown = placeOf(place.path, line);
    return shown?.line === place.line && keyOf(shown) === key;
  };
  return files.some(({ path, lines }) => path === place.path && lines.some(isIt));
}

/** The service would quote another line for a comment whose own is gone, so that one joins the overall text. */
export function toRequest(
  { text, comments }: DraftReview,
  diffs: { whole: DiffFile[]; sinceLastTurn: DiffFile[] },
): ReviewRequest {
  const isPlaced = (comment: DraftComment): boolean =>
    isShownIn(diffs.whole, comment) || (comment.side === "new" && isShownIn(diffs.sinceLastTurn, comment));
  const written = comments.filter((comment) => comment.text.trim() !== "");
  const { placed = [], loose = [] } = Object.groupBy(written, (one) => (isPlaced(one) ? "placed" : "loose"));
  const inWords = loose.map(
    (one) =>
      `On ${pathInMessage(one.path)}, what was line ${one.line} and read ${JSON.stringify(one.quote.trim())}:\n${one.text}`,
  );
  return {
    text: [text.trim(), ...inWords].filter(Boolean).join("\n\n"),
    comments: placed.map(({ quote: _, ...comment }) => comment),
  };
}

/** The box keeps the overall text within its limit, but not the comments that join it. */
export function excessChars({ text = "" }: ReviewRequest): number {
  return Math.max(0, text.length - INPUT_LIMITS.noteChars);
}

/** What was written or changed while `sent` was on its way. */
export function unsent(draft: DraftReview, sent: DraftReview): DraftReview {
  return {
    text: draft.text === sent.text ? "" : draft.text,
    comments: differenceWith(draft.comments, sent.comments, isDeepEqual),
  };
}

/** Whether the comment at `place` was sent as it now stands. A box in which someone is still writing must stay open. */
export function wentWith(place: Place, draft: DraftReview, sent: DraftReview): boolean {
  const comment = draft.comments.find((each) => keyOf(each) === keyOf(place));
  return sent.comments.some((each) => isDeepEqual(each, comment));
}
