export * from "./audit.ts";
export * from "./charts.ts";
export * from "./dashboard.ts";
export * from "./filters.ts";
