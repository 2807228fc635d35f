import type { Basics } from "../basics.ts";

export type BudgetsParts = Record<never, never>;

export function budgetsParts(_basics: Basics): BudgetsParts {
  return {};
}
