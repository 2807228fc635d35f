import { createPolicy, layersOf, type Policy, type PolicyLayer } from "@nightjar/policy";
import type { RunContext } from "./context.ts";

const made = new WeakMap<RunContext, { from: string; policy: Promise<Policy> }>();

/** They have the repo's files once the base is pinned. */
export function layersFor({ serverPolicy: server, repo, journal }: RunContext): PolicyLayer[] {
  const granted = { permissions: { allow: journal.ledger.grantedRules } };
  const task = [journal.state.options.settings ?? {}, granted];
  return layersOf({ server, repo, task, files: journal.work.base?.fileSettings });
}

/** The policy in force, made again when a layer has changed. */
export function policyOf(run: RunContext): Promise<Policy> {
  const layers = layersFor(run);
  const from = JSON.stringify(layers);
  const known = made.get(run);
  if (known?.from === from) return known.policy;
  const policy = createPolicy(layers);
  made.set(run, { from, policy });
  return policy;
}
