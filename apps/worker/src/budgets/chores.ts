import type { Every } from "../repeat.ts";
import type { Services } from "../services.ts";

const RELEASE_EVERY_MS = 2000;
const WARN_EVERY_MS = 5000;

export function budgetChores({ store }: Services, every: Every): Promise<void>[] {
  return [
    every(RELEASE_EVERY_MS, "release tasks from their budgets", () => store.budgetGate.release()),
    every(WARN_EVERY_MS, "warn of budgets", () => store.budgets.warn()),
  ];
}
