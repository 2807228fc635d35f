import { needsPerson, type Task, type TaskStatus } from "@nightjar/protocol";
import { clsx } from "clsx";
import {
  CircleCheck,
  CircleDashed,
  CircleSlash,
  CircleX,
  Clock,
  Hand,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { ReactNode } from "react";
import { Badge, TONE_TEXT, type Tone } from "../ui/notice.tsx";

interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

export const STATUS_LOOKS: Record<TaskStatus, Look> = {
  waiting: { label: "Waiting", tone: "neutral", icon: Clock },
  running: { label: "Running", tone: "accent", icon: LoaderCircle },
  queued: { label: "Queued", tone: "neutral", icon: CircleDashed },
  // Not green: only the verdict speaks of quality.
  finished: { label: "Finished", tone: "neutral", icon: CircleCheck },
  failed: { label: "Failed", tone: "bad", icon: CircleX },
  cancelled: { label: "Cancelled", tone: "neutral", icon: CircleSlash },
};

function lookOf(task: Task): Look {
  return needsPerson(task) ? { label: "Needs you", tone: "warn", icon: Hand } : STATUS_LOOKS[task.status];
}

function StatusIcon({ task, className }: { task: Task; className: string }): ReactNode {
  const { icon: Icon, tone } = lookOf(task);
  return (
    <Icon
      className={clsx(
        "shrink-0",
        TONE_TEXT[tone],
        task.status === "running" && "motion-safe:animate-spin",
        className,
      )}
    />
  );
}

export function StatusBadge({ task }: { task: Task }): ReactNode {
  const { label, tone } = lookOf(task);
  return (
    <Badge tone={tone}>
      <StatusIcon task={task} className="size-3" />
      {label}
    </Badge>
  );
}
