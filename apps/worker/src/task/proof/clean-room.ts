import type { Pause } from "@nightjar/agent";
import type { RepoFiles } from "@nightjar/environment";
import { type Variables, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import type { TaskRepository } from "@nightjar/workspace";
import type { StartedDisk } from "../../disks.ts";
import { unlessAborted } from "../../unless-aborted.ts";
import { confine } from "../confinement/confine.ts";
import type { RunContext } from "../context.ts";
import { type Bench, type Provisioned, Provisioner } from "../environment/provision.ts";
import type { Recipe } from "../environment/recipe.ts";
import { startService } from "../environment/services.ts";
import { Setup } from "../environment/setup.ts";
import { variablesFor } from "../environment/variables.ts";
import type { TaskNetwork } from "../task-network.ts";
import { policyOf } from "../task-policy.ts";
import type { TaskWorkspace } from "../task-workspace.ts";
import { CalledOff } from "./called-off.ts";

/** The agent's code never gets root. What setup did as root is in the environment already. */
const WITHOUT_SUDO = 'sudo() { echo "Skipped in a proof: sudo $*" >&2; }; export -f sudo\n';

export interface RoomParts {
  repository: TaskRepository;
  workspace: TaskWorkspace;
  network: TaskNetwork;
  recipe: Recipe;
}

export interface Contents {
  commit: string | null;
  /** The commit's files, when they call for setup to run again. */
  filesForSetup: RepoFiles | null;
}

export interface OpenRoom {
  sandbox: Sandbox;
  variables: Variables;
}

export interface Unusable {
  /** In whole sentences. */
  problem: string;
  output: string;
  /** The commit's own files are not known to be the cause. */
  isExcused: boolean;
}

/** Git marks one that is not at its commit with a plus. */
async function hasStaleSubmodule(sandbox: Sandbox): Promise<boolean> {
  const script = `cd ${WORKSPACE_DIR} && test -f .gitmodules && git submodule status --recursive | grep -q '^+'`;
  const limits = { maxOutputBytes: 1024, timeoutMs: 120_000 };
  return (await sandbox.exec({ argv: ["bash", "--norc", "-c", script], ...limits })).exitCode === 0;
}

function reasonOf(pause: Pause): string {
  const [message = ""] = pause.flatMap(
    ({ type, data }) => (type === "status.changed" && data.reason?.message) || [],
  );
  return message;
}

/** A sandbox that holds only the repo's environment and one commit. Nothing of it is kept or shared. */
export class CleanRoom implements AsyncDisposable {
  readonly #run: RunContext;
  readonly #parts: RoomParts;
  #started: StartedDisk | null = null;
  #watching = new AbortController();

  constructor(run: RunContext, parts: RoomParts) {
    this.#run = run;
    this.#parts = { ...parts, repository: parts.repository.aside() };
  }

  async open({ commit, filesForSetup }: Contents): Promise<OpenRoom | Unusable> {
    const { journal, repo, secrets, signal, task } = this.#run;
    const { network, recipe, repository, workspace } = this.#parts;
    // Its services and processes would only take the memory that the task has reserved.
    await workspace.putAway("shelve");
    // Only a new install shows a dependency that was dropped, but it would lack what took a secret or root.
    const isFromScratch =
      filesForSetup !== null &&
      !recipe.sudo &&
      !secrets.some(({ kind }) => kind === "setup") &&
      (await repository.submoduleScript()) === null;
    const provisioner = new Provisioner(this.#run, { network, recipe, repository, bench: this.#bench() });
    const provided: Provisioned = await (isFromScratch ? provisioner.provideBare() : provisioner.provide());
    if (provided === "again") throw new CalledOff();
    const first = this.#started;
    if (provided !== "done" || !first)
      return { problem: provided === "done" ? "" : reasonOf(provided), output: "", isExcused: true };

    const baseline = isFromScratch ? null : journal.work.baseline;
    const checkpoint = await repository.variants.checkpointOf(commit, task.branch, baseline);
    await unlessAborted(repository.restore(first.sandbox, checkpoint), signal);
    if (await hasStaleSubmodule(first.sandbox))
      return {
        problem: "A submodule could not be moved to the commit that it names.",
        output: "",
        isExcused: true,
      };
    // Before setup too, which now runs the agent's code.
    let started = await this.#confine(first);
    if (filesForSetup) {
      const unusable = await this.#setUpAgain(started, filesForSetup);
      if (unusable) return unusable;
      started = await this.#confine(started);
    }
    const { sandbox, variables = {} } = started;
    for (const service of repo.services) {
      const { failure, output } = await startService(this.#run, { sandbox, variables }, service);
      if (failure) return { problem: `The service ${service.name} ${failure}.`, output, isExcused: false };
    }
    return { sandbox, variables };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const started = this.#started;
    this.#release();
    if (started) await this.#run.disks.discard(started);
  }

  async #setUpAgain(started: StartedDisk, files: RepoFiles): Promise<Unusable | null> {
    const { recipe, network } = this.#parts;
    const secrets = this.#run.secrets.filter(({ kind }) => kind !== "setup");
    const setup = recipe.setup.map((script) => (recipe.sudo ? WITHOUT_SUDO + script : script));
    const running = new Setup({ ...this.#run, secrets }, started.sandbox, network);
    const setUp = await running.run({ ...recipe, files, setup, sudo: false }, null);
    if (setUp === "again") throw new CalledOff();
    if (!Array.isArray(setUp)) {
      started.toolchain = setUp.toolchain;
      return null;
    }
    const { failure, output, wasRefused } = running.lastFailure;
    const lacksSecrets = secrets.length < this.#run.secrets.length;
    const without = lacksSecrets ? " without its own secrets" : "";
    const problem = `Setup ran again for these files${without}, and ${failure}`;
    return { problem, output, isExcused: lacksSecrets || wasRefused };
  }

  async #confine(first: StartedDisk): Promise<StartedDisk> {
    first.variables = await variablesFor(first.sandbox, this.#parts.recipe.variables, first.toolchain);
    return (await confine(this.#run, first, await policyOf(this.#run), (next) => this.#adopt(next))).started;
  }

  #bench(): Bench {
    const { disks, task, repo } = this.#run;
    return {
      start: async (from) => this.#adopt(await disks.startFresh(task.id, repo, from)),
      release: () => this.#release(),
      discard: () => this[Symbol.asyncDispose](),
    };
  }

  #adopt(started: StartedDisk): StartedDisk {
    this.#release();
    this.#started = started;
    started.route.egress = this.#parts.network;
    this.#watching = new AbortController();
    this.#parts.workspace.watch(started, this.#watching.signal);
    return started;
  }

  #release(): void {
    this.#started = null;
    this.#watching.abort();
  }
}
