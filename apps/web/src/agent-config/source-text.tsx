import type { ReactNode } from "react";
import { Exact } from "../text/exact.tsx";

/** Not rendered as Markdown, which would hide from people some of what the model reads. */
export function SourceText({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <section
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
      tabIndex={0}
      className="wrap-anywhere max-h-80 overflow-y-auto whitespace-pre-wrap rounded-lg border bg-sunken p-3 font-mono text-code"
    >
      <Exact text={text} />
    </section>
  );
}
