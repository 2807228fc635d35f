/** The pattern that names one file of a repo and no other. */
export function pathEntry(path: string): string {
  return `/${path.replace(/[\\*?[\]{]| $/g, "\\$&")}`;
}
