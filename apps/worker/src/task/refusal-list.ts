import { hostKey } from "@nightjar/agent";
import type { Destination } from "@nightjar/sandbox";

/** Labelling a host means looking it up, which is itself a little data sent out, so there are few per approval. */
const HOSTS_PER_APPROVAL = 20;

/** What the network has refused: for want of an approval, or blocked beyond one. Taking a list empties it. */
export class RefusalList {
  readonly #refused = new Map<string, Destination>();
  readonly #blocked = new Map<string, string>();

  addRefused(destination: Destination): void {
    if (this.#refused.size < HOSTS_PER_APPROVAL) this.#refused.set(hostKey(destination), destination);
  }

  addBlocked(destination: Destination, reason: string): void {
    if (this.#blocked.size < HOSTS_PER_APPROVAL) this.#blocked.set(hostKey(destination), reason);
  }

  takeRefused(): Destination[] {
    return emptied(this.#refused).map(([, destination]) => destination);
  }

  takeBlocked(): string[] {
    return emptied(this.#blocked).map(([key, reason]) => `${key}: ${reason}`);
  }

  takeBlockedHosts(): string[] {
    return emptied(this.#blocked).map(([key]) => key);
  }
}

function emptied<Value>(map: Map<string, Value>): [string, Value][] {
  const entries = [...map];
  map.clear();
  return entries;
}
