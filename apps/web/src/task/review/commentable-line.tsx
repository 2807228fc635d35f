import { Plus } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import type { RowProps } from "../../text/diff.tsx";
import { Comment } from "./comment.tsx";
import { lineName, placeOf } from "./comments.ts";
import { useReview } from "./use-review.ts";

/** A file is one stop for the Tab key, however many lines it has. The arrows go from line to line. */
function moveFocus(event: KeyboardEvent<HTMLButtonElement>): void {
  const { currentTarget, key } = event;
  const lines = [...(currentTarget.closest("details")?.querySelectorAll<HTMLElement>("[data-line]") ?? [])];
  const at = lines.indexOf(currentTarget);
  const next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: lines.length - 1 }[key];
  if (next === undefined) return;
  event.preventDefault();
  lines[next]?.focus();
}

export function CommentableLine({ path, line, isFirst, children }: RowProps): ReactNode {
  const review = useReview();
  const button = useRef<HTMLButtonElement>(null);
  const place = placeOf(path, line);
  if (!place) return children;
  return (
    <>
      {/* biome-ignore lint/a11y: the button inside is the keyboard's way, and its click arrives here */}
      <div
        className="group/line relative -outline-offset-2 outline-accent has-focus-visible:outline-2"
        // A drag that selects text ends in a click too.
        onClick={({ target }) =>
          (button.current?.contains(target as Node) || getSelection()?.isCollapsed) && review.edit(place)
        }
      >
        {children}
        <button
          ref={button}
          type="button"
          data-line
          tabIndex={isFirst ? 0 : -1}
          aria-label={`Comment on ${lineName(place)} of ${path}`}
          onKeyDown={moveFocus}
          className="absolute top-0.5 left-0.5 scroll-mb-20 rounded bg-accent text-on-accent opacity-0 outline-none focus-visible:opacity-100 group-hover/line:opacity-100"
        >
          <Plus className="size-4" />
        </button>
      </div>
      <Comment place={place} onLeave={() => button.current?.focus()} />
    </>
  );
}
