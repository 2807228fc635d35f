import type { MirrorOptions } from "./mirror.ts";
import { ObjectStore } from "./object-store.ts";
import { listBranches } from "./remote-branches.ts";
import { Transport } from "./transport.ts";

/** By branch. It fetches nothing, and needs the mirror's folder only for the SSH hosts that are known there. */
export async function readBranchTips({ folder, remote, route }: MirrorOptions): Promise<Map<string, string>> {
  const store = await ObjectStore.open(folder, []);
  return (await listBranches(new Transport(remote, store, route), store)).tips;
}
