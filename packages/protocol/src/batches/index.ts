export * from "./batches.ts";
export * from "./previews.ts";
export * from "./schedules.ts";
