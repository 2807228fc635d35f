import { hostKey } from "@nightjar/agent";
import type { Policy } from "@nightjar/policy";
import type { Destination } from "@nightjar/sandbox";
import type { RunContext } from "../context.ts";

/** How far the task may reach a destination. `public` is unless its address is private. */
export type Standing = "deny" | "unlisted" | "public" | "any";

export function standingOf({ journal }: RunContext, policy: Policy, destination: Destination): Standing {
  const { host, port, request } = destination;
  const { decision, allowPrivate } = request
    ? { ...policy.judgeRequest(host, port, request), allowPrivate: true }
    : policy.judgeHost(host, port);
  const grant = journal.ledger.grantedHosts.get(hostKey(destination));
  if (decision === "deny" || (decision === "unlisted" && !grant)) return decision;
  return allowPrivate || grant?.private ? "any" : "public";
}
