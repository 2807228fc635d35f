import { posix } from "node:path";
import { toolError } from "../define.ts";
import type { ToolContext, ToolResult } from "../tool.ts";
import { notAFile, type Place } from "./locate.ts";

const SEARCH_TIMEOUT_MS = 60_000;
const MAX_SEARCH_BYTES = 16 * 1024 * 1024;
const RIPGREP_FAILED = 2;

export interface Search {
  output: string;
  /** What the model should know when the search was not complete. */
  remarks: string[];
  /** The name to show for a path that ripgrep printed. Null for a file that may not be read. */
  nameOf(printed: string): string | null;
}

/** Searches a folder or one file. Links inside the folder are not followed. */
export async function ripgrep(
  root: Place,
  flags: string[],
  context: ToolContext,
): Promise<Search | ToolResult> {
  const { sandbox, signal, cwd, mayRead } = context;
  if (root.type === "missing" || root.type === "other") return notAFile(root);
  const isFile = root.type === "file";
  const target = isFile ? root.realPath : ".";
  const { exitCode, ending, stdout, stderr } = await sandbox.exec({
    argv: ["rg", "--no-config", "--no-messages", "--hidden", ...flags, "--glob=!.git", "--", target],
    // Globs are anchored at the folder in which ripgrep runs.
    cwd: isFile ? posix.dirname(root.realPath) : root.realPath,
    maxOutputBytes: MAX_SEARCH_BYTES,
    timeoutMs: SEARCH_TIMEOUT_MS,
    signal,
  });
  if (ending === "aborted") return toolError("The search was stopped.");
  if (exitCode !== null && exitCode >= RIPGREP_FAILED && stdout.length === 0 && stderr.trim() !== "")
    return toolError(`The search failed: ${stderr.trim()}`);

  return {
    output: stdout.toString(),
    remarks:
      ending === "exited" ? [] : ["[The search was too large to finish. Narrow it to see everything.]"],
    nameOf(printed) {
      const path = posix.join(root.path, isFile ? "" : printed);
      if (!mayRead(path) || !mayRead(posix.resolve(root.realPath, printed))) return null;
      const name = path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
      return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
    },
  };
}

/** The readable files in output that ends each path with NUL. */
export function listedFiles({ output, nameOf }: Search): string[] {
  return output
    .split("\0")
    .slice(0, -1)
    .flatMap((printed) => nameOf(printed) ?? []);
}
