import { asInWorkspace, type HookHandler, isRecord, WORKSPACE_DIR } from "@nightjar/protocol";

const PATH_FIELDS = ["file_path", "filePath", "path", "command"];
const WORKSPACE = new RegExp(String.raw`(?<![\w./-])${WORKSPACE_DIR}(?![\w.-])`, "g");

/** A command opens the files that it is told of. The other kinds judge names, as rules do. */
export function seesWorkspacePaths({ type }: HookHandler): boolean {
  return type !== "command";
}

function withPaths(fields: unknown, change: (text: string, field: string) => string): unknown {
  if (!isRecord(fields)) return fields;
  return Object.fromEntries(
    Object.entries(fields).map(([field, value]) => [
      field,
      typeof value === "string" && PATH_FIELDS.includes(field) ? change(value, field) : value,
    ]),
  );
}

/** A hook's input, with a worktree's paths written as the workspace's, into which it will be merged. */
export function toWorkspacePaths(inputJson: string): string {
  const input = JSON.parse(inputJson);
  return JSON.stringify({
    ...input,
    cwd: asInWorkspace(input.cwd),
    tool_input: withPaths(input.tool_input, asInWorkspace),
    tool_response: withPaths(input.tool_response, asInWorkspace),
  });
}

/** Leads a call that such a hook has rewritten back to `root`, in the fields that had named a worktree. */
export function toWorktreePaths(rewritten: string, inputJson: string, root: string): string {
  const before: Record<string, unknown> = JSON.parse(inputJson).tool_input ?? {};
  const restore = (text: string, field: string): string =>
    String(before[field]).includes(root) ? text.replace(WORKSPACE, root) : text;
  return JSON.stringify(withPaths(JSON.parse(rewritten), restore));
}
