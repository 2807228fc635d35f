import { type HostPattern, parseHostPattern } from "./hosts.ts";
import type { Action, PolicyLayer } from "./policy.ts";
import { GOVERNED_BY, parseRule, type Rule, type RuleList } from "./rule.ts";
import { matchesStars } from "./wildcards.ts";

type LayerName = PolicyLayer["name"];
export type LayerRule = Rule & { layer: LayerName; list: RuleList };
export type HostRule = HostPattern & { layer: LayerName; text: string };
export type Access = "read" | "edit";

const LAYER_NAMES: Record<LayerName, string> = {
  server: "the server's settings",
  repo: "the repo's settings",
  task: "the task's settings",
  files: "the repo's .claude/settings.json",
};

export function nameRule({ text, layer }: { text: string; layer: LayerName }): string {
  return `${text} in ${LAYER_NAMES[layer]}`;
}

/** The rules of all layers. Malformed ones were refused or reported when they were read, and are skipped. */
export class Rulebook {
  readonly rules: Record<RuleList, LayerRule[]>;
  readonly allowedHosts: HostRule[];
  readonly deniedHosts: HostRule[];

  constructor(layers: PolicyLayer[]) {
    const loosening = layers.filter((layer) => layer.mayLoosen);
    this.rules = {
      deny: layers.flatMap((layer) => rulesOf(layer, "deny")),
      ask: layers.flatMap((layer) => rulesOf(layer, "ask")),
      allow: loosening.flatMap((layer) => rulesOf(layer, "allow")),
    };
    const { deny, allow } = this.rules;
    this.allowedHosts = [
      ...loosening.flatMap((layer) => hostsOf(layer, "allowedDomains")),
      ...fetched(allow),
    ];
    this.deniedHosts = [...layers.flatMap((layer) => hostsOf(layer, "deniedDomains")), ...fetched(deny)];
  }

  /** A rule that covers the call by its tool's name, or by one of its inputs. */
  forCall(list: RuleList, { tool, input = {} }: Pick<Action, "tool" | "input">): LayerRule | undefined {
    return this.rules[list].find((rule) => {
      if (rule.specifier === undefined) return matchesStars(rule.tool, tool);
      if (rule.input === undefined || !matchesStars(rule.tool, tool)) return false;
      const value = input[rule.input.name];
      const isScalar = ["string", "number", "boolean"].includes(typeof value);
      return isScalar && matchesStars(rule.input.value, String(value));
    });
  }

  /** The rule that hides a tool from the model. */
  hiding(tool: string): LayerRule | undefined {
    const governor = GOVERNED_BY.get(tool);
    const whole = (rule: LayerRule): boolean => rule.specifier === undefined && rule.tool === governor;
    return this.forCall("deny", { tool }) ?? this.rules.deny.find(whole);
  }

  /** The Read and Edit rules that bear on an access. What may not be read may not be edited. */
  onPaths(list: RuleList, access: Access): LayerRule[] {
    const tools = access === "read" ? ["Read"] : list === "deny" ? ["Edit", "Read"] : ["Edit"];
    return this.rules[list].filter((rule) => tools.includes(rule.tool));
  }

  forPath(list: RuleList, access: Access, path: string): LayerRule | undefined {
    return this.onPaths(list, access).find((rule) => rule.path?.matches(path) ?? true);
  }
}

function rulesOf({ name, settings }: PolicyLayer, list: RuleList): LayerRule[] {
  return (settings.permissions?.[list] ?? []).flatMap((text) => {
    const rule = parseRule(text, list);
    return typeof rule === "string" ? [] : { ...rule, layer: name, list };
  });
}

function hostsOf({ name, settings }: PolicyLayer, key: "allowedDomains" | "deniedDomains"): HostRule[] {
  return (settings.sandbox?.network?.[key] ?? []).flatMap((text) => {
    const pattern = parseHostPattern(text, "leading");
    return typeof pattern === "string" ? [] : { ...pattern, layer: name, text };
  });
}

function fetched(rules: LayerRule[]): HostRule[] {
  return rules.flatMap(({ host, layer, text }) => (host === undefined ? [] : { ...host, layer, text }));
}
