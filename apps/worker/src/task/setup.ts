import { failWith, hostKey, hostsRequest, type Pause, unaskableNotes } from "@nightjar/agent";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import type { Destination, Sandbox, ShellResult } from "@nightjar/sandbox";
import { askForHosts } from "./ask-for-hosts.ts";
import type { RunContext } from "./context.ts";
import { secretVariables } from "./secret-variables.ts";
import { clearSetupSecrets } from "./setup-leftovers.ts";
import type { TaskNetwork } from "./task-network.ts";

const SETUP_MINUTES = 30;

async function runStreaming(
  { journal, signal, secrets }: RunContext,
  sandbox: Sandbox,
  command: string,
): Promise<ShellResult> {
  using output = journal.stream("setup");
  return await sandbox.shell({
    // As in CI, a line that fails ends the setup, though later ones might succeed.
    command: `set -e\n${command}`,
    cwd: WORKSPACE_DIR,
    env: secretVariables(secrets, "setup", "agent"),
    timeoutMs: SETUP_MINUTES * 60_000,
    signal,
    onOutput: (text) => output.write(text),
  });
}

function setupFailure({ ending, exitCode }: ShellResult, refused: Destination[], remarks: string[]): Pause {
  const how = {
    timedOut: `did not finish in ${SETUP_MINUTES} minutes`,
    outputLimit: "printed more than the output limit",
    aborted: "was stopped",
    exited: `failed with exit code ${exitCode}`,
  }[ending];
  const hosts = refused.length > 0 ? ` It was refused ${refused.map(hostKey).join(", ")}.` : "";
  return failWith(
    "setup",
    `The repo's setup ${how}.${hosts}${remarks.map((line) => ` ${line}`).join("")} See its log, mend the repo's settings, and retry.`,
  );
}

/** `again` means that setup has to run anew, after the approval that it asked for or on the next lease. */
export async function runSetup(
  run: RunContext,
  sandbox: Sandbox,
  network: TaskNetwork,
): Promise<"done" | "again" | Pause> {
  const { journal, signal } = run;
  const command = run.repo.setup?.replaceAll("\r\n", "\n").trim();
  if (!command) return "done";
  await journal.append([{ type: "setup.started", data: { command } }]);
  const startedAt = performance.now();
  network.takeRefusals();
  network.takeBlocked();
  // The ones that setup was given, though they may be changed while it runs.
  const { secrets } = run;
  const result = await runStreaming(run, sandbox, command);
  const { exitCode, ending, output } = result;
  const durationMs = Math.round(performance.now() - startedAt);
  await network.flush();
  await journal.append([
    { type: "setup.finished", data: { exitCode, timedOut: ending === "timedOut", output, durationMs } },
  ]);
  if (ending === "exited" && exitCode === 0) {
    const unsaid = (await clearSetupSecrets(sandbox, secrets, signal)).filter(
      (message) => !journal.state.notices.has(message),
    );
    for (const message of unsaid)
      await journal.append([{ type: "notice", data: { level: "warning", message } }]);
    return "done";
  }
  if (signal.aborted) return "again";

  const refused = network.takeRefusals();
  const request = await hostsRequest({ network, log: journal }, refused, {
    callId: null,
    neededBy: command,
  });
  if (!request)
    return setupFailure(result, refused, [...unaskableNotes(journal, refused), ...network.takeBlocked()]);
  await askForHosts(run, request);
  return "again";
}
