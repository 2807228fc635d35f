import { type ReactNode, type RefObject, useEffect } from "react";
import { toast } from "sonner";

const CARD = "[data-inbox-card]";
const TAKES_LETTERS =
  "textarea, select, input:not([type=checkbox], [type=radio]), [role=menu], [role=dialog]";
const STEPS: Record<string, number> = { j: 1, k: -1 };
const DECISIONS: Record<string, string> = { a: "allow", d: "deny" };
const LEGEND = { j: "next", k: "previous", a: "allow", d: "refuse", Esc: "leave a field" };

export function focusCard(card: Element | null | undefined): void {
  if (!(card instanceof HTMLElement)) return;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

/** The chosen card is the one with the focus. When it goes, none is chosen, so a key cannot decide the next unseen. */
export function useInboxKeys(list: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    function onKeyDown(event: KeyboardEvent): void {
      const { key, target } = event;
      if (!(target instanceof Element) || event.ctrlKey || event.metaKey || event.altKey) return;
      const card = target.closest(CARD);
      if (key === "Escape") focusCard(card);
      if (target.closest(TAKES_LETTERS)) return;
      const step = STEPS[key];
      if (step) {
        const cards = [...(list.current?.querySelectorAll(CARD) ?? [])];
        focusCard(cards[card ? cards.indexOf(card) + step : 0]);
      } else if (DECISIONS[key] && !event.repeat) {
        const button = `button[name=decision][value=${DECISIONS[key]}]`;
        if (card) card.querySelector<HTMLElement>(button)?.click();
        else if (list.current?.querySelector(button))
          toast("Press j to choose a card first.", { id: "no-card" });
      }
    }
    document.addEventListener("keydown", onKeyDown);
    return () => document.removeEventListener("keydown", onKeyDown);
  }, [list]);
}

export function KeyLegend(): ReactNode {
  return (
    <ul aria-label="Keys" className="flex flex-wrap gap-x-3 gap-y-1 pointer-coarse:hidden max-sm:hidden">
      {Object.entries(LEGEND).map(([key, does]) => (
        <li key={key}>
          <kbd className="mr-0.5 rounded border border-edge bg-surface px-1.5 py-0.5 text-ink">{key}</kbd>{" "}
          {does}
        </li>
      ))}
    </ul>
  );
}
