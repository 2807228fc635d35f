import { createPolicy, layersOf, type Policy } from "@nightjar/policy";
import type { RunContext } from "./context.ts";

const made = new WeakMap<RunContext, { from: string; policy: Promise<Policy> }>();

/** The policy in force, made again when a layer has changed. It has the repo's files once the base is pinned. */
export function policyOf(run: RunContext): Promise<Policy> {
  const { serverPolicy: server, repo, journal } = run;
  const granted = { permissions: { allow: journal.ledger.grantedRules } };
  const task = [journal.state.options.settings ?? {}, granted];
  const layers = layersOf({ server, repo, task, files: journal.work.base?.fileSettings });
  const from = JSON.stringify(layers);
  const known = made.get(run);
  if (known?.from === from) return known.policy;
  const policy = createPolicy(layers);
  made.set(run, { from, policy });
  return policy;
}
