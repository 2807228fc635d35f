import { posix } from "node:path";
import { asInWorkspace, type Mode } from "@nightjar/protocol";
import { canonicalHost, matchesHost } from "./hosts.ts";
import { judgeFile } from "./judge-file.ts";
import { HostLists, judgeRequest } from "./judge-network.ts";
import { judgeShell } from "./judge-shell.ts";
import { allow, ask, byRule, deny, quote, refuseInPlan, review, runsFreely } from "./judgements.ts";
import { deniedRoots, kernelDeny } from "./kernel-denies.ts";
import type { Action, Judgement, Policy, PolicyLayer } from "./policy.ts";
import { RULE_LISTS } from "./rule.ts";
import { type LayerRule, Rulebook } from "./rulebook.ts";
import { loadGrammar } from "./shell/grammar.ts";
import { matchesStars } from "./wildcards.ts";

const LOCKS = { bypassPermissions: "disableBypassPermissionsMode", auto: "disableAutoMode" } as const;

export async function createPolicy(layers: PolicyLayer[]): Promise<Policy> {
  const grammar = await loadGrammar();
  const book = new Rulebook(layers);
  const hosts = new HostLists(layers, book);
  const modeInForce = (mode: Mode): Mode => {
    if (mode !== "bypassPermissions" && mode !== "auto") return mode;
    return layers.some(({ settings }) => settings.permissions?.[LOCKS[mode]]) ? "acceptEdits" : mode;
  };
  return {
    judge(given: Action, chosen: Mode): Judgement {
      const action = inWorkspace(given);
      const mode = modeInForce(chosen);
      const whole = book.hiding(action.tool) ?? book.forCall("deny", action);
      if (whole) return byRule(whole, action.tool, mode);
      switch (action.kind) {
        case "read":
        case "edit":
          return judgeFile({ ...action, kind: action.kind }, mode, book);
        case "shell":
          return judgeShell(action, mode, book, grammar);
        case "fetch":
          return judgeFetch(action, mode, book);
        case "other":
          return judgeOther(action, mode, book);
      }
    },
    judgeHost: (host, port) => hosts.judge(host, port),
    judgeRequest: (host, port, request) => judgeRequest(host, port, request, book),
    modeInForce,
    denying: (access, path) => kernelDeny(access, path, book),
    deniedPrograms: [...new Set(book.rules.deny.flatMap(({ command }) => command?.wholeProgram ?? []))],
    deniedRoots: deniedRoots(book),
    timeouts: {
      bashMs: shortestMs(layers, "bash"),
      mcpMs: shortestMs(layers, "mcp"),
      fileIoMs: shortestMs(layers, "fileIo"),
    },
    mayRead(path: string): boolean {
      const absolute = asInWorkspace(posix.resolve("/", path));
      return !book.denying("read", absolute) && !book.forPath("ask", "read", absolute);
    },
    offers: (tool) => book.hiding(tool) === undefined,
  };
}

/** A subagent's worktree is a copy of the workspace, and comes under the same rules. */
function inWorkspace(action: Action): Action {
  if (action.kind === "shell")
    return { ...action, command: asInWorkspace(action.command), cwd: asInWorkspace(action.cwd) };
  if (!("path" in action)) return action;
  return { ...action, path: asInWorkspace(action.path), realPath: asInWorkspace(action.realPath) };
}

function shortestMs(layers: PolicyLayer[], key: "bash" | "mcp" | "fileIo"): number | undefined {
  const seconds = layers.flatMap(({ settings }) => settings.permissions?.timeouts?.[key] ?? []);
  return seconds.length === 0 ? undefined : Math.ceil(Math.min(...seconds) * 1000);
}

function judgeFetch(action: Action & { kind: "fetch" }, mode: Mode, book: Rulebook): Judgement {
  const host = canonicalHost(action.host);
  for (const list of ["deny", "ask"] as const) {
    const names = (rule: LayerRule): boolean =>
      !!rule.host && matchesHost(rule.host, host, action.port, true);
    const rule = book.forCall(list, action) ?? book.rules[list].find(names);
    if (rule) return byRule(rule, `Fetching from ${quote(action.host)}`, mode);
  }
  return allow("No rule restricts this fetch. Its host must still be allowed.");
}

function judgeOther(action: Action & { kind: "other" }, mode: Mode, book: Rulebook): Judgement {
  const { tool, subject } = action;
  const namesSubject = ({ tool: ruled, specifier }: LayerRule): boolean =>
    ruled === tool &&
    specifier !== undefined &&
    subject !== undefined &&
    [specifier, specifier.replace(/ \*$/, "")].some((pattern) => matchesStars(pattern, subject));
  if (tool === "AskUserQuestion" && mode === "dontAsk") {
    return deny("This task runs in dontAsk mode, so nobody can be asked. Choose for yourself, and say so.");
  }
  // The plan is put to a person anyway.
  if (tool === "ExitPlanMode") return allow("A plan may always be presented.");
  if (tool === "Memory" && subject !== "read" && mode === "plan")
    return refuseInPlan("This changes the repo's memory.");
  for (const list of RULE_LISTS) {
    const rule = book.forCall(list, action) ?? book.rules[list].find(namesSubject);
    if (rule) return byRule(rule, tool, mode);
  }
  if (action.inSandbox && runsFreely(mode)) return allow(`${tool} runs in the sandbox.`);
  if (tool.startsWith("mcp__") && mode !== "bypassPermissions") {
    return review(mode, `The MCP tool ${tool} needs approval.`, [tool]);
  }
  if (tool === "WebSearch" && mode !== "plan" && !runsFreely(mode)) {
    return ask(mode, "Searching the web needs approval.", [tool]);
  }
  return allow(`${tool} needs no approval.`);
}
