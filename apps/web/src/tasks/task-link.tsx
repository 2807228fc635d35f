import type { Task } from "@nightjar/protocol";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { formatCost, totalTokens } from "../lib/format.ts";
import { ResultBadges } from "../proof/badges.tsx";
import { Link } from "../ui/link.tsx";
import { StatusBadge } from "./status.tsx";

const PLAIN = { text: "", details: "line-clamp-3 sm:line-clamp-1", badges: "max-sm:w-full", status: "" };
/** On a phone the number takes room, so the status goes below the text. */
const NUMBERED = {
  text: "max-sm:basis-3/4",
  details: "line-clamp-3",
  badges: "",
  status: "max-sm:-mr-1.5 max-sm:ml-9",
};

interface TaskLinkProps {
  task: Task;
  /** Its place in a batch. */
  number?: number;
  /** The line below the title. */
  children: ReactNode;
}

export function TaskLink({ task, number, children }: TaskLinkProps): ReactNode {
  const look = number ? NUMBERED : PLAIN;
  const cost = totalTokens(task.usage) > 0 && formatCost(task.usage).replace("Unknown", "Cost unknown");
  return (
    <Link href={`/tasks/${task.id}`} className="row-link max-sm:flex-wrap max-sm:gap-y-1.5">
      {number && <span className="w-6 shrink-0 self-start text-right text-muted tabular-nums">{number}</span>}
      <div className={clsx("min-w-0 flex-1", look.text)}>
        <p className="wrap-anywhere line-clamp-2 font-medium sm:line-clamp-1">{task.title}</p>
        <p className={clsx("wrap-anywhere mt-0.5 text-muted text-xs", look.details)}>
          {cost && <span className="sm:hidden">{cost} · </span>}
          {children}
        </p>
      </div>
      <span className={clsx("flex flex-wrap gap-1.5 empty:hidden max-sm:order-last", look.badges)}>
        <ResultBadges task={task} />
      </span>
      {cost && (
        <span className="min-w-10 text-right text-muted text-xs tabular-nums max-sm:hidden">{cost}</span>
      )}
      <span className={clsx("flex justify-end sm:w-26", look.status)}>
        <StatusBadge task={task} />
      </span>
    </Link>
  );
}
