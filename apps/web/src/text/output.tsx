import { clsx } from "clsx";
import { memo, type ReactNode } from "react";
import { styleOutput } from "./terminal.ts";

/** The theme's own colours, which are legible on both backgrounds. */
const COLOURS: Record<string, string> = {
  red: "text-bad",
  green: "text-good",
  yellow: "text-warn",
  blue: "text-blue",
  magenta: "text-accent",
  cyan: "text-cyan",
  black: "text-muted",
};

interface OutputProps {
  label: string;
  text: string;
  /** Opens at the last line, and stays there as more comes. */
  tail?: boolean;
}

export const Output = memo(function Output({ label, text, tail }: OutputProps): ReactNode {
  return (
    <figure
      aria-label={label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
      tabIndex={0}
      className={clsx(
        "flex max-h-56 overflow-y-auto focus-visible:-outline-offset-2",
        tail ? "flex-col-reverse" : "flex-col",
      )}
    >
      <pre className="verbatim px-3 py-2">
        {styleOutput(text).map(({ text, colour, bold }, index) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: the runs of one text have no other identity
          <span key={index} className={clsx(colour && COLOURS[colour], bold && "font-semibold")}>
            {text}
          </span>
        ))}
      </pre>
    </figure>
  );
});
