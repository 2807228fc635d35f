import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Exact } from "../../text/exact.tsx";
import { Output } from "../../text/output.tsx";
import { Spinner } from "../../ui/button.tsx";
import { Disclosure } from "../../ui/disclosure.tsx";
import { useLiveText } from "../feed-context.ts";

const SUBJECT_CHARS = 200;

interface RunCardProps {
  icon: LucideIcon;
  name: string;
  subject: string;
  /** A second line, which is never cut short. */
  caption?: string;
  running: boolean;
  /** How it ended. */
  ending: ReactNode;
  open: boolean;
  children: ReactNode;
}

/** Something that ran in the sandbox: a tool call, a check, or the repo's setup. */
export function RunCard({
  icon: Icon,
  name,
  subject,
  caption,
  running,
  ending,
  open,
  children,
}: RunCardProps): ReactNode {
  const summary = (
    <>
      {running ? (
        <Spinner className="mt-0.5 text-accent" />
      ) : (
        <Icon className="mt-0.5 size-4 shrink-0 text-muted" />
      )}
      <span className="min-w-0 flex-1">
        <span className="flex gap-2">
          <span className="max-w-40 shrink-0 truncate font-medium">{name}</span>
          <code className="min-w-0 flex-1 truncate text-code text-muted">
            <Exact text={subject.slice(0, SUBJECT_CHARS)} />
          </code>
        </span>
        {caption && <span className="block text-muted text-xs">{caption}</span>}
      </span>
      <span className="flex h-5 shrink-0 items-center gap-2 text-muted text-xs tabular-nums">
        {running ? "Running" : ending}
      </span>
    </>
  );
  return (
    <Disclosure
      summary={summary}
      open={open}
      className="overflow-hidden rounded-lg border bg-surface"
      summaryClassName="px-3 py-2 text-[0.8125rem] leading-5 hover:bg-ink/3 focus-visible:-outline-offset-2"
    >
      <div className="divide-y border-t bg-sunken/50">{children}</div>
    </Disclosure>
  );
}

export function CommandLine({ command }: { command: string }): ReactNode {
  return (
    <pre className="verbatim flex gap-2 px-3 py-2">
      <span aria-hidden className="select-none text-muted">
        $
      </span>
      <span className="min-w-0">
        <Exact text={command} />
      </span>
    </pre>
  );
}

export function LiveOutput({ slot }: { slot: string }): ReactNode {
  const text = useLiveText(slot);
  return text !== "" && <Output tail label="Live output" text={text} />;
}
