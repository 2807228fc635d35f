import {
  type AddOn,
  type AgentState,
  announceEnd,
  announceStart,
  awaitsStopHooks,
  closeInterrupted,
  collectSubagent,
  failWith,
  listensTo,
  type NextStep,
  nextStep,
  type Pause,
  type Surroundings,
  takeModelStep,
  takeStopStep,
  takeToolStep,
} from "@nightjar/agent";
import type { Policy } from "@nightjar/policy";
import type { NewEvent } from "@nightjar/protocol";
import { noticesOnTrust } from "@nightjar/repo-config";
import type { Sandbox } from "@nightjar/sandbox";
import { cancelledBy, QUEUED } from "@nightjar/store";
import { heldBack } from "../budgets/gate.ts";
import { unlessAborted } from "../unless-aborted.ts";
import { addOnsFor } from "./add-ons.ts";
import { surroundingsOf } from "./agent-surroundings.ts";
import { askForHosts } from "./ask-for-hosts.ts";
import { BranchMerger } from "./branch-merger.ts";
import { briefingOnBranch } from "./briefing.ts";
import type { RunContext } from "./context.ts";
import { deliver } from "./delivery.ts";
import type { Bench } from "./environment/provision.ts";
import { mayCallAhead, NO_SANDBOX_YET, withHeadStart } from "./head-start.ts";
import { rehearse } from "./rehearsal.ts";
import { readSettingsFiles } from "./repo-files.ts";
import { Scheduler, waitOfAll } from "./subagents/scheduler.ts";
import { Worktrees } from "./subagents/worktrees.ts";
import type { TaskGit } from "./task-git.ts";
import type { TaskModels } from "./task-models.ts";
import { TaskNetwork } from "./task-network.ts";
import { policyOf } from "./task-policy.ts";
import type { TaskWorkspace } from "./task-workspace.ts";
import { takeTerminalStep } from "./terminal/step.ts";

interface Parts {
  git: TaskGit;
  workspace: TaskWorkspace;
  models: TaskModels;
}

type Work = (around: Surroundings) => Promise<Pause | null>;

/** Reads the log and does the next thing. */
export class TaskLoop {
  readonly #run: RunContext;
  readonly #parts: Parts;
  readonly #merger: BranchMerger;
  readonly #worktrees: Worktrees;
  readonly #environmentHash: string;
  #network: TaskNetwork | null = null;
  #addOns: AddOn[] | null = null;
  #isWindingDown = false;

  constructor(run: RunContext, parts: Parts) {
    this.#run = run;
    this.#parts = parts;
    this.#environmentHash = run.repo.environmentHash;
    this.#merger = new BranchMerger(run, parts.git, parts.workspace);
    this.#worktrees = new Worktrees(run, parts.git, parts.workspace);
  }

