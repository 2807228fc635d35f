import { type Budget, budgetName, type Reason } from "@nightjar/protocol";
import type { Announcement } from "../reports/announce.ts";

export const BUDGET_CODE = "budget";

function dollars(usd: number): string {
  return usd.toLocaleString("en-US", { style: "currency", currency: "USD" });
}

function holder({ teamId, name }: Budget): string {
  return teamId ? `The team ${name}` : name;
}

function whose(budget: Budget): string {
  return `${budget.teamId ? "its" : "their"} ${budgetName(budget)}`;
}

function untilWhen({ period, timeZone }: Budget): string {
  return `when the next ${period} begins (${timeZone}), or when an admin raises the budget`;
}

/** The whole team reads a task's reason, so it leaves out the size of a person's budget. */
export function reasonOf(budget: Budget): Reason {
  const size = budget.teamId ? ` of ${dollars(budget.limitUsd)}` : "";
  const message = `${holder(budget)} has used up ${whose(budget)}${size}. The task goes on ${untilWhen(budget)}.`;
  return { code: BUDGET_CODE, message };
}

/** Each is due once in a period, and again if the limit has been changed. */
export function warningsOf(budget: Budget): Announcement[] {
  const { id, teamId, userId, startsAt, limitUsd, spentUsd, state } = budget;
  const say = (about: string, title: string, text: string): Announcement => ({
    ...{ kind: "budget", teamId, userId, title, text, path: "/budgets" },
    key: `budget:${id}:${startsAt}:${about}`,
  });
  const spent = `${dollars(spentUsd)} of ${dollars(limitUsd)} is spent.`;
  const warnings: Announcement[] = [];
  if (state === "warning") {
    const title = `${holder(budget)} has used ${Math.floor((100 * spentUsd) / limitUsd + 1e-6)}% of ${whose(budget)}`;
    warnings.push(say(`warning:${limitUsd}`, title, `${spent} At the limit, tasks wait.`));
  }
  if (state === "usedUp") {
    const text = `${spent} Tasks wait, and go on ${untilWhen(budget)}.`;
    warnings.push(say(`usedUp:${limitUsd}`, `${holder(budget)} has used up ${whose(budget)}`, text));
  }
  if (budget.unpricedCalls > 0) {
    const title = `${holder(budget)} is using a model that ${whose(budget)} cannot count`;
    warnings.push(say("unpriced", title, "The model has no price. An admin can set one on the Models page."));
  }
  return warnings;
}
