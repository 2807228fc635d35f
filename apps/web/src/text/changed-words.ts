import { diffWordsWithSpace } from "diff";

/** Lines that differ by more are rewritten rather than edited, and slow to compare. */
const MAX_CHANGED_WORDS = 12;
const MAX_LINE_CHARS = 1000;

/** The whole of a line, in parts that its counterpart has or lacks. */
export function changedWords(text: string, counterpart?: string): { text: string; changed: boolean }[] {
  const comparable = counterpart !== undefined && Math.max(text.length, counterpart.length) <= MAX_LINE_CHARS;
  const parts = comparable && diffWordsWithSpace(counterpart, text, { maxEditLength: MAX_CHANGED_WORDS });
  if (!parts) return [{ text, changed: false }];
  return parts.filter(({ removed }) => !removed).map(({ value, added }) => ({ text: value, changed: added }));
}
