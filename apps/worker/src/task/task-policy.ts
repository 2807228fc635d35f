import { createPolicy, layersOf, type Policy, type PolicyLayer } from "@nightjar/policy";
import type { RunContext } from "./context.ts";

const made = new WeakMap<RunContext, Map<string, { from: string; policy: Promise<Policy> }>>();

/** They have the repo's files once the base is pinned. */
export function layersFor({ serverPolicy: server, repo, journal }: RunContext): PolicyLayer[] {
  const granted = { permissions: { allow: journal.ledger.grantedRules } };
  const task = [journal.state.options.settings ?? {}, granted];
  return layersOf({ server, repo, task, files: journal.work.base?.fileSettings });
}

/** The policy in force, made again when a layer has changed. `added` are layers that hold for only one agent. */
export function policyOf(run: RunContext, added: PolicyLayer[] = []): Promise<Policy> {
  const layers = layersFor(run);
  const [from, key] = [JSON.stringify(layers), JSON.stringify(added)];
  const ofRun = made.get(run) ?? new Map();
  const known = ofRun.get(key);
  if (known?.from === from) return known.policy;
  const policy = createPolicy([...layers, ...added]);
  made.set(run, ofRun.set(key, { from, policy }));
  return policy;
}
