/** At the very start, where neither a cut nor an open block can reach it and a quoted reply does not put it. */
const MARKER = /^<!-- nightjar(?::[\w%.]*)? -->/;

/** The hidden first line of our comments. */
export function markerFor(key?: string): string {
  if (key === undefined) return "<!-- nightjar -->";
  return `<!-- nightjar:${Buffer.from(key).toString("hex")} -->`;
}

/** Anyone can write the marker, so it is a reason to ignore a comment and never to trust one. */
export function isOwnComment(text: string): boolean {
  return MARKER.test(text);
}
