import { clsx } from "clsx";
import type { ReactNode } from "react";
import { unique } from "remeda";
import { Exact } from "../text/exact.tsx";

export function Sentences({ label, sentences }: { label: string; sentences: string[] }): ReactNode {
  return (
    <ul aria-label={label} className={clsx("space-y-1", sentences.length > 1 && "list-disc pl-4")}>
      {unique(sentences).map((sentence) => (
        <li key={sentence}>
          <Exact text={sentence} />
        </li>
      ))}
    </ul>
  );
}
