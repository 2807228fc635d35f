export type * from "./agent-config.ts";
