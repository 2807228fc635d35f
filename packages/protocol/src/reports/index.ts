export * from "./notifications.ts";
export * from "./report.ts";
export * from "./trial-merge.ts";
