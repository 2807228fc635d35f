/** Stands for any text: a rule's `*`, or an expansion that may become several words. */
export const ANY = "\0";
/** Stands for an expansion that stays one word. */
export const ANY_WORD = "\uFFFF";

export function hasUnknown(shape: string): boolean {
  return shape.includes(ANY) || shape.includes(ANY_WORD);
}

/** The known stretches around the unknown ones. */
export function knownParts(shape: string): string[] {
  return shape.replaceAll(ANY_WORD, ANY).split(ANY);
}

/** Turns a rule's stars into `ANY`. `\*` is left for the caller. */
export function markStars(text: string): string {
  return text.replace(/(?<!\\)\*/g, ANY);
}

export function matchesStars(pattern: string, text: string): boolean {
  return matches(markStars(pattern), text);
}

/** Not a regular expression: a repo's own rules must not be able to make matching backtrack. */
export function matches(pattern: string, text: string): boolean {
  const [first = "", ...middle] = knownParts(pattern);
  const last = middle.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether some text matches both. */
export function overlaps(a: string, b: string): boolean {
  if (!hasUnknown(a)) return matches(b, a);
  if (!hasUnknown(b)) return matches(a, b);
  const [headA, tailA] = ends(a);
  const [headB, tailB] = ends(b);
  const headsAgree = headA.startsWith(headB) || headB.startsWith(headA);
  return headsAgree && (tailA.endsWith(tailB) || tailB.endsWith(tailA));
}

function ends(shape: string): [head: string, tail: string] {
  const parts = knownParts(shape);
  return [parts[0] ?? "", parts.at(-1) ?? ""];
}
