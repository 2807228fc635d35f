import { INPUT_LIMITS } from "@nightjar/protocol";
import { Pencil, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { Button } from "../../ui/button.tsx";
import { TextArea } from "../../ui/fields.tsx";
import { submitOnModEnter } from "../../ui/form.tsx";
import { keyOf, lineName, type Place } from "./comments.ts";
import { useReview } from "./use-review.ts";

/** The focus alone would show the text box, but not the buttons under it. */
function reveal(form: HTMLElement | null): void {
  form?.scrollIntoView({ block: "nearest" });
}

/** The comment on one line, if it has one or is getting one. `onLeave` has to find the focus a new place. */
export function Comment({ place, onLeave }: { place: Place; onLeave(): void }): ReactNode {
  const review = useReview();
  const text = review.byKey.get(keyOf(place))?.text ?? "";
  const isOpen = review.editing !== null && keyOf(review.editing) === keyOf(place);
  if (!isOpen && text === "") return null;
  const name = `comment on ${lineName(place)}`;
  function leave(kept: string): void {
    review.write(place, kept.trim());
    review.edit(null);
    onLeave();
  }
  const remove = (
    <Button variant="quiet" icon={Trash2} aria-label={`Remove the ${name}`} onClick={() => leave("")} />
  );
  const box = "whitespace-normal border-accent border-l-2 bg-accent-soft p-2 font-sans text-sm";
  if (!isOpen) {
    return (
      <div className={`${box} flex items-start gap-1`}>
        <p className="wrap-anywhere min-w-0 flex-1 whitespace-pre-wrap px-1 py-1.5">{text}</p>
        <Button
          variant="quiet"
          icon={Pencil}
          aria-label={`Edit the ${name}`}
          onClick={() => review.edit(place)}
        />
        {remove}
      </div>
    );
  }
  return (
    <form
      ref={reveal}
      className={`${box} scroll-mb-20 space-y-2`}
      onSubmit={(event) => {
        event.preventDefault();
        leave(text);
      }}
    >
      <TextArea
        name="comment"
        label={`Your ${name}`}
        placeholder="What should change here?"
        hideLabel
        grows
        autoFocus
        maxLength={INPUT_LIMITS.noteChars}
        value={text}
        onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
        onChange={({ target }) => review.write(place, target.value)}
        onKeyDown={(event) => (event.key === "Escape" ? leave(text) : submitOnModEnter(event))}
      />
      <div className="flex justify-end gap-1">
        {remove}
        <Button type="submit" title="Done (Ctrl or ⌘ + Enter)">
          Done
        </Button>
      </div>
    </form>
  );
}
