import { clsx } from "clsx";
import type { ReactNode } from "react";
import { unique } from "remeda";
import { Exact } from "../text/exact.tsx";

/** Every second part stood between backticks. */
function partView(text: string, index: number): ReactNode {
  const Tag = index % 2 === 0 ? "span" : "code";
  return (
    <Tag key={index} className={Tag === "code" ? "rounded bg-ink/6 px-1 text-code" : undefined}>
      <Exact text={text} />
    </Tag>
  );
}

/** The service's own words, with what stands between backticks set as code. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map(partView);
}

export function Sentences({ label, sentences }: { label: string; sentences: string[] }): ReactNode {
  return (
    <ul aria-label={label} className={clsx("space-y-1", sentences.length > 1 && "list-disc pl-4")}>
      {unique(sentences).map((sentence) => (
        <li key={sentence}>
          <Sentence text={sentence} />
        </li>
      ))}
    </ul>
  );
}
