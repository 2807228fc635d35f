import { type Forge, ForgeError, type ForgeOptions } from "./contract.ts";

/** Makes no request. Keep the client for a while: it caches our login and an App's token. */
export function createForge(options: ForgeOptions): Forge {
  throw new ForgeError("invalid", `There is no client for ${options.type} yet.`);
}
