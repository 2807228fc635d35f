import { createPolicy, type Policy, type PolicyLayer } from "@nightjar/policy";
import type { RunContext } from "./context.ts";

/** The policy in force, made again when the repo's settings or the task's grants have changed. */
export class TaskPolicy {
  readonly #run: RunContext;
  readonly #fromFiles: PolicyLayer["settings"][];
  #made: { from: string; policy: Policy } | null = null;

  constructor(run: RunContext, fromFiles: PolicyLayer["settings"][]) {
    this.#run = run;
    this.#fromFiles = fromFiles;
  }

  async current(): Promise<Policy> {
    const { repo, journal } = this.#run;
    const layers: PolicyLayer[] = [
      { name: "repo", settings: repo.settings, mayLoosen: true },
      { name: "task", settings: { permissions: { allow: journal.ledger.grantedRules } }, mayLoosen: true },
      ...this.#fromFiles.map((settings) => ({ name: "files" as const, settings, mayLoosen: repo.trusted })),
    ];
    const from = JSON.stringify(layers);
    if (this.#made?.from !== from) this.#made = { from, policy: await createPolicy(layers) };
    return this.#made.policy;
  }
}
