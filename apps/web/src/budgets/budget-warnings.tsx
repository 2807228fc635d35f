import { budgetName } from "@nightjar/protocol";
import type { ReactNode } from "react";
import { formatUsd } from "../lib/format.ts";
import { useMe } from "../lib/queries.ts";
import { Link } from "../ui/link.tsx";
import { Notice } from "../ui/notice.tsx";
import { Moment } from "../ui/time.tsx";
import { useBudgets } from "./queries.ts";

/** The person's own budgets and a team's that are near or at their limit. Without a team, those of all their teams. */
export function BudgetWarnings({ teamId }: { teamId?: string }): ReactNode {
  const myId = useMe().data?.id;
  const near = (useBudgets().data ?? [])
    .filter(({ state }) => state !== "ok")
    .filter((budget) =>
      budget.teamId ? budget.teamId === (teamId ?? budget.teamId) : budget.userId === myId,
    );
  if (near.length === 0) return null;
  const isUsedUp = near.some(({ state }) => state === "usedUp");
  return (
    <Notice
      tone="warn"
      title={isUsedUp ? "A budget is used up, so tasks wait" : "A budget is nearly used up"}
    >
      {near.map((budget) => (
        <p key={budget.id}>
          <Link href="/budgets" className="link">
            {budget.teamId ? `The ${budgetName(budget)} of ${budget.name}` : `Your ${budgetName(budget)}`}
          </Link>
          : {formatUsd(budget.spentUsd)} of {formatUsd(budget.limitUsd)} spent. It starts again on{" "}
          <Moment time={budget.endsAt} />.
        </p>
      ))}
    </Notice>
  );
}
