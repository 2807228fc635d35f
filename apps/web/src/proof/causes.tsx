import type { Proof } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { Exact } from "../text/exact.tsx";
import { Sentence } from "../ui/sentences.tsx";
import { LookIcon, RESULT_LOOKS } from "./badges.tsx";
import { FLAG_LOOK } from "./evidence.tsx";
import { causesOf } from "./summary.ts";

const SHOWN_CAUSES = 3;

/** The few worst things in a proof. Nothing when all is well. */
export function Causes({ proof }: { proof: Proof }): ReactNode {
  // The headline often is the worst one's own words.
  const causes = causesOf(proof).filter(
    ({ kind, detail }, index) => index > 0 || kind === "flag" || !proof.headline.includes(detail),
  );
  const shown = causes.slice(0, SHOWN_CAUSES);
  const more = causes.length - shown.length + proof.flagCount - proof.flags.length;
  if (shown.length === 0) return null;
  return (
    <ul aria-label="What to look at" className="space-y-1 text-[0.8125rem] leading-5">
      {shown.map(({ kind, title, subject, detail }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two can be alike, and they hold no state
        <li key={index} className="flex gap-2">
          <LookIcon {...(kind === "flag" ? FLAG_LOOK : RESULT_LOOKS[kind])} />
          <p className="wrap-anywhere line-clamp-2 min-w-0 space-x-1 lg:line-clamp-1">
            <span className="font-medium">{title}</span>{" "}
            <code className="inline-block max-w-[min(100%,24rem)] truncate align-bottom text-code">
              <Exact text={subject} />
            </code>{" "}
            <span className="text-muted">
              {kind === "flag" ? <Exact text={detail} /> : <Sentence text={detail} />}
            </span>
          </p>
        </li>
      ))}
      {more > 0 && <li className="pl-6 text-muted text-xs">and {more} more in the evidence</li>}
    </ul>
  );
}
