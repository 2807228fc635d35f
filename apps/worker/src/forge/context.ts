import type { Forge } from "@nightjar/forges";
import type { ServiceSettings } from "@nightjar/protocol";
import type { ForgeConnection, JobParts, Store } from "@nightjar/store";

type Address = Pick<ServiceSettings, "publicUrl" | "host" | "port">;

/** What work on one repo's forge needs. */
export interface ForgeContext {
  settings: Address;
  store: Store;
  connection: ForgeConnection;
  forge: Forge;
}

export function pageUrl({ publicUrl, host, port }: Address, path: string): string {
  const listening = `http://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return new URL(path, publicUrl ?? listening).href;
}

export function taskUrl(address: Address, taskId: string): string {
  return pageUrl(address, `/tasks/${taskId}`);
}

/** The part of a job that writes, in the transaction that ends it. It resolves with what to tell an admin. */
export type Act = (parts: JobParts) => Promise<string | null>;
