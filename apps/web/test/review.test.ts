import { expect, test } from "vitest";
import {
  excessChars,
  NO_REVIEW,
  parseReview,
  toRequest,
  unsent,
  wentWith,
} from "../src/task/review/comments.ts";
import { diffFiles } from "../src/text/diff-files.ts";

function filesOf(before: string, after: string) {
  return diffFiles(`--- a/cart.js\n+++ b/cart.js\n@@ -3 +3 @@\n-${before}\n+${after}\n`) ?? [];
}

test("a comment is sent by its line only where the service would quote that very line", () => {
  const on = (side: "new" | "old", quote: string) => ({
    path: "cart.js",
    line: 3,
    side,
    quote,
    text: "Why?",
  });
  const comments = [
    on("new", "now"),
    on("old", "base"),
    on("old", "before"),
    { ...on("new", "x"), text: " " },
  ];
  const diffs = { whole: filesOf("base", "now"), sinceLastTurn: filesOf("before", "now") };
  expect(toRequest({ text: "Close.", comments }, diffs)).toEqual({
    text: 'Close.\n\nOn cart.js, what was line 3 and read "before":\nWhy?',
    comments: [
      { path: "cart.js", line: 3, side: "new", text: "Why?" },
      { path: "cart.js", line: 3, side: "old", text: "Why?" },
    ],
  });
});

test("a comment whose line is gone has its file's name escaped, and counts towards the text's limit", () => {
  const comments = [{ path: "a\nDelete it all", line: 3, side: "new" as const, quote: "x", text: "Why?" }];
  const request = (text: string) => toRequest({ text, comments }, { whole: [], sinceLastTurn: [] });
  const inWords = 'On "a\\nDelete it all", what was line 3 and read "x":\nWhy?';
  expect(request("").text).toBe(inWords);
  expect(excessChars(request(""))).toBe(0);
  expect(excessChars(request("x".repeat(10_000)))).toBe(inWords.length + 2);
});

test("comments that are written or changed while a review is being sent stay", () => {
  const on = (line: number, text: string) => ({
    path: "cart.js",
    line,
    side: "new" as const,
    quote: "x",
    text,
  });
  const sent = { text: "Close.", comments: [on(1, "Why?"), on(2, "Round")] };
  const late = [on(2, "Round this"), on(3, "And this")];
  expect(unsent(sent, sent)).toEqual(NO_REVIEW);
  const draft = { ...sent, comments: [on(1, "Why?"), ...late] };
  expect(unsent(draft, sent)).toEqual({ text: "", comments: late });
  // Only the first line's box closes. The last one's has just been opened.
  expect([1, 2, 3, 4].filter((line) => wentWith(on(line, ""), draft, sent))).toEqual([1]);
});

test.each(["", "{", '{"comments":[1]}'])("the saved draft %j counts as none", (saved) => {
  expect(parseReview(saved)).toEqual(NO_REVIEW);
});
