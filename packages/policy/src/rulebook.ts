import { DEFAULT_SETTINGS, type LayerName, type RuleSource } from "@nightjar/protocol";
import { type Confinement, fileConfinement, programConfinement, usable } from "./confinement.ts";
import { parsePathEntry, parseToolEntry, type Slash } from "./entries.ts";
import type { PathPattern } from "./path-pattern.ts";
import type { Action, PolicyLayer } from "./policy.ts";
import { GOVERNED_BY, parseRule, type Rule, type RuleList } from "./rule.ts";
import type { Spelling } from "./shell/command-pattern.ts";
import { matchesStars } from "./wildcards.ts";

export type LayerRule = Rule & { layer: LayerName; list: RuleList };
export type Access = "read" | "edit";

const LAYER_NAMES: Record<LayerName, string> = {
  server: "the server's settings",
  repo: "the repo's settings",
  task: "the task's settings",
  files: "the repo's .claude/settings.json",
};

export function nameRule({ text, layer }: RuleSource): string {
  return `${text} in ${LAYER_NAMES[layer]}`;
}

export function sourceOf({ text, layer }: RuleSource): RuleSource {
  return { text, layer };
}

/** One that Nightjar comes with, as against one that somebody wrote. */
export function isDefault({ text, layer }: RuleSource): boolean {
  return layer === "server" && !!DEFAULT_SETTINGS.permissions?.deny?.includes(text);
}

/** The rules of all layers, in either spelling. */
export class Rulebook {
  readonly rules: Record<RuleList, LayerRule[]>;
  readonly programLists: Confinement<Spelling>[];
  readonly #fileLists: Record<Access, Confinement<string>[]>;
  readonly #onPaths: Record<RuleList, Record<Access, LayerRule[]>>;
  readonly #exceptions: Record<"server" | "repo", PathPattern[]>;

  constructor(layers: PolicyLayer[]) {
    const gather = (list: RuleList): LayerRule[] =>
      layers
        .filter(({ mayLoosen }) => mayLoosen || list !== "allow")
        .flatMap((layer) => layerRules(layer, list));
    this.rules = { deny: gather("deny"), ask: gather("ask"), allow: gather("allow") };
    const on = (list: RuleList, ...tools: string[]): LayerRule[] =>
      this.rules[list].filter(({ tool }) => tools.includes(tool));
    this.#onPaths = {
      deny: { read: on("deny", "Read"), edit: on("deny", "Edit", "Read") },
      ask: { read: on("ask", "Read"), edit: on("ask", "Edit") },
      allow: { read: on("allow", "Read"), edit: on("allow", "Edit") },
    };
    this.programLists = layers.flatMap((layer) => programConfinement(layer) ?? []);
    this.#fileLists = {
      read: layers.flatMap((layer) => fileConfinement(layer, "read") ?? []),
      edit: layers.flatMap((layer) => fileConfinement(layer, "edit") ?? []),
    };
    this.#exceptions = { server: exceptionsOf(layers, "server"), repo: exceptionsOf(layers, "repo") };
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
    return this.#onPaths[list][access];
  }

  forPath(list: RuleList, access: Access, path: string): LayerRule | undefined {
    return this.onPaths(list, access).find((rule) => this.covers(rule, path));
  }

  covers(rule: LayerRule, path: string): boolean {
    if (rule.path === undefined) return true;
    return rule.path.matches(path) && !(isReadDeny(rule) && this.#isExcepted(rule.layer, path));
  }

  /** The `fileAccess` list that leaves the path out. */
  confining(access: Access, path: string): RuleSource | undefined {
    const { read, edit } = this.#fileLists;
    return (
      (access === "edit" ? edit.find((list) => !list.admits(path)) : undefined) ??
      read.find((list) => !list.admits(path) && !this.#isExcepted(list.layer, path))
    );
  }

  /** The deny rule or the list that keeps the path from an access. */
  denying(access: Access, path: string): RuleSource | undefined {
    return this.forPath("deny", access, path) ?? this.confining(access, path);
  }

  #isExcepted(denier: LayerName, path: string): boolean {
    const names = (pattern: PathPattern): boolean => pattern.matches(path);
    return this.#exceptions.repo.some(names) || (denier === "server" && this.#exceptions.server.some(names));
  }
}

export function isReadDeny({ list, tool }: LayerRule): boolean {
  return list === "deny" && tool === "Read";
}

export function layerRules(layer: PolicyLayer, list: RuleList): LayerRule[] {
  return rulesOf(layer, list).map((rule) => ({ ...rule, layer: layer.name, list }));
}

function rulesOf({ settings: { permissions = {}, sandbox } }: PolicyLayer, list: RuleList): Rule[] {
  const written = usable((permissions[list] ?? []).map((text) => parseRule(text, list)));
  if (list === "ask") return written;
  if (list === "allow") return [...written, ...usable((permissions.allowedTools ?? []).map(parseToolEntry))];
  return [
    ...written,
    ...(permissions.bash?.includes("disabled") ? [{ text: "bash: [disabled]", tool: "Bash" }] : []),
    ...pathDenies("Read", "both", permissions.fileAccess?.deny),
    ...pathDenies("Read", "root", sandbox?.filesystem?.denyRead),
    ...pathDenies("Edit", "root", sandbox?.filesystem?.denyWrite),
  ];
}

function pathDenies(tool: string, slash: Slash, entries: string[] = []): Rule[] {
  return entries.flatMap((text) =>
    usable([parsePathEntry(text, slash, true)])
      .flat()
      .map((path) => ({ text, tool, specifier: text, path })),
  );
}

function exceptionsOf(layers: PolicyLayer[], name: LayerName): PathPattern[] {
  const entries = layers
    .filter((layer) => layer.name === name && layer.mayLoosen)
    .flatMap(({ settings }) => settings.permissions?.readExceptions ?? []);
  return usable(entries.map((entry) => parsePathEntry(entry, "workspace", false))).flat();
}
