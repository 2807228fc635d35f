export * from "./budgets.ts";
export * from "./inbox.ts";
