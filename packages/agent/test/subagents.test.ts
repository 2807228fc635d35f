import { createPolicy } from "@nightjar/policy";
import {
  DEFAULT_TASK_LIMITS,
  type EventData,
  type EventOf,
  folderOf,
  type HookVerdict,
  type Mode,
  type NewEvent,
  NO_USAGE,
  ROOT_AGENT,
  stepEnd,
  type TaskEvent,
  withoutRewound,
} from "@nightjar/protocol";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { nextStep } from "../src/next-step.ts";
import { Agents } from "../src/state/agents.ts";
import type { CallState } from "../src/state/conversation.ts";
import { Ledger } from "../src/state/ledger.ts";
import { judgeWithHooks } from "../src/steps/hook-verdicts.ts";
import { mayHave, narrowed } from "../src/subagents/rights.ts";
import type { PreparedCall } from "../src/tools/tool.ts";

const by = { id: null, name: "Admin" };
const OPTIONS = {
  mode: "default",
  model: "m",
  limits: DEFAULT_TASK_LIMITS,
  approvalTimeoutMinutes: 1,
} as const;
const RULES = { deny: ["Edit(/locked)"], ask: ["Bash(deploy *)"] };
const policy = await createPolicy([{ name: "repo", settings: { permissions: RULES }, mayLoosen: true }]);

type Job = Partial<EventData<"subagent.started">>;

/** A log that is folded afresh for each look at it. Every agent uses the same call ids. */
class Log {
  events: TaskEvent[] = [];

  constructor() {
    this.append(ROOT_AGENT, { type: "task.created", data: { ...OPTIONS, baseBranch: null, by } });
    this.append(ROOT_AGENT, { type: "message.sent", data: { text: "Do it", by } });
  }

  append(agentId: string, event: NewEvent) {
    const seq = this.events.length + 1;
    this.events.push({ ...event, agentId, seq, at: new Date(seq).toISOString(), turn: 1, version: 1 });
  }

  agents(throughSeq = this.events.length) {
    const agents = new Agents(this.events[0] as EventOf<"task.created">);
    for (const event of withoutRewound(this.events.slice(0, throughSeq))) agents.apply(event);
    return agents;
  }

  reply(agentId: string, names: string[]) {
    const calls = names.map((name, index) => ({
      type: "toolCall" as const,
      callId: `${index}`,
      name,
      input: "{}",
    }));
    const reply = { model: "m", readSeq: this.events.length, usage: NO_USAGE, durationMs: 0 };
    this.append(agentId, { type: "model.replied", data: { ...reply, blocks: calls, stopReason: "end" } });
  }

  delegate(parentId: string, callId: string, job: Job = {}) {
    const agentId = `agent-${`${this.events.length}`.padStart(12, "0")}`;
    const plain = { type: "t", description: "", prompt: "Job", system: "", disallowedTools: [] };
    const data = { ...plain, parentId, callId, readOnly: false, skipsInstructions: false, ...job };
    this.append(parentId, {
      type: "tool.started",
      data: { callId, name: "Agent", input: "", allowedBy: "" },
    });
    this.append(agentId, { type: "subagent.started", data });
    return agentId;
  }

  finish(agentId: string, { call: { callId, name } }: CallState) {
    this.append(agentId, {
      type: "tool.finished",
      data: { callId, name, outcome: "ok", text: agentId, durationMs: 0 },
    });
  }
}

/** The last of a line of subagents. */
function below(...jobs: Job[]) {
  const log = new Log();
  jobs.reduce((parentId: string, job) => {
    log.reply(parentId, ["Agent"]);
    return log.delegate(parentId, "0", job);
  }, ROOT_AGENT);
  return log.agents().all.at(-1) ?? expect.unreachable();
}

const edit = (path: string) => ({ kind: "edit", tool: "Edit", path, realPath: path }) as const;
const shell = (command: string) => ({ kind: "shell", tool: "Bash", command, cwd: "/workspace" }) as const;

test("in any order of their steps, agents all end, keep their own results, and are never cut apart", () => {
  const replies = fc.array(fc.array(fc.constantFrom("Agent", "Bash"), { maxLength: 3 }), { maxLength: 8 });
  const play = (script: string[][], picks: number[]) => {
    const log = new Log();
    for (let turn = 0; ; turn++) {
      const due = log.agents().all.map((agent) => ({ agent, step: nextStep(agent, new Ledger()) }));
      const able = due.filter(({ step }) => step.kind !== "idle");
      const { agent, step } =
        able[(picks[turn] ?? 0) % able.length] ?? expect.unreachable("Every agent waits");
      const { agentId, conversation } = agent;
      for (const { result } of conversation.lastStep?.calls ?? [])
        expect(result?.text ?? agentId).toBe(agentId);
      if (step.kind === "model") log.reply(agentId, script.shift() ?? []);
      else if (step.kind === "append") log.append(agentId, step.event);
      else if (step.kind === "collect") log.finish(agentId, step.call);
      else if (step.kind === "tool" && step.call.call.name === "Agent")
        log.delegate(agentId, step.call.call.callId);
      else if (step.kind === "tool") {
        expect(agent.subagents).toEqual([]);
        log.finish(agentId, step.call);
      } else if (agent.job)
        log.append(agentId, { type: "subagent.finished", data: { ok: true, summary: "" } });
      else return log;
    }
  };
  fc.assert(
    fc.property(replies, fc.array(fc.nat(), { minLength: 60 }), (script, picks) => {
      const log = play([...script], picks);
      for (const { seq } of log.events) expect(log.agents(stepEnd(log.events, seq)).all).toHaveLength(1);
    }),
    { seed: 8, numRuns: 40 },
  );
});

