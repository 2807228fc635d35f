import { isDeepStrictEqual } from "node:util";
import type { Policy } from "@nightjar/policy";
import type { NewEvent } from "@nightjar/protocol";
import type { StartedDisk } from "../../disks.ts";
import type { RunContext } from "../context.ts";
import { policyOf } from "../task-policy.ts";
import { keepOutOfGitStatus } from "./git-status.ts";
import { noteOnMounts, noticesOf } from "./notices.ts";
import { type Plan, planConfinement } from "./plan.ts";

/** A mask hides what is below it, so that lifting one can call for others. */
const MAX_CONFINING_STARTS = 4;

/** Restarts the sandbox until its mounts are those that the policy calls for. `adopt` hears of each new one. */
export async function confine(
  { disks, repo }: RunContext,
  first: StartedDisk,
  policy: Policy,
  adopt: (started: StartedDisk) => void,
): Promise<{ started: StartedDisk; plan: Plan }> {
  let started = first;
  let plan = await planConfinement(started, policy);
  for (let starts = 0; disks.driver.confines && !isDeepStrictEqual(plan.confinement, started.confinement); ) {
    if (++starts > MAX_CONFINING_STARTS) throw new Error("The paths to confine differ at every start.");
    const couldSeeAll = started.confinement.masked.length === 0;
    started = await disks.confine(started, repo, plan.confinement);
    started.variables = first.variables;
    adopt(started);
    await keepOutOfGitStatus(started.sandbox, plan.confinement.masked);
    if (!couldSeeAll) plan = await planConfinement(started, policy);
  }
  return { started, plan };
}

/** Its `settings` leave out the rules that approvals grant, which only allow. */
export async function policyNow(run: RunContext): Promise<NonNullable<StartedDisk["suits"]>> {
  const { serverPolicy, repo, journal } = run;
  const settings = JSON.stringify([
    serverPolicy,
    repo.settings,
    repo.trusted,
    journal.state.options.settings,
  ]);
  return { settings, policy: await policyOf(run) };
}

/** Tells people at once. The model's note is left for `tellOfMounts`. */
export async function announce(
  { journal, disks }: RunContext,
  started: StartedDisk,
  plan: Plan,
): Promise<void> {
  const notices = noticesOf(plan, disks.driver);
  const unsaid = notices.filter(({ message }) => !journal.hasSaid(message));
  if (unsaid.length > 0) await journal.append(unsaid.map((data): NewEvent => ({ type: "notice", data })));
  const note = journal.mask(noteOnMounts(plan.confinement));
  const wasTold = journal.events.some(({ type, data }) => type === "context.added" && data.text === note);
  started.untold = !wasTold && notices.some(({ level }) => level === "info") ? note : undefined;
}

/** Not after a reply that ends the turn, as a first one can before the sandbox is ready: the model would answer it. */
export async function tellOfMounts({ journal }: RunContext, started: StartedDisk): Promise<void> {
  const { untold: text } = started;
  if (text === undefined || journal.state.conversation.finalReply) return;
  await journal.append([{ type: "context.added", data: { kind: "hidden", text } }]);
  started.untold = undefined;
}
