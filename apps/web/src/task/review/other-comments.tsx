import { type ReactNode, useRef } from "react";
import type { DiffFile } from "../../text/diff-files.ts";
import { Exact } from "../../text/exact.tsx";
import { Comment } from "./comment.tsx";
import { isShownIn, keyOf, lineName, type Place } from "./comments.ts";
import { useReview } from "./use-review.ts";

/** Drafts on lines that have changed since, or that only the other view of the diff shows. */
export function OtherComments({ shown }: { shown: DiffFile[] }): ReactNode {
  const { byKey, editing } = useReview();
  const heading = useRef<HTMLHeadingElement>(null);
  // A box that has been emptied has no comment, and must not vanish under the person who types in it.
  const places = new Map<string, Place>(byKey);
  if (editing) places.set(keyOf(editing), editing);
  const others = [...places.values()].filter((comment) => !isShownIn(shown, comment));
  if (others.length === 0) return null;
  const item = (comment: Place): ReactNode => (
    <li key={keyOf(comment)} className="overflow-hidden rounded-lg border">
      <p className="verbatim bg-sunken px-2.5 py-2">
        <span className="block text-muted">
          <Exact text={comment.path} />, {lineName(comment)}
        </span>
        <Exact text={comment.quote.trim()} />
      </p>
      <Comment place={comment} onLeave={() => heading.current?.focus()} />
    </li>
  );
  return (
    <div className="space-y-2">
      <h3 ref={heading} tabIndex={-1} className="text-muted text-xs">
        Your comments on lines that are not shown here. They are sent too.
      </h3>
      <ul className="space-y-2">{others.map(item)}</ul>
    </div>
  );
}