describe("a subagent's rights", () => {
  test.each<[Job[], string, boolean]>([
    [[{}], "Write", true],
    [[{}], "AskUserQuestion", false],
    [[{ tools: ["Read"] }, { tools: ["Write"] }], "Write", false],
    [[{ disallowedTools: ["Bash(rm *)"] }, {}], "Bash", false],
    [[{ tools: ["Bash"] }], "KillShell", true],
    [[{ tools: ["Task"] }], "Agent", true],
    [[{}, {}, {}], "Agent", false],
    [[{ tools: ["mcp__db"] }], "mcp__db__query", true],
    [[{ tools: ["mcp__db"] }], "mcp__dbx__query", false],
    [[{ tools: ["mcp__db__query"] }], "CallTool", true],
    [[{ tools: ["Read"] }], "CallTool", false],
  ])("under %j, having %s is %s", (jobs, tool, has) => expect(mayHave(below(...jobs), tool)).toBe(has));

  test("below one that only reads, nothing is changed in any mode", () => {
    const own = narrowed(policy, below({ readOnly: true }, {}));
    const decisions = [edit("/workspace/a"), shell("touch a"), shell("ls")].map(
      (action) => own.judge(action, "bypassPermissions").decision,
    );
    expect(decisions).toEqual(["deny", "deny", "allow"]);
  });

  test("rules on the workspace hold in a worktree", () => {
    const folder = folderOf("agent-0123456789ab");
    const decisions = [
      edit(`${folder}/locked`),
      shell(`echo > ${folder}/locked`),
      edit(`${folder}/.git/config`),
      edit(`${folder}/a`),
    ].map((action) => policy.judge(action, "acceptEdits").decision);
    expect(decisions).toEqual(["deny", "deny", "ask", "allow"]);
  });
});

test.each<[HookVerdict["decision"], Mode, PreparedCall["action"], string]>([
  ["allow", "default", shell("make $(pwd)"), "allow"],
  ["allow", "dontAsk", shell("make"), "allow"],
  ["allow", "default", { kind: "other", tool: "mcp__db__query" }, "allow"],
  ["allow", "default", shell("deploy now"), "ask"],
  ["allow", "default", edit("/workspace/.git/config"), "ask"],
  ["allow", "default", edit("/workspace/locked"), "deny"],
  ["allow", "plan", shell("make"), "deny"],
  ["ask", "bypassPermissions", shell("ls"), "ask"],
  ["ask", "dontAsk", shell("ls"), "deny"],
  ["deny", "bypassPermissions", shell("ls"), "deny"],
])("a hook's %s in %s of %j gives %s", (decision, mode, action, outcome) => {
  const state = { hooks: { PreToolUse: { decision } } } as CallState;
  expect(judgeWithHooks(policy, { action } as PreparedCall, state, mode).decision).toBe(outcome);
});

type Answer = Omit<EventData<"hooks.answered">, "callId">;

test.each<[Answer[], string]>([
  [[{ point: "PreToolUse", stop: "Halt." }], "deny"],
  [[{ point: "PermissionRequest", decision: "allow", stop: "" }], "deny"],
  [[{ point: "PermissionRequest", decision: "allow" }], "allow"],
  [
    [
      { point: "PreToolUse", decision: "ask" },
      { point: "PermissionRequest", decision: "allow" },
    ],
    "ask",
  ],
])("hooks that answer %j give %s, though a message comes in", (answers, outcome) => {
  const log = new Log();
  log.reply(ROOT_AGENT, ["Bash"]);
  for (const answer of answers)
    log.append(ROOT_AGENT, { type: "hooks.answered", data: { ...answer, callId: "0" } });
  log.append(ROOT_AGENT, { type: "message.sent", data: { text: "Also this", by } });
  const state = log.agents().root.conversation.nextCall ?? expect.unreachable();
  const prepared = { action: shell("make") } as PreparedCall;
  expect(judgeWithHooks(policy, prepared, state, "default").decision).toBe(outcome);
});

test.each<[string, NewEvent[]]>([
  [
    "a look that is cancelled",
    [
      { type: "cancel.requested", data: { by } },
      { type: "terminal.closed", data: { terminalId: "t", by, cause: "cancelled", message: "", paths: [] } },
      { type: "task.restored", data: {} },
    ],
  ],
  ["a terminal that no worker survived", []],
])("after %s, a failed task's subagent goes on when it is retried", (_, ending) => {
  const log = new Log();
  log.reply(ROOT_AGENT, ["Agent"]);
  log.delegate(ROOT_AGENT, "0");
  const endedAs = { status: "failed", reason: null } as const;
  const failed: NewEvent = { type: "status.changed", data: endedAs };
  const opened: NewEvent = { type: "terminal.opened", data: { terminalId: "t", by, endedAs } };
  for (const event of [failed, opened, ...ending, failed]) log.append(ROOT_AGENT, event);
  log.append(ROOT_AGENT, { type: "retry.requested", data: { by } });
  expect(log.agents().all.map((agent) => nextStep(agent, new Ledger()).kind)).toEqual(["idle", "model"]);
});
