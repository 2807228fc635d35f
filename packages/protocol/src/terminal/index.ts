export * from "./endings.ts";
export * from "./events.ts";
export * from "./frames.ts";
export * from "./limits.ts";
export * from "./open-terminal.ts";
export * from "./rules.ts";
