import type { ReviewComment } from "../contract.ts";
import type { Review } from "../happenings.ts";
import { isOwnComment } from "../marker.ts";
import type { Clock } from "../time.ts";
import type { Note } from "./notes.ts";

// GitLab's API shows no reviews. Submitting one writes its notes, its summary and its verdict in quick
// succession, each with a webhook of its own, so one author's burst of notes stands for the review.

const MAX_GAP_MS = 3000;
/** A note's time is set before it is committed. */
const SETTLE_MS = MAX_GAP_MS + 1000;
const MAX_WAITS = 2;

const VERDICTS = new Map<string, Review["state"]>([
  ["approved this merge request", "approved"],
  ["requested changes", "changesRequested"],
  ["left review comments", "commented"],
]);

export interface Burst {
  first: Note;
  notes: Note[];
  endMs: number;
}

function toBursts(notes: Note[]): Burst[] {
  const bursts: Burst[] = [];
  for (const note of notes) {
    if (note.system ? !VERDICTS.has(note.body) : isOwnComment(note.body)) continue;
    const endMs = Date.parse(note.created_at);
    const open = bursts.findLast(({ first }) => first.author === note.author);
    if (open && endMs - open.endMs <= MAX_GAP_MS)
      Object.assign(open, { endMs, notes: [...open.notes, note] });
    else bursts.push({ first: note, notes: [note], endMs });
  }
  return bursts;
}

/** One that is still growing after the waits is left for its last note's webhook, or for the next poll. */
export async function settledBursts(read: () => Promise<Note[]>, clock: Clock): Promise<Burst[]> {
  for (let waits = 0; ; waits++) {
    const bursts = toBursts(await read());
    const msLeft = ({ endMs }: Burst): number => endMs + SETTLE_MS - clock.now().getTime();
    const settled = bursts.filter((burst) => msLeft(burst) <= 0);
    if (settled.length === bursts.length || waits === MAX_WAITS) return settled;
    // The forge tells its time in whole seconds, rounded down.
    await clock.wait(Math.ceil(Math.min(Math.max(...bursts.map(msLeft)), SETTLE_MS + 1000) / 1000) * 1000);
  }
}

function toReviewComment({ body, position }: Note): ReviewComment[] {
  if (!position) return [];
  const { old_path, new_path, old_line, new_line } = position;
  if (old_line && !new_line) return [{ path: old_path, line: old_line, side: "old", text: body }];
  return [{ path: new_path || old_path || null, line: new_line ?? null, side: "new", text: body }];
}

/** Null for plain comments. */
export function asReview({ first, notes }: Burst): Omit<Review, "url"> | null {
  const verdict = VERDICTS.get(notes.findLast(({ system }) => system)?.body ?? "");
  const comments = notes.flatMap(toReviewComment);
  if (!verdict && comments.length === 0) return null;
  const remarks = notes.filter(({ system, position }) => !system && !position).map(({ body }) => body);
  return {
    id: first.id,
    state: verdict ?? "commented",
    body: remarks.join("\n\n"),
    comments,
    actor: first.author,
  };
}
