import { hash } from "node:crypto";
import type { AgentLog, HookAnswer, HookOccasion, Hooks, Surroundings } from "@nightjar/agent";
import {
  failure,
  type Hook,
  type HookResult,
  identityOf,
  inWaves,
  isAfterCall,
  Matchers,
  mergeEffects,
} from "@nightjar/hooks";
import type { EventData, HookEffect, HookPoint } from "@nightjar/protocol";
import type { Sandbox } from "@nightjar/sandbox";
import pLimit from "p-limit";
import type { InstallPlugins } from "../repo-programs.ts";
import { BackgroundHooks } from "./background.ts";
import { Conditions } from "./condition.ts";
import { forgetExported } from "./env-file.ts";
import { type HookCall, runHandler } from "./handlers.ts";
import { abandonedRuns, earlierRuns } from "./history.ts";
import { callOf, inputFor, subjectOf } from "./input.ts";
import { runLogged } from "./logged-run.ts";
import type { HookSources } from "./sources.ts";
import { writeTranscript } from "./transcript.ts";
import { seesWorkspacePaths, toWorkspacePaths, toWorktreePaths } from "./worktree-paths.ts";

const AT_ONCE = 16;
/** A hook that takes its sandbox or worker down must not do so for ever. */
const MAX_INTERRUPTIONS = 2;
/** The loop can wait for money at the others. */
const CANNOT_WAIT: HookPoint[] = ["PostToolUse", "PostToolUseFailure", "SessionEnd"];

interface Parts {
  sources: HookSources;
  installPlugins: InstallPlugins;
  findModel: HookCall["findModel"];
}

interface Moment {
  occasion: HookOccasion;
  around: Surroundings;
  earlier: EventData<"hook.finished">[];
  /** The call's input, when an earlier wave has replaced it. */
  rewritten: string | undefined;
}

export class TaskHooks implements Hooks {
  readonly #parts: Parts;
  /** Apart, so that a repo's slow expression cannot change what an admin's matches. */
  readonly #matchers = { repo: new Matchers(), admins: new Matchers() };
  readonly #conditions = new Conditions();
  readonly #background = new BackgroundHooks();
  readonly #seenAgents = new Set<string>();
  readonly #transcribed = new WeakMap<Sandbox, Set<string>>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async listensTo(point: HookPoint, log: AgentLog): Promise<boolean> {
    await this.#closeAbandoned(log);
    return (
      (point === "SessionEnd" && this.#background.count > 0) ||
      (await this.#parts.sources.for(point)).length > 0
    );
  }

  async run(occasion: HookOccasion, around: Surroundings): Promise<HookAnswer | null> {
    const { point } = occasion;
    await this.#closeAbandoned(around.log);
    const subject = subjectOf(occasion, around);
    const hooks = (await this.#parts.sources.for(point))
      .filter(({ source }) => !(source && callOf(occasion)?.isInline))
      .filter(({ matcher, source }) => this.#matchers[source ? "repo" : "admins"].matches(matcher, subject));
    const asksModel = hooks.some(({ handler }) => handler.type === "prompt");
    const pause = asksModel && !CANNOT_WAIT.includes(point) && (await around.heldBack());
    if (pause) return { pause };

    await this.#prepare(hooks, occasion, around);
    const earlier = earlierRuns(around.log, point);
    const repos: HookEffect[] = [];
    const admins: HookEffect[] = [];
    for (const wave of inWaves(hooks)) {
      const moment = { occasion, around, earlier, rewritten: mergeEffects(repos, admins).input };
      (wave[0]?.source ? repos : admins).push(...(await this.#runWave(wave, moment)));
    }
    if (point === "SessionStart") forgetExported(around.sandbox);
    if (point === "SessionEnd") await this.#background.finish();
    if (repos.length + admins.length === 0) return null;
    const { message: _loggedAlready, ...answer } = mergeEffects(repos, admins);
    return answer;
  }

  async #closeAbandoned(log: AgentLog): Promise<void> {
    if (this.#seenAgents.has(log.agentId)) return;
    this.#seenAgents.add(log.agentId);
    const ends = abandonedRuns(log);
    if (ends.length > 0) await log.append(ends);
  }

  /** Writing the whole transcript around every call would cost more with each. */
  async #prepare(hooks: Hook[], occasion: HookOccasion, around: Surroundings): Promise<void> {
    const { sandbox, log } = around;
    const commands = hooks.filter(({ handler }) => handler.type === "command");
    if (commands.some(({ source }) => source?.pluginRoot)) await this.#parts.installPlugins(sandbox);
    const written = this.#transcribed.get(sandbox) ?? new Set();
    if (commands.length === 0 || (callOf(occasion) && written.has(log.agentId))) return;
    await writeTranscript(around);
    this.#transcribed.set(sandbox, written.add(log.agentId));
  }

  /** All have ended, and are logged, before one's lost sandbox is passed on. */
  async #runWave(wave: Hook[], moment: Moment): Promise<HookEffect[]> {
    const inTurn = pLimit(AT_ONCE);
    const runs = wave.map((hook) => inTurn(() => this.#runOne(hook, moment)));
    await Promise.allSettled(runs);
    return (await Promise.all(runs)).filter((effect) => effect !== null);
  }

  async #runOne(hook: Hook, { occasion, around, earlier, rewritten }: Moment): Promise<HookEffect | null> {
    const facts = callOf(occasion);
    const { handler } = hook;
    const fault = handler.if && this.#conditions.problemOf(handler.if);
    if (handler.if && !(facts && (fault || (await this.#conditions.holds(handler.if, facts.action)))))
      return null;
    // The next lease asks again, but not after a call: there the log has to say that the hook did not run.
    if (around.signal.aborted && !isAfterCall(hook.event)) return null;

    const realJson = inputFor(occasion, around, rewritten);
    const isMapped = seesWorkspacePaths(handler);
    const inputJson = isMapped ? toWorkspacePaths(realJson) : realJson;
    const restored = (effect: HookEffect): HookEffect =>
      isMapped && effect.input
        ? { ...effect, input: toWorktreePaths(effect.input, realJson, around.root) }
        : effect;
    const key = hash("sha256", `${identityOf(hook)}${facts?.callId}${inputJson}`).slice(0, 16);
    const runs = earlier.filter((run) => run.key === key);
    const ended = runs.find(({ outcome }) => outcome !== "interrupted");
    const isAsync = handler.type === "command" && handler.async;
    if (ended) return isAsync ? null : restored(ended.effect);

    const refusal =
      (fault && `Its \`if\` rule ${fault}.`) ||
      (runs.length >= MAX_INTERRUPTIONS && `It was interrupted ${runs.length} times, and was not run again.`);
    const run = (signal: AbortSignal): Promise<HookEffect> => {
      const call = { hook, key, inputJson, around, signal, findModel: this.#parts.findModel };
      return runLogged(
        call,
        facts?.callId,
        async (): Promise<HookResult> => (refusal ? failure(hook, refusal) : runHandler(call)),
      );
    };
    if (!isAsync) return restored(await run(around.signal));
    await this.#background.start((ending) => run(AbortSignal.any([around.signal, ending])));
    return null;
  }
}
