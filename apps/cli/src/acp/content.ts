import type { ToolCallContent, ToolCallLocation } from "@agentclientprotocol/sdk";
import { parsePatch, type StructuredPatch } from "diff";
import { printable, spelledOut } from "../terminal.ts";
import { localPath, pathInRepo } from "./paths.ts";

export interface Shown {
  content: ToolCallContent[];
  locations?: ToolCallLocation[];
}

export function markdown(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

/** Editors render Markdown, in which a command or its output would lose characters, or load an image. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text.replace(/\n$/, "")}\n${fence}`;
}

export function output(text: string): ToolCallContent[] {
  return text === "" ? [] : [markdown(fenced(printable(text)))];
}

/** Null for a diff whose middle was cut out when it was stored. */
function parsed(diff: string): StructuredPatch | null {
  try {
    const [patch] = parsePatch(diff);
    return patch?.hunks.length ? patch : null;
  } catch {
    return null;
  }
}

function sideOf(lines: string[], mark: "-" | "+"): string {
  const kept = lines.flatMap((line, index) => {
    if (line[0] !== mark && line[0] !== " ") return [];
    const endsFile = lines[index + 1]?.startsWith("\\");
    return spelledOut(line.slice(1).replace(/\r$/, "")) + (endsFile ? "" : "\n");
  });
  return kept.join("");
}

/** One diff for each hunk: the log holds no whole files, and the editor's copy may differ from the sandbox's. */
export function change(root: string, edit: { path: string; diff: string }): Shown {
  const path = localPath(root, edit.path);
  const patch = parsed(edit.diff);
  // Through a link, the file that changes is another one, which only the diff's heading names.
  const isDirect = patch?.newFileName === `b/${pathInRepo(edit.path)}`;
  if (!path || !patch || !isDirect) return { content: [markdown(fenced(spelledOut(edit.diff), "diff"))] };
  const isNew = patch.oldFileName === "/dev/null";
  return {
    content: patch.hunks.map(({ lines }) => ({
      type: "diff",
      path,
      oldText: isNew ? null : sideOf(lines, "-"),
      newText: sideOf(lines, "+"),
    })),
    locations: patch.hunks.map(({ newStart }) => ({ path, line: newStart })),
  };
}
