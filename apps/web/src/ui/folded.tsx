import { type ReactNode, useState } from "react";

const FOLDED_LINES = 8;
const FOLDED_CHARS = 600;

interface FoldButtonProps {
  what: string;
  isOpen: boolean;
  setOpen(isOpen: boolean): void;
}

export function FoldButton({ what, isOpen, setOpen }: FoldButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-expanded={isOpen}
      className="link mt-1 py-1 text-xs"
      onClick={() => setOpen(!isOpen)}
    >
      {isOpen ? "Show less" : `Show the whole ${what}`}
    </button>
  );
}

/** A person's text. Only its start is shown while at least as much again follows. */
export function Folded({ text }: { text: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const isLong = text.length > 2 * FOLDED_CHARS || text.split("\n").length > 2 * FOLDED_LINES;
  const start = text.slice(0, FOLDED_CHARS).split("\n", FOLDED_LINES).join("\n");
  return (
    <>
      <p className="wrap-anywhere whitespace-pre-wrap pr-1.5 leading-6">
        {isLong && !isOpen ? `${start.replace(/\p{Cs}$/u, "").trimEnd()} …` : text}
      </p>
      {isLong && <FoldButton what="message" isOpen={isOpen} setOpen={setOpen} />}
    </>
  );
}