  /** Null when there is more to do. */
  async advance(): Promise<Pause | null> {
    const { state, ledger, agents } = this.#run.journal;
    if (state.takeOver.open) {
      return takeTerminalStep(this.#run, {
        ...this.#parts,
        network: () => this.#currentNetwork(),
        prepared: (work) => this.#prepared(work),
      });
    }
    if (state.cancel || state.takeOver.rest || state.subagents.length === 0)
      return this.#take(state, nextStep(state, ledger));
    const steps = agents.all.map((agent) => nextStep(agent, ledger));
    // Waiting costs nothing, so no sandbox is made for it.
    return (
      waitOfAll(steps) ??
      this.#withSandbox(() =>
        new Scheduler(this.#run, {
          isReady: async () =>
            !this.#isWindingDown && !state.takeOver.open && this.#parts.workspace.suitsPolicy(),
          take: (agent, step) => this.#take(agent, step),
        }).run(),
      )
    );
  }

  /** Makes `advance` return once the subagents' steps under way have ended. */
  windDown(): void {
    this.#isWindingDown = true;
  }

  /** Before the lease ends. */
  async flush(): Promise<void> {
    await this.#network?.flush();
    await this.#worktrees.settle();
  }

  /** Never rejects. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#addOns?.map((addOn) => addOn.close?.()) ?? []);
  }

  async #take(agent: AgentState, step: NextStep): Promise<Pause | null> {
    const log = this.#run.journal.logOf(agent);
    switch (step.kind) {
      case "cancel":
        return step.thenContinued ? [cancelledBy(step.by), QUEUED] : [cancelledBy(step.by)];
      case "pause":
        return step.pause;
      // `advance` sees to a terminal, once every agent has stopped.
      case "terminal":
      case "idle":
        return null;
      case "append": {
        const { interrupted, event } = step;
        if (interrupted && (await listensTo(await this.#currentAddOns(), "PostToolUseFailure", log)))
          return this.#work(agent, (around) => closeInterrupted(around, interrupted));
        await log.append([event]);
        return null;
      }
      case "done": {
        // A first reply can be in the log though the sandbox never became ready.
        if (!this.#run.journal.work.checkpoint) return this.#prepared(async () => null);
        const { summary } = step;
        if (await awaitsStopHooks(await this.#currentAddOns(), log))
          return this.#work(agent, (around) => takeStopStep(around, summary));
        if (!agent.job) return this.#deliver(summary);
        await log.append([
          { type: "subagent.finished", data: { ok: agent.hooks.stopped === null, summary } },
        ]);
        return null;
      }
      case "update":
        await this.#merger.updateFromBase();
        return null;
      case "hosts": {
        const held = agent.options.mode === "auto" ? await heldBack(this.#run) : null;
        if (!held) await askForHosts(this.#run, step.request, log);
        return held;
      }
      case "model":
        return (await heldBack(this.#run)) ?? this.#takeModelStep(agent);
      case "tool":
        return this.#work(agent, (around) => takeToolStep(around, step.call));
      case "collect":
        return this.#work(agent, (around) =>
          collectSubagent(around, step.call, step.subagent).then(() => null),
        );
    }
  }

  #takeModelStep(agent: AgentState): Promise<Pause | null> {
    const step: Work = async (around) =>
      !agent.job && (await this.#catchUp()) ? null : takeModelStep(around);
    if (this.#run.journal.state.frozen) return this.#work(agent, step);
    return withHeadStart((begin) =>
      this.#withSandbox(step, async () => {
        const { git } = this.#parts;
        if (!(await mayCallAhead(this.#run, git, await this.#currentAddOns()))) return;
        await git.tellOfHidden();
        begin(this.#surroundingsWith(NO_SANDBOX_YET, agent).then(step));
      }),
    );
  }

  async #deliver(summary: string): Promise<Pause | null> {
    const { journal, signal } = this.#run;
    await this.#parts.workspace.settle();
    const parts = { ...this.#parts, merger: this.#merger, network: await this.#currentNetwork() };
    const pause = await deliver(this.#run, parts, summary);
    const isHeard =
      pause && !signal.aborted && (await listensTo(await this.#currentAddOns(), "SessionEnd", journal));
    const around = isHeard && (await this.#surroundings(journal.state));
    if (around) await announceEnd(around);
    return pause;
  }

  async #currentNetwork(): Promise<TaskNetwork> {
    const policy = await policyOf(this.#run);
    this.#network ??= new TaskNetwork(this.#run, policy);
    this.#network.policy = policy;
    return this.#network;
  }

  async #currentAddOns(): Promise<AddOn[]> {
    this.#addOns ??= await addOnsFor(this.#run, this.#parts);
    return this.#addOns;
  }

  /** Null without a sandbox. */
  async #surroundings(agent: AgentState): Promise<Surroundings | null> {
    const { sandbox } = this.#parts.workspace;
    return sandbox && this.#surroundingsWith(sandbox, agent);
  }

  async #surroundingsWith(sandbox: Sandbox, agent: AgentState): Promise<Surroundings> {
    const [network, addOns] = [await this.#currentNetwork(), await this.#currentAddOns()];
    const setting = { ...this.#parts, worktrees: this.#worktrees, network, addOns, sandbox };
    return surroundingsOf(this.#run, setting, agent);
  }

  /** While there are subagents, the sandbox was seen to before any of their steps began. */
  async #work(agent: AgentState, work: Work): Promise<Pause | null> {
    if (this.#run.journal.state.subagents.length === 0) return this.#withSandbox(work);
    const around = await this.#surroundings(agent);
    const start = around && agent.job && (await announceStart(around));
    return start ? start.pause : around && work(around);
  }

  /** Does one thing towards a sandbox that is fit for work or, once there is one, the `work`. */
  async #prepared(
    work: (network: TaskNetwork) => Promise<Pause | null>,
    onFound?: Bench["found"],
  ): Promise<Pause | null> {
    const { workspace } = this.#parts;
    const { journal } = this.#run;
    if (!journal.work.base) return this.#pinBase();
    // Before a sandbox is made, which would hold the new base under the old one's files.
    if (journal.work.lacksBase && (await this.#merger.mergeLost())) return null;
    const network = await this.#currentNetwork();
    await this.#tellOfLockedMode(network.policy);
    await workspace.followPolicy();
    if (!workspace.sandbox) return workspace.prepare(network, onFound);
    await workspace.tellOfMounts();
    return work(network);
  }

  /** As `#prepared`, for the root agent's `work`. */
  #withSandbox(work: Work, onFound?: Bench["found"]): Promise<Pause | null> {
    const { journal, task } = this.#run;
    return this.#prepared(async (network) => {
      if (task.kind === "rehearsal")
        return rehearse(this.#run, { ...this.#parts, network, environmentHash: this.#environmentHash });
      const around = await this.#surroundings(journal.state);
      const start = around && (await announceStart(around));
      return start ? start.pause : around && work(around);
    }, onFound);
  }

  /** The API cannot refuse a mode that the repo's files switch off, or that is switched off later. */
  async #tellOfLockedMode(policy: Policy): Promise<void> {
    const { journal } = this.#run;
    const { mode } = journal.state.options;
    const inForce = policy.modeInForce(mode);
    const message = `The policy switches ${mode} off, so this task runs as ${inForce}.`;
    if (inForce === mode || journal.hasSaid(message)) return;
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
    const { journal, signal, store, lease, task } = this.#run;
    const baseBranch = journal.work.requestedBase;
    // The task that it comes after may have been merged, and its branch deleted, while this one waited.
    const branch = await lease.withRetries(() => store.batchRunner.currentBase({ ...task, baseBranch }));
    const mirror = await this.#parts.git.mirror();
    const base = await unlessAborted(mirror.pin(branch), signal);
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
}
