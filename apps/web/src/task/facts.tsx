import type { Task } from "@nightjar/protocol";
import { clsx } from "clsx";
import type { ReactNode } from "react";
import { formatCost, formatCount, formatUsd, modelId, shortCommit } from "../lib/format.ts";
import { modeLabel } from "../tasks/modes.ts";
import { Copyable } from "../ui/copyable.tsx";
import { Link } from "../ui/link.tsx";
import type { Standing } from "./log/standing.ts";

function Fact({
  name,
  note,
  wide,
  children,
}: {
  name: string;
  note?: ReactNode;
  wide?: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <div className={clsx("wrap-anywhere min-w-0", wide && "col-span-full")}>
      <dt className="mb-0.5 text-muted text-xs">{name}</dt>
      <dd>
        <div className="font-medium text-[0.8125rem] tabular-nums">{children}</div>
        {note && <div className="mt-0.5 text-muted text-xs">{note}</div>}
      </dd>
    </div>
  );
}

function costNote({ usage, limits }: Task): ReactNode {
  if (usage.usd === null)
    return (
      <Link href="/models" className="link">
        A model has no price
      </Link>
    );
  return limits.maxUsd === null ? "No limit" : `of ${formatUsd(limits.maxUsd)}`;
}

function baseNote({ baseBranch, baseCommit }: Task, isBasePinned: boolean): string {
  if (baseCommit) return ` Based on ${baseBranch}.`;
  if (isBasePinned) return " It has no base: the repo had no commits.";
  return baseBranch ? ` To be based on ${baseBranch}.` : "";
}

export function Facts({ task, log: { isBasePinned } }: { task: Task; log: Standing }): ReactNode {
  const { usage, commit } = task;
  const inputTokens = usage.inputTokens + usage.cacheReadTokens + usage.cacheWriteTokens;
  const unpushed =
    task.verdict === null
      ? "Not pushed yet."
      : task.verdict === "noChange"
        ? "Nothing to push."
        : "Nothing was pushed.";
  const pushed = commit && `Pushed, at ${shortCommit(commit)}.${task.held ? " Later work is held." : ""}`;
  const delivery = pushed ?? (task.held ? "Held, and not pushed." : unpushed);
  return (
    <section aria-label="Details" className="px-4 py-4 sm:px-5">
      <dl className="grid grid-cols-2 gap-x-4 gap-y-3 sm:grid-cols-[repeat(4,auto)]">
        <Fact name="Cost" note={costNote(task)}>
          {formatCost(usage)}
        </Fact>
        <Fact
          name={usage.estimated ? "Tokens (estimated)" : "Tokens"}
          note={`${formatCount(usage.cacheReadTokens)} from the cache`}
        >
          {formatCount(inputTokens)} in, {formatCount(usage.outputTokens)} out
        </Fact>
        <Fact name="Steps" note={`of ${task.limits.maxSteps}`}>
          {task.steps}
        </Fact>
        <Fact name="Model" note={`${modeLabel(task.mode)} mode`}>
          <span title={task.model}>{modelId(task.model)}</span>
        </Fact>
        <Fact wide name="Branch" note={delivery + baseNote(task, isBasePinned)}>
          <Copyable what="branch name" text={task.branch} />
        </Fact>
      </dl>
    </section>
  );
}
