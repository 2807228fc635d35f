"use client";

import type { Budget } from "@nightjar/protocol";
import { Plus, Wallet } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useIsAdmin } from "../lib/queries.ts";
import { Button } from "../ui/button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { BudgetDialog } from "./budget-dialog.tsx";
import { BudgetRow } from "./budget-row.tsx";
import { useBudgets } from "./queries.ts";

function BudgetList({ title, budgets }: { title: string; budgets: Budget[] }): ReactNode {
  if (budgets.length === 0) return null;
  return (
    <section aria-label={title} className="space-y-2">
      <h2 className="font-medium text-muted">{title}</h2>
      <ul className="card divide-y">
        {budgets.map((budget) => (
          <BudgetRow key={budget.id} budget={budget} />
        ))}
      </ul>
    </section>
  );
}

export function BudgetsPage(): ReactNode {
  const [adding, setAdding] = useState(false);
  const isAdmin = useIsAdmin();
  const add = isAdmin && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add budget
    </Button>
  );
  return (
    <Page
      title="Budgets"
      lead="At a limit, tasks wait with their work until the day or month turns."
      actions={add}
    >
      <Loaded query={useBudgets()}>
        {(budgets) =>
          budgets.length === 0 ? (
            <Empty icon={Wallet} title={isAdmin ? "No budget yet" : "No budget applies to you"}>
              An admin can limit what a team or a person spends on models in a day or a month.
            </Empty>
          ) : (
            <>
              <BudgetList title="Teams" budgets={budgets.filter(({ teamId }) => teamId)} />
              <BudgetList
                title={isAdmin ? "People" : "You"}
                budgets={budgets.filter(({ userId }) => userId)}
              />
            </>
          )
        }
      </Loaded>
      {adding && <BudgetDialog onClose={() => setAdding(false)} />}
    </Page>
  );
}
