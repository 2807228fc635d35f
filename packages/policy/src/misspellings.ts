import { distance } from "fastest-levenshtein";

/** The name that was probably meant: one that differs only in case, or by a slip or two. */
export function nearestOf(written: string, names: string[]): string | undefined {
  const slips = (name: string): number => distance(written.toLowerCase(), name.toLowerCase());
  const near = names.filter((name) => slips(name) <= Math.min(2, name.length - 2));
  return near.sort((a, b) => slips(a) - slips(b))[0];
}
