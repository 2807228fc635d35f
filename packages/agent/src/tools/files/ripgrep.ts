import { posix } from "node:path";
import type { ExecResult } from "@nightjar/sandbox/contract";
import { toolError } from "../define.ts";
import type { ToolContext, ToolResult } from "../tool.ts";
import { notAFile, type Place } from "./locate.ts";

const SEARCH_TIMEOUT_MS = 60_000;
const MAX_SEARCH_BYTES = 16 * 1024 * 1024;
const RIPGREP_FAILED = 2;
const EVERY_FILE = /^(\*|\/?\*\*(\/\*)?)$/;

export interface Query {
  flags: string[];
  glob?: string;
  /** Whether to take in what git ignores. */
  withIgnored?: boolean;
}

export interface Search {
  output: string;
  /** What the model should know when the search was not complete. */
  remarks: string[];
  /** The name to show for a path that ripgrep printed. Null for a file that is ignored or may not be read. */
  nameOf(printed: string): string | null;
  mask: ToolContext["mask"];
}

function run(root: Place, flags: string[], { sandbox, signal }: ToolContext): Promise<ExecResult> {
  const isFile = root.type === "file";
  const target = isFile ? root.realPath : ".";
  return sandbox.exec({
    argv: ["rg", "--no-config", "--no-messages", "--hidden", ...flags, "--glob=!.git", "--", target],
    // Globs are anchored at the folder in which ripgrep runs.
    cwd: isFile ? posix.dirname(root.realPath) : root.realPath,
    maxOutputBytes: MAX_SEARCH_BYTES,
    timeoutMs: SEARCH_TIMEOUT_MS,
    signal,
  });
}

/** Null when there are too many to list. */
async function filesNotIgnored(root: Place, context: ToolContext): Promise<Set<string> | null> {
  const { ending, stdout } = await run(root, ["--files", "--null"], context);
  return ending === "exited" ? new Set(splitNames(stdout.toString())) : null;
}

function splitNames(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

/** Searches a folder or one file. Links inside the folder are not followed. */
export async function ripgrep(root: Place, query: Query, context: ToolContext): Promise<Search | ToolResult> {
  const { cwd, mayRead, mask } = context;
  if (root.type === "missing")
    return toolError(`${root.path} does not exist. Name no folder, to search all of ${cwd}.`);
  if (root.type === "other") return notAFile(root);
  const isFile = root.type === "file";
  const { glob, withIgnored } = query;
  const filter = glob && !EVERY_FILE.test(glob) ? [`--glob=${glob}`] : [];
  const [{ exitCode, ending, stdout, stderr }, notIgnored] = await Promise.all([
    run(root, [...query.flags, ...filter, ...(withIgnored ? ["--no-ignore"] : [])], context),
    // To ripgrep, a file that a glob matches is wanted even if it is ignored.
    filter.length > 0 && !isFile && !withIgnored ? filesNotIgnored(root, context) : null,
  ]);
  if (ending === "aborted") return toolError("The search was stopped.");
  if (exitCode !== null && exitCode >= RIPGREP_FAILED && stdout.length === 0 && stderr.trim() !== "") {
    const advice = stderr.includes("unrecognized file type")
      ? "type is a language, such as py or js. Leave it out to search every file."
      : "Mend the input: a literal ( [ { or * needs a backslash. For other flags, run rg in Bash.";
    return toolError(`The search failed: ${stderr.trim()}\n${advice}`);
  }

  return {
    output: stdout.toString(),
    mask,
    remarks:
      ending === "exited" ? [] : ["[The search was too large to finish. Narrow the pattern or the path.]"],
    nameOf(printed) {
      if (notIgnored && !notIgnored.has(printed)) return null;
      const path = posix.join(root.path, isFile ? "" : printed);
      if (!mayRead(path) || !mayRead(posix.resolve(root.realPath, printed))) return null;
      const name = path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path;
      return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
    },
  };
}

/** The readable files in output that ends each path with NUL. */
export function listedFiles({ output, nameOf }: Search): string[] {
  return splitNames(output).flatMap((printed) => nameOf(printed) ?? []);
}
