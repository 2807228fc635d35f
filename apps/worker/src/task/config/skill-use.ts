import type { Addition, Surroundings } from "@nightjar/agent";
import { WORKSPACE_DIR } from "@nightjar/protocol";
import { type AgentConfig, ContextWriter, invoke, type Part, type Skill } from "@nightjar/repo-config";
import type { RunContext } from "../context.ts";
import { policyOf } from "../task-policy.ts";
import { added, roomFor, skillLayers } from "./given.ts";
import { afterHooks, hooksRefusal } from "./inline-hooks.ts";

const COMMAND_TIMEOUT_MS = 120_000;
const SHOWN_OUTPUT_CHARS = 2000;

export type Expansion = Required<Addition> | { problem: string };

/** One use of a skill, by the model or by a person. */
export class SkillUse {
  readonly #run: RunContext;
  readonly #config: AgentConfig;
  readonly #around: Surroundings;
  readonly #skill: Skill;
  readonly #parts: Part[] | string;

  constructor(run: RunContext, config: AgentConfig, around: Surroundings, skill: Skill, args: string) {
    this.#run = run;
    this.#config = config;
    this.#around = around;
    this.#skill = skill;
    this.#parts = invoke(skill, args, run.task.id);
  }

  get commands(): string[] {
    if (typeof this.#parts === "string" || !this.#config.runsInlineCommands) return [];
    return this.#parts.flatMap((part) => ("command" in part ? part.command : []));
  }

  /** Why it cannot be used. All its commands are judged before any runs, and nobody is asked about one. */
  async problem(): Promise<string | null> {
    if (typeof this.#parts === "string") return this.#parts;
    for (const [index, command] of this.commands.entries()) {
      const refusal = (await this.#refusalOf(command)) ?? (await hooksRefusal(this.#around, command, index));
      if (refusal) return `Its command \`${command}\` may not run unasked. ${refusal}`;
    }
    return null;
  }

  /** Only after `problem` has found none. */
  async expand(heading: string): Promise<Expansion> {
    const { log } = this.#around;
    const { allowedTools: allow, disallowedTools: deny } = this.#skill;
    let body = "";
    let index = 0;
    for (const part of typeof this.#parts === "string" ? [] : this.#parts) {
      const filled = "text" in part ? part : await this.#outputOf(part.command, index++);
      if ("problem" in filled) return filled;
      body += filled.text;
    }
    const writer = new ContextWriter(this.#config, roomFor("addition", this.#around));
    writer.addSkillBody(this.#skill, heading, log.mask(body));
    const rules = allow.length + deny.length > 0 ? { allow, deny } : undefined;
    return { text: writer.text, events: [added(writer.items, log, rules)] };
  }

  async #refusalOf(command: string): Promise<string | null> {
    const { policy, log, offers } = this.#around;
    if (!offers("Bash")) return "This agent has no Bash tool.";
    const action = { kind: "shell", tool: "Bash", command, cwd: WORKSPACE_DIR, input: { command } } as const;
    const { mode } = log.state.options;
    const { decision, reason } = policy.judge(action, mode);
    if (decision === "allow") return null;
    const { allowedTools: allow } = this.#skill;
    if (allow.length === 0 || this.#around.subagent) return reason;
    const { trusted } = this.#run.repo;
    const own = { name: "files", settings: { permissions: { allow } }, mayLoosen: trusted } as const;
    const widened = await policyOf(this.#run, [...skillLayers(log, trusted), own]);
    return widened.judge(action, mode).decision === "allow" ? null : reason;
  }

  async #outputOf(command: string, index: number): Promise<{ text: string } | { problem: string }> {
    if (!this.#config.runsInlineCommands)
      return { text: "[The repo's settings switch inline commands off.]" };
    const { sandbox, root: cwd, variables: env, policy, signal, log } = this.#around;
    const timeoutMs = Math.min(policy.timeouts.bashMs ?? COMMAND_TIMEOUT_MS, COMMAND_TIMEOUT_MS);
    const startedAt = performance.now();
    const { exitCode, ending, output } = await sandbox.shell({ command, cwd, env, timeoutMs, signal });
    const isError = ending !== "exited" || exitCode !== 0;
    const text = await afterHooks(this.#around, command, index, {
      result: { isError, text: log.mask(output).replaceAll("\0", "␀").trimEnd() },
      outcome: isError ? "error" : "ok",
      durationMs: Math.round(performance.now() - startedAt),
    });
    if (!isError) return { text };
    const how = ending === "exited" ? `failed with exit code ${exitCode}` : "was stopped before it finished";
    return {
      problem: `Its command \`${command}\` ${how}.\n${text.slice(-SHOWN_OUTPUT_CHARS)}`
        .trimEnd()
        .toWellFormed(),
    };
  }
}
