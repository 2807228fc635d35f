export * from "./events.ts";
export * from "./items.ts";
export * from "./memory.ts";
export * from "./plugins.ts";
export * from "./team-instructions.ts";
