export { type Catalog, type McpTool, toolPrefix } from "./catalog.ts";
export { dialRemote } from "./remote.ts";
export type { McpResult } from "./result.ts";
export { searchTools } from "./search.ts";
export { McpServer, type Visit } from "./server.ts";
export { dialStdio } from "./stdio.ts";
export { Expander } from "./variables.ts";
export { type Dial, McpFailure } from "./wire.ts";
