import { type Findings, FLAG_WORDS } from "@nightjar/protocol";
import { Flag as FlagIcon } from "lucide-react";
import type { ReactNode } from "react";
import { plural } from "../lib/format.ts";
import { Exact } from "../text/exact.tsx";
import { LookIcon } from "./badges.tsx";
import { CheckRow } from "./check-row.tsx";
import { flagPlace } from "./summary.ts";

export const FLAG_LOOK = { tone: "warn", icon: FlagIcon } as const;
const LIST = "divide-y overflow-hidden rounded-lg border bg-surface text-ink";

export function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="space-y-2">
      <h3 className="font-semibold text-[0.8125rem]">{title}</h3>
      {children}
    </section>
  );
}

export function CheckRows({ checks }: Pick<Findings, "checks">): ReactNode {
  return (
    <ul className={LIST}>
      {checks.map((check, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two checks can be alike, and the list never changes
        <li key={index}>
          <CheckRow check={check} />
        </li>
      ))}
    </ul>
  );
}

export function FlagRows({ flags, flagCount }: Pick<Findings, "flags" | "flagCount">): ReactNode {
  return (
    <ul className={LIST}>
      {flags.map((flag, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two flags can be alike, and the list never changes
        <li key={index} className="flex gap-2 px-3 py-2 text-[0.8125rem] leading-5">
          <LookIcon {...FLAG_LOOK} />
          <div className="wrap-anywhere min-w-0">
            <span className="mr-2 font-medium">{FLAG_WORDS[flag.kind]}</span>{" "}
            <code className="text-code">
              <Exact text={flagPlace(flag)} />
            </code>
            {flag.text && (
              <p className="verbatim text-muted">
                <Exact text={flag.text} />
              </p>
            )}
          </div>
        </li>
      ))}
      {flagCount > flags.length && (
        <li className="px-3 py-2 text-muted text-xs">and {plural(flagCount - flags.length, "more flag")}</li>
      )}
    </ul>
  );
}
