import type { NewEvent } from "@nightjar/protocol";
import { listPaths, type WorkspaceMerge } from "@nightjar/workspace";

export interface MergeSources {
  /** People's commits, a line each. Null when the merge brings only the base's. */
  subjects: string[] | null;
  /** Null when the task stands where it stood. */
  newBase: { branch: string; commit: string } | null;
  /** The model has summed the turn up already, and its next reply takes the place of that. */
  isAtDelivery: boolean;
}

function onBase({ branch, commit }: NonNullable<MergeSources["newBase"]>): string {
  return (
    `The base branch, ${branch}, has been merged into your workspace, as of ${commit.slice(0, 7)}. HEAD is now that ` +
    "commit, and all of the task's work shows as uncommitted changes on top of it. Keep the base's changes. " +
    "The repo's setup starts from the new base, but what you installed yourself is gone, and files that setup " +
    "makes and git does not ignore may be out of date."
  );
}

/** Nothing when no file has changed. */
export function mergeNote(
  { files, marked, replaced }: WorkspaceMerge,
  { subjects, newBase, isAtDelivery }: MergeSources,
): NewEvent[] {
  const hasConflicts = marked.length + replaced.length > 0;
  if (files.length === 0 && !hasConflicts) return [];
  const text = [
    subjects &&
      "People have pushed commits to the task's branch. Their changes are now in your workspace's files, though not in its git log. Keep them, unless you are asked otherwise.",
    subjects?.length && `Their commits, newest first:\n${subjects.join("\n")}`,
    newBase && onBase(newBase),
    files.length > 0 && `Read these again before you edit them: ${listPaths(files.map(({ path }) => path))}.`,
    marked.length > 0 &&
      `Their changes conflict with yours in ${listPaths(marked)}. Both versions are there, between conflict markers. Resolve each conflict, and remove its markers.`,
    replaced.length > 0 &&
      `Markers cannot show the conflicts in ${listPaths(replaced)}, so their version, or their deletion, has replaced yours. Make your change again where it is still needed.`,
    (hasConflicts || isAtDelivery) &&
      `Nothing is pushed until you finish. Then sum up the whole turn${hasConflicts ? ", with how you resolved the conflicts" : ""}.`,
  ];
  return [{ type: "context.added", data: { kind: "merge", text: text.filter(Boolean).join("\n\n") } }];
}
