import type { Basics } from "../basics.ts";
import { AdminHooks } from "./admin-hooks.ts";
import { McpCredentials } from "./mcp-credentials.ts";

export type { OpenHook } from "./admin-hooks.ts";
export type { OpenMcpCredential } from "./mcp-credentials.ts";

export interface ExtensionsParts {
  hooks: AdminHooks;
  mcpCredentials: McpCredentials;
}

export function extensionsParts({ db, secrets }: Basics): ExtensionsParts {
  return { hooks: new AdminHooks(db, secrets), mcpCredentials: new McpCredentials(db, secrets) };
}
