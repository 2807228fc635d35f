import { posix } from "node:path";
import { setImmediate as yieldTurn } from "node:timers/promises";
import type { Policy } from "@nightjar/policy";
import { canConfine, parentsOf } from "@nightjar/sandbox/confinement";
import type { Entry } from "./survey.ts";

/** Only a rule that covers every name covers this one. */
const ANY_NAME = "n0-Such.zq";
const MAX_SAMPLES = 50;
const ENTRIES_PER_TURN = 2000;

type Denies = (path: string) => ReturnType<Policy["denying"]>;

/** The fewest entries that cover what is denied and nothing else. A link is covered only with its folder. */
export async function outermostDenied(entries: Entry[], denies: Denies): Promise<Entry[]> {
  const denied: Entry[] = [];
  const open = new Set<string>();
  const samples = new Map<string, string>();
  for (const [index, entry] of entries.entries()) {
    if (index % ENTRIES_PER_TURN === 0) await yieldTurn();
    const { path, type } = entry;
    if (type === "folder" ? deniesAllIn(path, denies) : type !== "skipped" && denies(path)) {
      denied.push(entry);
      continue;
    }
    const folder = posix.dirname(path);
    if (!open.has(folder)) for (const parent of parentsOf(path)) open.add(parent);
    const kind = posix.extname(path) || posix.basename(path);
    if (type !== "skipped" && samples.size < MAX_SAMPLES) samples.set(kind, posix.basename(path));
  }

  // Under a list such as `**/*.md`, a folder has to take new files of a kind that is allowed elsewhere.
  const takesNone = (folder: string): boolean =>
    samples.values().every((name) => denies(`${folder}/${name}`));
  const outermost: Entry[] = [];
  let lastFolder: string | null = null;
  for (const [index, entry] of denied.entries()) {
    if (index % ENTRIES_PER_TURN === 0) await yieldTurn();
    const { path, realPath, type } = entry;
    if ((lastFolder !== null && path.startsWith(lastFolder)) || type === "link" || !canConfine(realPath))
      continue;
    if (type === "folder" && (open.has(path) || !takesNone(path))) continue;
    if (type === "folder") lastFolder = `${path}/`;
    outermost.push(entry);
  }
  return outermost;
}

function deniesAllIn(folder: string, denies: Denies): boolean {
  const rule = denies(`${folder}/${ANY_NAME}`);
  if (!rule) return false;
  // An allow-list spares the folders on the way to a listed path, though it denies the names beside them.
  return denies(folder) !== null || denies(posix.join(folder, "..", ANY_NAME))?.text !== rule.text;
}
