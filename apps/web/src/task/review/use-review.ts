import { createContext, use, useMemo, useState } from "react";
import { useDraft } from "../../lib/draft.ts";
import {
  type DraftComment,
  type DraftReview,
  keyOf,
  type Place,
  parseReview,
  unsent,
  wentWith,
} from "./comments.ts";

/** A review that is being written. Each keystroke is saved, so a reload loses nothing. */
export interface Review extends DraftReview {
  idempotencyKey: string;
  byKey: Map<string, DraftComment>;
  /** The place whose comment is open for typing. */
  editing: Place | null;
  edit(place: Place | null): void;
  /** No text removes the comment. */
  write(place: Place, text: string): void;
  setText(text: string): void;
  clear(sent: DraftReview): void;
}

export const ReviewContext = createContext<Review | null>(null);

export function useReview(): Review {
  const review = use(ReviewContext);
  if (!review) throw new Error("A comment needs a review around it.");
  return review;
}

/** The same object until it changes, since every line of the diff is drawn again with it. */
export function useSavedReview(taskId: string): Review {
  const saved = useDraft(`${taskId}.review`);
  const [editing, setEditing] = useState<Place | null>(null);
  return useMemo(() => {
    const draft = parseReview(saved.text);
    const byKey = new Map(draft.comments.map((comment) => [keyOf(comment), comment]));
    const save = (next: DraftReview): void =>
      saved.setText(next.text === "" && next.comments.length === 0 ? "" : JSON.stringify(next));
    return {
      ...{ ...draft, byKey, editing },
      idempotencyKey: saved.idempotencyKey,
      edit: setEditing,
      write(place: Place, text: string): void {
        const comments = new Map(byKey).set(keyOf(place), { ...place, text });
        save({ ...draft, comments: [...comments.values()].filter((comment) => comment.text !== "") });
      },
      setText: (text) => save({ ...draft, text }),
      clear(sent: DraftReview): void {
        save(unsent(draft, sent));
        if (editing && wentWith(editing, draft, sent)) setEditing(null);
      },
    };
  }, [saved, editing]);
}
