import type { GuardedRequest, RuleSource } from "@nightjar/protocol";
import { canonicalHost, type HostPattern, hostEntry, matchesHost, parseHostPattern } from "./hosts.ts";
import { quote } from "./judgements.ts";
import type { HostJudgement, PolicyLayer } from "./policy.ts";
import { matchesRequest } from "./request-pattern.ts";
import { RULE_LISTS } from "./rule.ts";
import { type LayerRule, layerRules, nameRule, type Rulebook, sourceOf } from "./rulebook.ts";

type HostRule = HostPattern & RuleSource;

/** The host lists of all layers, in either spelling. */
export class HostLists {
  readonly #allowed: HostRule[];
  readonly #denied: HostRule[];
  /** Each refuses what is not allowed. The hosts in `own` may still be asked for, if its layer cannot allow them. */
  readonly #strict: (RuleSource & { own: HostRule[] })[];

  constructor(layers: PolicyLayer[], { rules }: Rulebook) {
    this.#allowed = layers.filter(({ mayLoosen }) => mayLoosen).flatMap(allowedBy);
    this.#denied = [...layers.flatMap(deniedBy), ...fetched(rules.deny)];
    this.#strict = layers.flatMap((layer) => {
      const text = strictnessOf(layer);
      return text === null ? [] : { text, layer: layer.name, own: allowedBy(layer) };
    });
  }

  judge(name: string, port: number): HostJudgement {
    const host = canonicalHost(name);
    const shown = hostEntry({ host, port, private: false });
    const refusal = { decision: "deny", allowPrivate: false } as const;
    if (host === "") return { ...refusal, reason: "That is not a valid host name." };
    const denying = this.#denied.find((rule) => matchesHost(rule, host, port, true));
    if (denying)
      return { ...refusal, reason: `${shown} is denied by ${nameRule(denying)}.`, rule: sourceOf(denying) };

    const lists = (rule: HostRule): boolean => matchesHost(rule, host, port, false);
    // Whoever starts a task must not open what another layer has closed.
    const isClosed = this.#strict.some(({ layer, own }) => layer !== "task" && !own.some(lists));
    const allowing = this.#allowed.filter((rule) => lists(rule) && !(isClosed && rule.layer === "task"));
    const marksPrivate = (rule: HostRule): boolean =>
      isAdmins(rule) && rule.host === host && rule.port === port;
    const rule = allowing.find(marksPrivate) ?? allowing[0];
    if (rule) {
      const reason = `${shown} is allowed by ${nameRule(rule)}.`;
      return { decision: "allow", allowPrivate: marksPrivate(rule), reason, rule: sourceOf(rule) };
    }
    const strict = this.#strict.find(({ own }) => !own.some(lists));
    if (!strict)
      return { decision: "unlisted", allowPrivate: false, reason: `${shown} is not an allowed host.` };
    const reason = `${shown} is not an allowed host, and all others are denied by ${nameRule(strict)}.`;
    return { ...refusal, reason, rule: sourceOf(strict) };
  }
}

export function judgeRequest(
  name: string,
  port: number,
  request: GuardedRequest,
  book: Rulebook,
): Omit<HostJudgement, "allowPrivate"> {
  const host = canonicalHost(name);
  const what = quote(`${request.method} ${hostEntry({ host, port, private: false })}${request.path}`);
  const outcomes = {
    deny: ["deny", "is denied by"],
    ask: ["unlisted", "needs approval under"],
    allow: ["allow", "is allowed by"],
  } as const;
  for (const list of RULE_LISTS) {
    const restricts = list !== "allow";
    const names = (rule: LayerRule): boolean =>
      !!rule.request && matchesRequest(rule.request, { ...request, host, port }, restricts);
    const rule =
      book.rules[list].find(names) ?? (restricts ? book.forCall(list, { tool: "Http" }) : undefined);
    const [decision, verb] = outcomes[list];
    if (rule)
      return { decision, reason: `${what} ${verb} the rule ${nameRule(rule)}.`, rule: sourceOf(rule) };
  }
  return { decision: "unlisted", reason: `No rule allows ${what}.` };
}

function isAdmins({ layer }: RuleSource): boolean {
  return layer === "server" || layer === "repo";
}

function isEveryHost(entry: string): boolean {
  return entry.trim() === "*";
}

function strictnessOf({ settings: { permissions, sandbox } }: PolicyLayer): string | null {
  if (permissions?.network?.deny?.some(isEveryHost)) return "network.deny: [*]";
  return sandbox?.network?.strictAllowlist ? "strictAllowlist" : null;
}

function allowedBy(layer: PolicyLayer): HostRule[] {
  const { permissions, sandbox } = layer.settings;
  const listed = [...(sandbox?.network?.allowedDomains ?? []), ...(permissions?.network?.allow ?? [])];
  return [...hostRules(listed, layer.name), ...fetched(layerRules(layer, "allow"))];
}

function deniedBy({ name, settings: { permissions, sandbox } }: PolicyLayer): HostRule[] {
  const named = (permissions?.network?.deny ?? []).filter((entry) => !isEveryHost(entry));
  return hostRules([...(sandbox?.network?.deniedDomains ?? []), ...named], name);
}

function hostRules(entries: string[], layer: RuleSource["layer"]): HostRule[] {
  return entries.flatMap((text) => {
    const pattern = parseHostPattern(text, "leading");
    return typeof pattern === "string" ? [] : { ...pattern, layer, text };
  });
}

function fetched(rules: LayerRule[]): HostRule[] {
  return rules.flatMap(({ host, layer, text }) => (host === undefined ? [] : { ...host, layer, text }));
}
