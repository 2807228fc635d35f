import type { Forge, ForgeOptions } from "./contract.ts";

/** `createForge`, loaded on first use: the client libraries would add a third of a second to every start. */
export async function openForge(options: ForgeOptions): Promise<Forge> {
  return (await import("./create-forge.ts")).createForge(options);
}
