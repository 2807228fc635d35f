import { type AgentLog, seekHosts } from "@nightjar/agent";
import type { HostRequest } from "@nightjar/protocol";
import type { RunContext } from "./context.ts";
import { TaskModels } from "./task-models.ts";
import { policyOf } from "./task-policy.ts";

/** Puts the hosts that a finished command was refused to the classifier in `auto`, or else to a person. */
export async function askForHosts(
  run: RunContext,
  request: HostRequest,
  log: AgentLog = run.journal,
): Promise<void> {
  const { signal, lease, store } = run;
  const models = new TaskModels();
  models.saved = await lease.withRetries(() => store.models.list(run.repo.teamId));
  const around = { log, signal, classifier: models.classifier(run), policy: await policyOf(run) };
  const events = await seekHosts(around, request);
  if (events.length > 0) await log.append(events);
}
