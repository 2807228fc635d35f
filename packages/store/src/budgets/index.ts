import type { Basics } from "../basics.ts";
import { Budgets } from "./budgets.ts";
import { BudgetGate } from "./gate.ts";
import { PendingApprovals } from "./inbox.ts";

export interface BudgetsParts {
  budgets: Budgets;
  budgetGate: BudgetGate;
  inbox: PendingApprovals;
}

export function budgetsParts({ db, writer }: Basics): BudgetsParts {
  return {
    budgets: new Budgets(db),
    budgetGate: new BudgetGate(db, writer),
    inbox: new PendingApprovals(db),
  };
}
