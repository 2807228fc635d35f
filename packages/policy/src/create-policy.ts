import { posix } from "node:path";
import type { Mode } from "@nightjar/protocol";
import { canonicalHost, hostEntry, matchesHost } from "./hosts.ts";
import { judgeFile } from "./judge-file.ts";
import { judgeShell } from "./judge-shell.ts";
import { allow, ask, byRule, deny, quote } from "./judgements.ts";
import type { Action, HostJudgement, Judgement, Policy, PolicyLayer } from "./policy.ts";
import { RULE_LISTS } from "./rule.ts";
import { type HostRule, type LayerRule, nameRule, Rulebook } from "./rulebook.ts";
import { loadGrammar } from "./shell/grammar.ts";
import { matchesStars } from "./wildcards.ts";

export async function createPolicy(layers: PolicyLayer[]): Promise<Policy> {
  const grammar = await loadGrammar();
  const book = new Rulebook(layers);
  return {
    judge(action: Action, mode: Mode): Judgement {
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
    judgeHost: (host, port) => judgeHost(canonicalHost(host), port, book),
    judgeRequest: (host, _port, { method }) => ({
      decision: "unlisted",
      reason: `No rule allows ${method} to ${host}.`,
    }),
    modeInForce: (mode) => mode,
    denying(access, path) {
      const rule = book.forPath("deny", access, posix.resolve("/", path));
      return rule ? { text: rule.text, layer: rule.layer } : null;
    },
    deniedPrograms: [],
    deniedRoots: [],
    timeouts: {},
    mayRead(path: string): boolean {
      const absolute = posix.resolve("/", path);
      return !book.forPath("deny", "read", absolute) && !book.forPath("ask", "read", absolute);
    },
    offers: (tool) => book.hiding(tool) === undefined,
  };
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
  for (const list of RULE_LISTS) {
    const rule = book.forCall(list, action) ?? book.rules[list].find(namesSubject);
    if (rule) return byRule(rule, tool, mode);
  }
  if (tool.startsWith("mcp__")) return ask(mode, `The MCP tool ${tool} needs approval.`, [tool]);
  return allow(`${tool} needs no approval.`);
}

function judgeHost(host: string, port: number, book: Rulebook): HostJudgement {
  const shown = hostEntry({ host, port, private: false });
  const refusal = (reason: string): HostJudgement => ({ decision: "deny", allowPrivate: false, reason });
  if (host === "") return refusal("That is not a valid host name.");
  const denying = book.deniedHosts.find((rule) => matchesHost(rule, host, port, true));
  if (denying) return refusal(`${shown} is denied by ${nameRule(denying)}.`);

  const allowing = book.allowedHosts.filter((rule) => matchesHost(rule, host, port, false));
  const marksPrivate = (rule: HostRule): boolean =>
    (rule.layer === "server" || rule.layer === "repo") && rule.host === host && rule.port === port;
  const rule = allowing.find(marksPrivate) ?? allowing[0];
  if (rule === undefined) {
    return { decision: "unlisted", allowPrivate: false, reason: `${shown} is not an allowed host.` };
  }
  const reason = `${shown} is allowed by ${nameRule(rule)}.`;
  return { decision: "allow", allowPrivate: marksPrivate(rule), reason };
}
