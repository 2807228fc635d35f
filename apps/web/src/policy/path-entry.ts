/** The pattern that names one file of a repo and no other. Entries are trimmed, so a last space needs brackets. */
export function pathEntry(path: string): string {
  return `/${path.replace(/[\\*?[\]{]/g, "\\$&").replace(/\s$/, "[$&]")}`;
}
