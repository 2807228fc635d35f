export * from "./events.ts";
export * from "./items.ts";
