import { clsx } from "clsx";
import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Disclosure } from "../../ui/disclosure.tsx";
import { TONE_TEXT, type Tone } from "../../ui/notice.tsx";

interface NoteProps {
  icon: LucideIcon;
  tone?: Tone;
  /** Shown when the note is opened. */
  more?: ReactNode;
  open?: boolean;
  children: ReactNode;
}

/** One quiet line of the timeline. */
export function Note({ icon: Icon, tone = "neutral", more, open, children }: NoteProps): ReactNode {
  const line = (
    <>
      <Icon className={clsx("mt-0.5 size-4 shrink-0", TONE_TEXT[tone])} />
      <span className="wrap-anywhere min-w-0">{children}</span>
    </>
  );
  const look = "text-[0.8125rem] text-muted leading-5";
  if (!more) return <div className={clsx("flex gap-2", look)}>{line}</div>;
  return (
    <Disclosure
      summary={line}
      open={open}
      className={look}
      summaryClassName="w-fit rounded py-0.5 hover:text-ink"
    >
      <div className="wrap-anywhere mt-1.5 sm:pl-6">{more}</div>
    </Disclosure>
  );
}
