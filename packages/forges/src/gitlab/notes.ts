import { z } from "zod";
import type { Thread } from "../contract.ts";
import type { ForgeComment } from "../driver.ts";
import { Text, Time } from "../shapes.ts";
import { isSince } from "../time.ts";
import { type GitLabClient, list, threadUrl, Username } from "./client.ts";

const Line = z.number().nullish();

export const Note = z.object({
  id: z.number(),
  body: Text,
  author: Username,
  created_at: Time,
  system: z.boolean(),
  internal: z.boolean().nullish(),
  position: z.object({ old_path: Text, new_path: Text, old_line: Line, new_line: Line }).nullish(),
});
export type Note = z.infer<typeof Note>;

export function notesApi(
  { api }: GitLabClient,
  { kind }: Thread,
): GitLabClient["api"]["IssueNotes" | "MergeRequestNotes"] {
  return kind === "issue" ? api.IssueNotes : api.MergeRequestNotes;
}

export function noteUrl(webUrl: string, thread: Thread, id: number): string {
  return `${threadUrl(webUrl, thread)}#note_${id}`;
}

export function toComment(
  webUrl: string,
  thread: Thread,
  { id, body, author, created_at }: Note,
): ForgeComment {
  return { id, text: body, author, at: created_at, url: noteUrl(webUrl, thread, id) };
}

/** Oldest first. Internal notes are left out, since what we read can end up in a public merge request. */
export async function readNotes(
  client: GitLabClient,
  thread: Thread,
  since: Date = new Date(0),
): Promise<Note[]> {
  const notes = await list(
    Note,
    (paging) =>
      notesApi(client, thread).all(client.project, thread.number, {
        orderBy: "created_at",
        sort: "desc",
        ...paging,
      }),
    (note) => isSince(note.created_at, since),
  );
  return notes.filter(({ internal }) => !internal).reverse();
}
