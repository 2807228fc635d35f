import { needsPerson, type Task } from "@nightjar/protocol";
import { ArrowDown, History } from "lucide-react";
import { type ReactNode, useDeferredValue, useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { useStickToBottom } from "use-stick-to-bottom";
import { plural } from "../lib/format.ts";
import { Button } from "../ui/button.tsx";
import { EntryView } from "./entries/entry-view.tsx";
import { LiveReply } from "./entries/live-reply.tsx";
import { Note } from "./entries/note.tsx";
import type { Entry } from "./log/entries.ts";
import { withProofsNested } from "./log/proofs.ts";
import type { TaskLog } from "./log/task-feed.ts";
import { Reason } from "./reason.tsx";

const ENTRIES_AT_ONCE = 60;
/** Of a long task: about a screenful, which is shown while the others are still being drawn above it. */
const ENTRIES_AT_FIRST = 10;

/** Neighbours that were rewound come as one group. */
function groups(entries: readonly Entry[]): (Entry | [Entry, ...Entry[]])[] {
  const grouped: (Entry | [Entry, ...Entry[]])[] = [];
  for (const entry of entries) {
    const last = grouped.at(-1);
    if (entry.rewound && Array.isArray(last)) last.push(entry);
    else grouped.push(entry.rewound ? [entry] : entry);
  }
  return grouped;
}

function Rewound({ entries }: { entries: Entry[] }): ReactNode {
  const steps = entries.filter(({ kind }) => kind === "step").length;
  return (
    <Note
      icon={History}
      more={
        <div className="space-y-4 border-edge border-l-2 border-dashed pl-3 text-ink text-sm">
          {entries.map((entry) => (
            <EntryView key={entry.seq} entry={entry} />
          ))}
        </div>
      }
    >
      {steps > 0 ? plural(steps, "rewound step") : "Rewound activity"}, no longer seen by the agent
    </Note>
  );
}

/** A long task draws only its latest entries. None is dropped while someone has scrolled up to read. */
function useWindow(length: number, isAtBottom: boolean): { start: number; showMore(): void } {
  const sized = (size: number): { start: number; size: number } => ({
    size,
    start: Math.max(1, length - size),
  });
  const [{ start, size }, setWindow] = useState(sized(ENTRIES_AT_ONCE));
  if (isAtBottom && length - start > size + ENTRIES_AT_ONCE) setWindow(sized(size));
  const isOpening = useDeferredValue(false, start > 1);
  // Held still: dropping an entry for each new one would scroll up, which ends the following.
  const [openingStart] = useState(sized(ENTRIES_AT_FIRST).start);
  return {
    start: isOpening ? openingStart : start,
    showMore: () => setWindow(sized((length - start) * 2)),
  };
}

/** The browser keeps a reader's place by itself only below the top of the pane. */
function addAbove(pane: HTMLElement | null, add: () => void): void {
  if (!pane) return;
  const fromEnd = pane.scrollHeight - pane.scrollTop;
  flushSync(add);
  pane.scrollTop = pane.scrollHeight - fromEnd;
}

function activityOf({ status }: Task, { isCancelling, entries, activity }: TaskLog): string | null {
  if (status === "queued") return "Waiting for a worker";
  if (isCancelling) return "Stopping";
  return entries.some((entry) => entry.kind === "proof" && entry.running) ? null : activity;
}

export function Activity({ task, log }: { task: Task; log: TaskLog }): ReactNode {
  const { scrollRef, contentRef, isAtBottom, scrollToBottom, stopScroll } = useStickToBottom({
    initial: "instant",
    resize: "instant",
  });
  // biome-ignore lint/correctness/useExhaustiveDependencies: a follow-up or a rewind shows its effect at the end
  useEffect(() => void scrollToBottom("instant"), [task.turn, scrollToBottom]);
  // The reason in force is shown at the end, with its remedies.
  const [prompt, ...rest] = withProofsNested(log.entries).filter(({ seq }) => seq !== log.statusSeq);
  const { start, showMore } = useWindow(rest.length + 1, isAtBottom);
  return (
    <section aria-label="Activity" className="relative min-h-0 flex-1">
      <div
        ref={scrollRef}
        className="relative h-full overflow-y-auto bg-page"
        // What someone opens should stay in view, not be pushed up by its own content.
        onClickCapture={({ target }) =>
          (target as Element).closest("details:not([open]) > summary") &&
          task.status !== "running" &&
          stopScroll()
        }
      >
        <div ref={contentRef} className="mx-auto max-w-3xl space-y-4 px-3 py-5 sm:px-6">
          {prompt && <EntryView entry={prompt} />}
          {start > 1 && (
            <Button className="w-full" onClick={() => addAbove(scrollRef.current, showMore)}>
              Show earlier activity ({(start - 1).toLocaleString("en")} more)
            </Button>
          )}
          {groups(rest.slice(start - 1)).map((group) =>
            Array.isArray(group) ? (
              <Rewound key={group[0].seq} entries={group} />
            ) : (
              <EntryView key={group.seq} entry={group} />
            ),
          )}
          <LiveReply activity={activityOf(task, log)} />
          <Reason key={log.statusSeq} task={task} entries={log.entries} />
        </div>
      </div>
      {/* As a mask, this fade would have the whole pane composed again for each frame of a spinner. */}
      <div className="pointer-events-none absolute inset-x-0 bottom-0 h-4 bg-linear-to-t from-page" />
      {!isAtBottom && (
        <Button
          icon={ArrowDown}
          className="absolute bottom-3 left-1/2 -translate-x-1/2 rounded-full! shadow-md"
          onClick={() => scrollToBottom("instant")}
        >
          {needsPerson(task) ? "The task needs you" : "Latest"}
        </Button>
      )}
    </section>
  );
}
