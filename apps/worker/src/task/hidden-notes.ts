import { isDeepStrictEqual } from "node:util";
import type { EventData, NewEvent } from "@nightjar/protocol";
import { type HiddenFile, listPaths } from "@nightjar/workspace";

type Hidden = EventData<"files.hidden">;

const LOGGED_FILES = 1000;
const NAMED_RULES = 10;

export function asLogged(files: HiddenFile[]): Hidden {
  return { files: files.slice(0, LOGGED_FILES), count: files.length };
}

export function pathsOf({ files, count }: Hidden): { paths: string[]; count: number } {
  return { paths: files.map(({ path }) => path), count };
}

/** Quoted, since a name that is a sentence would read as the service's own order. */
function quoted(files: HiddenFile[]): string {
  return listPaths(files.map(({ path }) => JSON.stringify(path)));
}

export function describeHidden(now: Hidden): string[] {
  if (now.count === 0) return [];
  const byRule = [...Map.groupBy(now.files, ({ rule }) => `${rule.text} (${rule.layer} layer)`)];
  const lines = byRule.slice(0, NAMED_RULES).map(([rule, files]) => `- ${rule}: ${quoted(files)}`);
  if (byRule.length > NAMED_RULES || now.count > now.files.length) lines.push(`- ${now.count} files in all`);
  return [
    `Deny rules hide these tracked files from you, so they are not in the sandbox:\n${lines.join("\n")}`,
    "They are not missing, and stay unchanged on the branch. Do not create them again: nothing written at those paths is delivered. " +
      "Git cannot show them in any commit, so exclude them where it would, as in `git log -p -- . ':!PATH'`. " +
      "If the task needs one, say so: an admin can make an exception.",
  ];
}

function tellModel(before: Hidden, now: Hidden): string {
  const stillHidden = new Set(pathsOf(now).paths);
  const shown = now.count > now.files.length ? [] : before.files.filter(({ path }) => !stillHidden.has(path));
  return [
    ...(shown.length > 0 ? [`These files are no longer hidden from you: ${quoted(shown)}.`] : []),
    ...describeHidden(now),
  ].join("\n\n");
}

/** What people and the model are told after a checkout. Nothing when the same files are hidden as before. */
export function hiddenEvents(before: Hidden, now: Hidden): NewEvent[] {
  if (isDeepStrictEqual(pathsOf(before), pathsOf(now))) return [];
  return [
    { type: "files.hidden", data: now },
    { type: "context.added", data: { kind: "hidden", text: tellModel(before, now) } },
  ];
}
