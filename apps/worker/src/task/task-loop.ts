import {
  failWith,
  type NextStep,
  nextStep,
  type Pause,
  type Surroundings,
  takeModelStep,
  takeToolStep,
  toolsFor,
} from "@nightjar/agent";
import type { Policy } from "@nightjar/policy";
import { type NewEvent, WORKSPACE_DIR } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import { cancelledBy, QUEUED } from "@nightjar/store";
import { GitError } from "@nightjar/workspace";
import { heldBack } from "../budgets/gate.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { askForHosts } from "./ask-for-hosts.ts";
import { BranchMerger } from "./branch-merger.ts";
import { briefingOnBranch, writeBriefing } from "./briefing.ts";
import type { RunContext } from "./context.ts";
import { deliver } from "./delivery.ts";
import { rehearse } from "./rehearsal.ts";
import { noticesOnTrust, readSettingsFiles } from "./repo-files.ts";
import { secretVariables } from "./secret-variables.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskModels } from "./task-models.ts";
import { TaskNetwork } from "./task-network.ts";
import { policyOf } from "./task-policy.ts";
import type { TaskWorkspace } from "./task-workspace.ts";

interface Parts {
  git: TaskGit;
  workspace: TaskWorkspace;
  models: TaskModels;
}

/** Reads the log and does the next thing. */
export class TaskLoop {
  readonly #run: RunContext;
  readonly #parts: Parts;
  readonly #merger: BranchMerger;
  readonly #tools: Surroundings["tools"];
  readonly #environmentHash: string;
  #network: TaskNetwork | null = null;

  constructor(run: RunContext, parts: Parts) {
    this.#run = run;
    this.#parts = parts;
    this.#environmentHash = run.repo.environmentHash;
    this.#tools = toolsFor(run.settings.search);
    this.#merger = new BranchMerger(run, parts.git, parts.workspace);
  }

  /** Null when there is more to do. */
  async advance(): Promise<Pause | null> {
    const { journal } = this.#run;
    const step = nextStep(journal.state, journal.ledger);
    switch (step.kind) {
      case "cancel":
        return step.thenContinued ? [cancelledBy(step.by), QUEUED] : [cancelledBy(step.by)];
      case "pause":
        return step.pause;
      case "append":
        await journal.append([step.event]);
        return null;
      case "done":
        await this.#parts.workspace.settle();
        return deliver(
          this.#run,
          { ...this.#parts, merger: this.#merger, network: await this.#currentNetwork() },
          step.summary,
        );
      case "update":
        await this.#merger.updateFromBase();
        return null;
      case "hosts":
        await askForHosts(this.#run, step.request);
        return null;
      case "model":
        return (await heldBack(this.#run)) ?? this.#work(step);
      case "tool":
        return this.#work(step);
    }
  }

  async flush(): Promise<void> {
    await this.#network?.flush();
  }

  async #currentNetwork(): Promise<TaskNetwork> {
    const policy = await policyOf(this.#run);
    this.#network ??= new TaskNetwork(this.#run, policy);
    this.#network.policy = policy;
    return this.#network;
  }

  async #work(step: Extract<NextStep, { kind: "model" | "tool" }>): Promise<Pause | null> {
    const { workspace } = this.#parts;
    if (!this.#run.journal.work.base) return this.#pinBase();
    // Before a sandbox is made, which would hold the new base under the old one's files.
    if (this.#run.journal.work.lacksBase && (await this.#merger.mergeLost())) return null;
    const network = await this.#currentNetwork();
    await this.#tellOfLockedMode(network.policy);
    await workspace.followPolicy();
    if (!workspace.sandbox) return workspace.prepare(network);
    if (this.#run.task.kind === "rehearsal")
      return rehearse(this.#run, { ...this.#parts, network, environmentHash: this.#environmentHash });
    if (step.kind === "model" && (await this.#catchUp())) return null;
    const around = this.#surroundings(workspace.sandbox, network);
    return step.kind === "model" ? takeModelStep(around) : takeToolStep(around, step.call);
  }

  /** The API cannot refuse a mode that the repo's files switch off, or that is switched off later. */
  async #tellOfLockedMode(policy: Policy): Promise<void> {
    const { journal } = this.#run;
    const { mode } = journal.state.options;
    const inForce = policy.modeInForce(mode);
    const message = `The policy switches ${mode} off, so this task runs as ${inForce}.`;
    if (inForce === mode || journal.state.notices.has(journal.mask(message))) return;
    await journal.append([{ type: "notice", data: { level: "info", message } }]);
  }

  /** Brings what the model is about to see up to date with the task's branch. True when the log may have grown. */
  async #catchUp(): Promise<boolean> {
    const { journal, task } = this.#run;
    const text = briefingOnBranch(journal.state.briefing, task.branch);
    if (text === journal.state.briefing)
      return (await this.#merger.mergeForMessage()) || this.#merger.mergeLost();
    await journal.append([{ type: "context.added", data: { kind: "briefing", text } }]);
    return true;
  }

  /** The base is pinned only once its settings can be read, so that a retry sees a mended file. */
  async #pinBase(): Promise<Pause | null> {
    const { journal, signal } = this.#run;
    const mirror = await this.#parts.git.mirror();
    const base = await unlessAborted(mirror.pin(journal.work.requestedBase), signal);
    const files = await readSettingsFiles(mirror, base.settingsCommit);
    if (!files.ok)
      return failWith("settings", `${files.message} The task cannot run without that file's rules.`);
    const notices = [...files.notices, ...noticesOnTrust(files.settings, this.#run.repo)].map(
      (message): NewEvent => ({ type: "notice", data: { level: "info", message } }),
    );
    await journal.append([
      { type: "base.pinned", data: { ...base, fileSettings: files.settings } },
      ...notices,
    ]);
    return null;
  }

  #surroundings(sandbox: Sandbox, network: TaskNetwork): Surroundings {
    const { journal, signal, secrets } = this.#run;
    const { git, models, workspace } = this.#parts;
    return {
      ...{ log: journal, tools: this.#tools, sandbox, network, signal, policy: network.policy },
      ...{ subagent: null, root: WORKSPACE_DIR, addOns: [], offers: (tool) => network.policy.offers(tool) },
      models: models.for(journal.state.options.model),
      variables: { ...workspace.variables, ...secretVariables(secrets, "agent") },
      classifier: models.classifier(this.#run),
      briefing: async (maxChars) => writeBriefing(this.#run, await git.mirror(), maxChars),
      checkpoint: (callId) => this.#checkpoint(sandbox, callId),
    };
  }

  /** Files that cannot be stored would fail every later checkpoint too, so the workspace goes back to the last. */
  async #checkpoint(sandbox: Sandbox, callId: string): ReturnType<Surroundings["checkpoint"]> {
    try {
      await this.flush();
      return await this.#parts.git.checkpoint(sandbox, { cause: "tool", callId });
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      // An abort may have ended git with the other processes. The files are saved again before the lease ends.
      if (this.#run.signal.aborted) return { events: [], blobs: [] };
      await this.#parts.workspace.putAway("discard");
      const message = `A call's changes were undone. ${error.message}`;
      return {
        events: [{ type: "notice", data: { level: "warning", message } }],
        blobs: [],
        undone: error.message,
      };
    }
  }
}
