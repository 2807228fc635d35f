export { EntrySource, EXTENSION_LIMITS, isRecord, type SkippedEntry } from "./entries.ts";
export * from "./events.ts";
export * from "./hooks.ts";
export { matcherWarnings, namesInMatcher, TOOL_NAMES } from "./matchers.ts";
export * from "./mcp.ts";
export * from "./requests.ts";
