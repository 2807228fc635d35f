import { posix } from "node:path";
import { ANY_WORD } from "../wildcards.ts";
import type { Statement } from "./grammar.ts";
import type { Token } from "./word.ts";

const MAX_FOLDERS = 16;
const MOVES = new Set(["cd", "pushd", "popd"]);

/** The folders that the shell may be in, as shapes. */
export type Folders = readonly string[];
export const UNKNOWN_FOLDER = ANY_WORD;

/** Where the shell may be after a statement succeeded, and after it failed. */
export interface Flow {
  succeeded: Folders;
  failed: Folders;
}

export function stay(folders: Folders): Flow {
  return { succeeded: folders, failed: folders };
}

export function union(...sets: Folders[]): Folders {
  const all = [...new Set(sets.flat())];
  if (all.length <= MAX_FOLDERS) return all;
  return [...new Set([...all.slice(0, 1), UNKNOWN_FOLDER, ...all.slice(2 - MAX_FOLDERS)])];
}

/** A path that starts with something unknown is not absolute, and stays so. */
export function resolveShape(folder: string, shape: string): string {
  const joined = shape.startsWith("/") ? posix.normalize(shape) : posix.join(folder, shape);
  const path = joined.startsWith(".")
    ? posix.join(UNKNOWN_FOLDER, joined.replace(/^(\.\.\/?)+/, ""))
    : joined;
  return path.replace(/(?<=.)\/$/, "");
}

/** Visits every command in order, with the folders that it may run in. */
export function follow(
  statement: Statement,
  folders: Folders,
  visit: (command: Token[], folders: Folders) => Flow,
): Flow {
  if (statement.kind === "command") return visit(statement.tokens, folders);
  const { kind, body } = statement;
  const [left, right] = body;
  if ((kind === "and" || kind === "or") && left && right) {
    const first = follow(left, folders, visit);
    const second = follow(right, kind === "and" ? first.succeeded : first.failed, visit);
    return kind === "and"
      ? { succeeded: second.succeeded, failed: union(first.failed, second.failed) }
      : { succeeded: union(first.succeeded, second.succeeded), failed: second.failed };
  }
  const repeatsMove = (kind === "loop" || kind === "function") && body.some(moves);
  let reached = repeatsMove ? union(folders, [UNKNOWN_FOLDER]) : folders;
  for (const part of body) {
    // A `cd` may fail or be skipped, so the folders before it remain possible.
    const { succeeded, failed } = follow(part, reached, visit);
    reached = union(reached, succeeded, failed);
  }
  return stay(kind === "subshell" ? folders : reached);
}

function moves(statement: Statement): boolean {
  if (statement.kind !== "command") return statement.kind !== "subshell" && statement.body.some(moves);
  return statement.tokens.some((token) => token.kind === "word" && MOVES.has(token.word.shape));
}
