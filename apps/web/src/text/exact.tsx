import type { ReactNode } from "react";
import { revealHidden } from "./hidden-characters.ts";

/** Text with nothing hidden, laid out in the order in which a program reads it. */
export function Exact({ text }: { text: string }): ReactNode {
  return (
    <bdo dir="ltr">
      {revealHidden(text).map((part, index) =>
        part.hidden ? (
          <mark
            // biome-ignore lint/suspicious/noArrayIndexKey: the parts of one string have no other identity
            key={index}
            title="A hidden character"
            className="mx-px rounded border border-warn/50 bg-warn-soft px-0.5 text-[0.85em] text-warn"
          >
            {part.text}
          </mark>
        ) : (
          part.text
        ),
      )}
    </bdo>
  );
}
