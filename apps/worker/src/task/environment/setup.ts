import { failWith, hostKey, hostsRequest, type Pause, unaskableNotes } from "@nightjar/agent";
import { planToolchains, type RunScript, toolchainMismatches } from "@nightjar/environment";
import { type Variables, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Destination, Sandbox } from "@nightjar/sandbox";
import type { Built } from "../../environments.ts";
import { askForHosts } from "../ask-for-hosts.ts";
import type { RunContext } from "../context.ts";
import { secretVariables } from "../secret-variables.ts";
import type { TaskNetwork } from "../task-network.ts";
import { runLive } from "./logged-command.ts";
import type { Recipe } from "./recipe.ts";
import { clearSetupSecrets } from "./setup-leftovers.ts";
import { standingOf } from "./standing.ts";
import { variablesFor } from "./variables.ts";

/** Setup has to run anew, after the approval that it asked for or on the next lease. */
export type Again = "again";

export interface SetUp extends Pick<Built, "toolchain" | "warnings" | "refused"> {
  ranAnything: boolean;
  /** Why other tasks must not start from this disk. Null when they may. */
  whyPrivate: string | null;
}

/** All that turns a fresh checkout into a place to work: submodules, pinned toolchains, the repo's commands. */
export class Setup {
  /** Of the last step that failed. `failure` ends a sentence about it. */
  lastFailure = { failure: "", output: "", wasRefused: false };
  readonly #run: RunContext;
  readonly #sandbox: Sandbox;
  readonly #network: TaskNetwork;
  readonly #result: SetUp = {
    toolchain: { path: [], variables: {} },
    warnings: [],
    refused: [],
    ranAnything: false,
    whyPrivate: null,
  };

  constructor(run: RunContext, sandbox: Sandbox, network: TaskNetwork) {
    this.#run = run;
    this.#sandbox = sandbox;
    this.#network = network;
  }

  async run(recipe: Recipe, submodules: string | null): Promise<SetUp | Again | Pause> {
    if (submodules && (await this.#fetchSubmodules(submodules)) === "again") return "again";
    if ((await this.#installToolchains(recipe)) === "again") return "again";
    if (recipe.setup.length === 0) return this.#result;

    // The ones that setup was given, though they may be changed while it runs.
    const { secrets, signal } = this.#run;
    const env = { ...(await this.#variables(recipe)), ...secretVariables(secrets, "setup", "agent") };
    for (const command of recipe.setup) {
      const outcome = await this.#step(command, env);
      if (outcome === "again") return outcome;
      if (!outcome) continue;
      const advice = [...this.#result.warnings, "See its log, mend the repo's settings, and retry."];
      return failWith("setup", `The repo's setup ${outcome.failure} ${advice.join(" ")}`);
    }
    // They could hold a service's port, or run the agent's files before the sandbox is confined.
    await this.#sandbox.stopProcesses();
    const { warnings, isClean } = await clearSetupSecrets(this.#sandbox, secrets, {
      signal,
      sudo: recipe.sudo,
    });
    this.#result.warnings.push(...warnings);
    if (!isClean) this.#result.whyPrivate = "a secret for setup only may be left in it";
    return this.#result;
  }

  #variables({ variables }: Recipe): Promise<Variables> {
    return variablesFor(this.#sandbox, variables, this.#result.toolchain);
  }

  async #fetchSubmodules(script: string): Promise<Again | null> {
    const outcome = await this.#step(script, {}, "# Fetch the submodules");
    if (outcome === "again" || !outcome) return outcome;
    this.#result.warnings.push(`Some submodules are empty, since fetching them ${outcome.failure}`);
    this.#result.whyPrivate = "it lacks submodules";
    return null;
  }

  async #installToolchains(recipe: Recipe): Promise<Again | null> {
    const { signal } = this.#run;
    const inSandbox: RunScript = async (command) => {
      const env = await this.#variables(recipe);
      return this.#sandbox.shell({ command, env, cwd: WORKSPACE_DIR, timeoutMs: 120_000, signal });
    };
    const { install, path, variables, mismatches } = await planToolchains(recipe.files, inSandbox);
    signal.throwIfAborted();
    this.#result.toolchain = { path, variables };
    const outcome = install ? await this.#step(install, await this.#variables(recipe)) : null;
    if (outcome === "again") return outcome;
    // A refusal stands until it is lifted, which is noticed. Any other failure may be gone at the next try.
    if (outcome && this.#result.refused.length === 0) this.#result.whyPrivate = "it lacks pinned versions";
    this.#result.warnings.push(
      ...(outcome
        ? [
            `Installing the pinned versions ${outcome.failure}`,
            ...(await toolchainMismatches(recipe.files, inSandbox)),
          ]
        : mismatches),
    );
    return null;
  }

  /** Null when it succeeded. A `failure` ends a sentence about the command, and may add more. */
  async #step(command: string, env: Variables, title = command): Promise<{ failure: string } | Again | null> {
    const { journal, signal } = this.#run;
    const network = this.#network;
    this.#result.ranAnything = true;
    await journal.append([{ type: "setup.started", data: { command: title } }]);
    network.takeRefusals();
    network.takeBlocked();
    const { logged, failure } = await runLive(this.#run, this.#sandbox, { channel: "setup", command, env });
    await network.flush();
    await journal.append([{ type: "setup.finished", data: logged }]);
    const refused = network.takeRefusals();
    this.#noteRefused(refused);
    if (!failure) return null;
    if (signal.aborted) return "again";

    const request = await hostsRequest({ network, log: journal }, refused, { callId: null, neededBy: title });
    if (request) return askForHosts(this.#run, request).then(() => "again");
    const hosts = refused.length > 0 ? [`It was refused ${refused.map(hostKey).join(", ")}.`] : [];
    const refusals = [...hosts, ...unaskableNotes(journal, refused), ...network.takeBlocked()];
    this.lastFailure = {
      failure: [`${failure}.`, ...refusals].join(" "),
      output: logged.output,
      wasRefused: refusals.length > 0,
    };
    return this.lastFailure;
  }

  #noteRefused(refused: Destination[]): void {
    const { policy } = this.#network;
    // They are stored in the clear.
    for (const each of refused.filter((other) => this.#run.journal.mask(hostKey(other)) === hostKey(other)))
      this.#result.refused.push({ ...each, standing: standingOf(this.#run, policy, each) });
  }
}
