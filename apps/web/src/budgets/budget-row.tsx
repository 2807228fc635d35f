import { type Budget, budgetName } from "@nightjar/protocol";
import { useQueryClient } from "@tanstack/react-query";
import { clsx } from "clsx";
import { Ellipsis, Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../lib/api.ts";
import { formatUsd, plural } from "../lib/format.ts";
import { useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { DeleteDialog } from "../ui/dialog.tsx";
import { Menu } from "../ui/menu.tsx";
import { Badge } from "../ui/notice.tsx";
import { Ago } from "../ui/time.tsx";
import { BudgetDialog } from "./budget-dialog.tsx";

const FILLS: Record<Budget["state"], string> = { ok: "bg-accent", warning: "bg-warn", usedUp: "bg-bad" };

function Actions({ budget }: { budget: Budget }): ReactNode {
  const [dialog, setDialog] = useState<"edit" | "remove">();
  const queryClient = useQueryClient();
  const close = (): void => setDialog(undefined);
  const name = `the ${budgetName(budget)} of ${budget.name}`;
  return (
    <>
      <Menu
        trigger={<Button variant="quiet" icon={Ellipsis} aria-label={`Actions for ${name}`} />}
        actions={[
          { label: "Edit", icon: Pencil, run: () => setDialog("edit") },
          { label: "Remove", icon: Trash2, run: () => setDialog("remove") },
        ]}
      />
      {dialog === "edit" && <BudgetDialog budget={budget} onClose={close} />}
      {dialog === "remove" && (
        <DeleteDialog
          title={`Remove ${name}?`}
          lead="Tasks that it has stopped go on at once."
          labels={{ keep: "Keep it", confirm: "Remove" }}
          onClose={close}
          onDelete={() =>
            api.budgets
              .deleteBudget(budget.id)
              .then(() => queryClient.invalidateQueries({ queryKey: ["budgets"] }))
          }
        />
      )}
    </>
  );
}

/** It repeats the figures beside it. The notch is where the warning comes. */
function Bar({ budget: { spentUsd, limitUsd, warnAtPercent, state } }: { budget: Budget }): ReactNode {
  const percent = state === "usedUp" ? 100 : (100 * spentUsd) / limitUsd;
  return (
    <div aria-hidden className="relative h-2 overflow-hidden rounded-full bg-ink/8">
      <div className={clsx("h-full", FILLS[state])} style={{ width: `${percent}%` }} />
      <div className="absolute inset-y-0 w-0.5 bg-surface" style={{ left: `${warnAtPercent}%` }} />
    </div>
  );
}

export function BudgetRow({ budget }: { budget: Budget }): ReactNode {
  const { name, period, state, spentUsd, limitUsd, unpricedCalls } = budget;
  return (
    <li className="flex items-start gap-2 px-4 py-3.5">
      <div className="min-w-0 flex-1 space-y-2">
        <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
          <span className="wrap-anywhere font-medium">{name}</span>
          <span className="text-muted">{period === "day" ? "today" : "this month"}</span>
          {state === "warning" && <Badge tone="warn">Nearly used up</Badge>}
          {state === "usedUp" && <Badge tone="bad">Used up</Badge>}
          <span className="tabular-nums max-sm:w-full sm:ml-auto">
            <span className="font-medium">{formatUsd(spentUsd)}</span>
            <span className="text-muted"> of {formatUsd(limitUsd)}</span>
          </span>
        </div>
        <Bar budget={budget} />
        <p className="text-muted text-xs">
          Starts again <Ago isDeadline time={budget.endsAt} />, at midnight in {budget.timeZone}. Warns at{" "}
          {budget.warnAtPercent}%.
        </p>
        {unpricedCalls > 0 && (
          <p className="text-warn text-xs">
            Not counted: {plural(unpricedCalls, "call")} to models that had no price.
          </p>
        )}
      </div>
      {useIsAdmin() && (
        <div className="-mt-1 -mr-2">
          <Actions budget={budget} />
        </div>
      )}
    </li>
  );
}
