import type { Pause } from "@nightjar/agent";
import { cancelledTerminal, terminalRefusal } from "@nightjar/protocol";
import type { RunContext } from "../context.ts";
import type { TaskNetwork } from "../task-network.ts";
import { closeTerminal, type Ending, LOST } from "./endings.ts";
import { type SessionParts, TerminalSession } from "./session.ts";

interface StepParts extends Pick<SessionParts, "git" | "workspace"> {
  /** With the policy as it is now. */
  network(): Promise<TaskNetwork>;
  /** Does one thing towards a sandbox or, once there is one, the `work`. */
  prepared(work: () => Promise<null>): Promise<Pause | null>;
}

async function calledOff(
  { journal, signal, serverPolicy, repo }: RunContext,
  parts: StepParts,
): Promise<Ending | null> {
  const { takeOver, cancel } = journal.state;
  if (cancel) return cancelledTerminal(cancel.by);
  if (takeOver.open?.isHandedBack) {
    const by = journal.events.findLast((event) => event.type === "terminal.handedBack")?.data.by;
    return { cause: "handedBack", message: `${by?.name} handed the sandbox back.` };
  }
  if (signal.aborted)
    return {
      cause: "lost",
      message: "The terminal was closed, since its worker had to let go of the sandbox.",
    };
  const hasCommands = !journal.work.base || (await parts.network()).policy.offers("Bash");
  const refusal = terminalRefusal(serverPolicy, repo) ?? (hasCommands ? null : "A rule denies all commands.");
  return refusal === null ? null : { cause: "refused", message: `The terminal was closed. ${refusal}` };
}

/** Setup would only ask for them again. */
function lacksHosts({ journal }: RunContext, { workspace }: StepParts): Ending | null {
  const request = journal.state.asking.pending?.request;
  if (workspace.sandbox || request?.kind !== "host" || request.callId !== null) return null;
  const hosts = request.hosts.map(({ host, port }) => `${host}:${port}`).join(", ");
  return { cause: "failed", message: `The terminal has no sandbox until someone allows or denies ${hosts}.` };
}

/** Does the next thing for a terminal that the log shows as open. No agent may be at work. */
export async function takeTerminalStep(run: RunContext, parts: StepParts): Promise<Pause | null> {
  const { journal } = run;
  const { git, workspace } = parts;
  const { open } = journal.state.takeOver;
  // A session always closes its own terminal, so one that has started has lost its session.
  const ending = open?.hasStarted ? LOST : ((await calledOff(run, parts)) ?? lacksHosts(run, parts));
  if (ending) return closeTerminal(journal, ending).then(() => null);
  return parts.prepared(async () => {
    // What background processes have written so far is not the person's.
    await workspace.settle();
    const { sandbox } = workspace;
    const session = sandbox && { git, workspace, sandbox, calledOff: () => calledOff(run, parts) };
    if (open && session) await new TerminalSession(run, session, open).run();
    return null;
  });
}
