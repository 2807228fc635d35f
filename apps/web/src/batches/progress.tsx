import type { Batch, BatchCounts, BatchStatus } from "@nightjar/protocol";
import { clsx } from "clsx";
import { CalendarClock, CircleCheck, CirclePause, CirclePlay, CircleSlash, Hand } from "lucide-react";
import type { ReactNode } from "react";
import { IconBadge, type Look } from "../proof/badges.tsx";

const LOOKS: Record<BatchStatus, Look & { label: string }> = {
  scheduled: { label: "Scheduled", tone: "neutral", icon: CalendarClock },
  running: { label: "Running", tone: "accent", icon: CirclePlay },
  stopped: { label: "Stopped", tone: "warn", icon: CirclePause },
  waiting: { label: "Needs you", tone: "warn", icon: Hand },
  finished: { label: "Finished", tone: "neutral", icon: CircleCheck },
  cancelled: { label: "Cancelled", tone: "neutral", icon: CircleSlash },
};

const PARTS: [keyof BatchCounts, word: string, colour: string][] = [
  ["finished", "finished", "bg-accent"],
  ["failed", "failed", "bg-bad"],
  ["cancelled", "cancelled", "bg-muted"],
  ["waiting", "waiting", "bg-warn"],
  ["running", "running", "bg-accent/55"],
  ["queued", "queued", "bg-accent/25"],
  ["held", "to go", "bg-ink/10"],
];

export function taskCount({ counts }: Batch): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

export function BatchBadge({ batch }: { batch: Batch }): ReactNode {
  const { label, ...look } = LOOKS[batch.status];
  return <IconBadge {...look}>{label}</IconBadge>;
}

export function ProgressBar({ counts, className }: { counts: BatchCounts; className: string }): ReactNode {
  const parts = PARTS.filter(([key]) => counts[key] > 0);
  const label = parts.map(([key, word]) => `${counts[key]} ${word}`).join(", ") || "No tasks";
  return (
    <div
      role="img"
      aria-label={label}
      className={clsx("flex gap-0.5 overflow-hidden rounded-full", className)}
    >
      {parts.map(([key, , colour]) => (
        <span key={key} className={colour} style={{ flexGrow: counts[key] }} />
      ))}
    </div>
  );
}

export function ProgressLegend({ counts }: { counts: BatchCounts }): ReactNode {
  return (
    <p className="flex flex-wrap gap-x-4 gap-y-1 text-muted text-xs">
      {PARTS.filter(([key]) => counts[key] > 0).map(([key, word, colour]) => (
        <span key={key} className="flex items-center gap-1.5">
          <span className={clsx("size-2 rounded-full", colour)} />
          {counts[key]} {word}
        </span>
      ))}
    </p>
  );
}
