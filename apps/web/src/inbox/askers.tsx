import type { Approval, InboxEntry } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { unique } from "remeda";
import { plural } from "../lib/format.ts";
import { Exact } from "../text/exact.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Link } from "../ui/link.tsx";

const names = new Intl.ListFormat("en");
const NAMED = 3;

function inBrief(words: string[]): string {
  const all = unique(words);
  return names.format(all.length > NAMED ? [...all.slice(0, NAMED), `${all.length - NAMED} more`] : all);
}

function TaskLink({ entry: { approval, repoName, requestedBy } }: { entry: InboxEntry }): ReactNode {
  return (
    <p className="wrap-anywhere">
      <Link href={`/tasks/${approval.taskId}`} className="link">
        {approval.taskTitle}
      </Link>{" "}
      <span className="text-muted text-xs">
        in {repoName}, for {requestedBy.name}
      </span>
    </p>
  );
}

function commandOf(approval: Approval): string | null {
  if (approval.kind === "host") return approval.neededBy;
  return approval.kind === "tool" && approval.preview.kind === "command" ? approval.preview.command : null;
}

function Detail({ entry: { approval, barred } }: { entry: InboxEntry }): ReactNode {
  const command = commandOf(approval);
  return (
    <div className="wrap-anywhere text-muted text-xs">
      {command && (
        <code className="line-clamp-2">
          <Exact text={command} />
        </code>
      )}
      {approval.kind === "host" && approval.reason && <p>{approval.reason}</p>}
      {barred && <p className="text-warn">{barred}</p>}
    </div>
  );
}

interface AskersProps {
  entries: InboxEntry[];
  leftOut: ReadonlySet<string>;
  /** Absent for someone who cannot decide. */
  onToggle?(approvalId: string): void;
}

/** The tasks behind one request. Any of them can be left out of the decision. */
export function Askers({ entries, leftOut, onToggle }: AskersProps): ReactNode {
  const [first] = entries;
  if (first && entries.length === 1) return <TaskLink entry={first} />;
  const included = entries.filter(({ approval }) => !leftOut.has(approval.id)).length;
  const summary = (
    <span className="wrap-anywhere">
      <span className="font-medium">
        {included < entries.length && `${included} of `}
        {plural(entries.length, "task")}
      </span>{" "}
      <span className="text-muted text-xs">
        in {names.format(unique(entries.map(({ repoName }) => repoName)))}, for{" "}
        {inBrief(entries.map(({ requestedBy }) => requestedBy.name))}
      </span>
      <span className="line-clamp-2 text-muted text-xs in-open:hidden">
        {inBrief(entries.map(({ approval }) => `“${approval.taskTitle}”`))}
      </span>
    </span>
  );
  return (
    <Disclosure summary={summary} summaryClassName="w-fit rounded">
      <ul className="mt-2 divide-y rounded-lg border">
        {entries.map((entry) => (
          <li key={entry.approval.id} className="flex gap-2.5 px-3 py-2">
            {onToggle && (
              <input
                type="checkbox"
                aria-label={`Include ${entry.approval.taskTitle}`}
                className="mt-0.5 size-4 shrink-0"
                checked={!leftOut.has(entry.approval.id)}
                onChange={() => onToggle(entry.approval.id)}
              />
            )}
            <div className="min-w-0">
              <TaskLink entry={entry} />
              <Detail entry={entry} />
            </div>
          </li>
        ))}
      </ul>
    </Disclosure>
  );
}
