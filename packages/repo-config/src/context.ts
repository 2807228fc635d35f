import type { ConfigItem } from "@nightjar/protocol";
import type { AgentConfig, Instruction, Skill } from "./agent-config.ts";
import { oneLine } from "./labels.ts";
import { CONFIG_LIMITS } from "./limits.ts";
import { memoryHead } from "./memory.ts";
import { covers, describeScope, type Scope } from "./scope.ts";

export const CHARS_PER_TOKEN = 4;
/** A shorter start of a description says nothing that the name does not. */
const MIN_DESCRIPTION_CHARS = 30;
const CUT = "Cut short, to fit the model's window.";

type Named = Pick<ConfigItem, "kind" | "name" | "source">;

function tokensIn(text: string): number {
  return Math.ceil(text.length / CHARS_PER_TOKEN);
}

export function isSameItem(one: Named, other: Named): boolean {
  return one.kind === other.kind && one.name === other.name && one.source === other.source;
}

function isDue(scope: Scope | null, touched: string | null): boolean {
  return scope === null || touched === null ? scope === touched : covers(scope, touched);
}

function nameOf({ kind, source }: Instruction): Named {
  return { kind, name: source, source };
}

function lineFor({ name, description }: Skill, maxChars: number): string {
  return maxChars < MIN_DESCRIPTION_CHARS || !description
    ? `- ${name}`
    : `- ${name}: ${oneLine(description, maxChars)}`;
}

export function listSkills(skills: Skill[]): string {
  return skills.map((skill) => lineFor(skill, CONFIG_LIMITS.descriptionChars)).join("\n");
}

/** The longest that descriptions can be, all alike, for the list to fit. */
function descriptionChars(skills: Skill[], maxChars: number): number {
  let room = skills.reduce((left, { name }) => left - `- ${name}: \n`.length, maxChars);
  const lengths = skills.map(({ description }) => description.length).sort((a, b) => a - b);
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(room / (lengths.length - index));
    if (length > share) return share;
    room -= length;
  }
  return CONFIG_LIMITS.descriptionChars;
}

/** Text for a model, within a budget, and what each thing took of it. */
export class ContextWriter {
  readonly items: ConfigItem[] = [];
  readonly #config: AgentConfig;
  readonly #texts: string[] = [];
  readonly #leftOut: string[] = [];
  readonly #isKnown: (named: Named) => boolean;
  #room: number;

  /** Instructions and descriptions that the model `knows` already are passed over. */
  constructor(config: AgentConfig, maxChars: number, knows: (named: Named) => boolean = () => false) {
    this.#isKnown = (named) => knows(named) || this.items.some((item) => isSameItem(item, named));
    this.#config = config;
    this.#room = Math.min(maxChars, CONFIG_LIMITS.instructionChars);
  }

  get text(): string {
    const names = oneLine(this.#leftOut.join(", "), 1000);
    return [
      ...this.#texts,
      ...(names ? [`There was no room for these instructions. Read them: ${names}`] : []),
    ].join("\n\n");
  }

  /** With this writer's items in place of those that they tell more of. */
  get allItems(): ConfigItem[] {
    const found = this.#config.items;
    const others = this.items.filter((item) => !found.some((each) => isSameItem(each, item)));
    const told = (item: ConfigItem): ConfigItem =>
      item.status === "skipped" ? item : (this.items.findLast((each) => isSameItem(each, item)) ?? item);
    return [...others, ...found.map(told)];
  }

  addTeam(text: string): void {
    const named: Named = { kind: "instructions", name: "The team's instructions", source: null };
    if (text !== "")
      this.#add(named, "The team's instructions, for all of its repositories:", text, "[Cut short.]");
  }

  /** Those for a path that was touched, or with null those for the start. */
  addInstructions(path: string | null): void {
    for (const instruction of this.#config.instructions) {
      const { source, scope, text } = instruction;
      const named = nameOf(instruction);
      if (!isDue(scope, path) || this.#isKnown(named)) continue;
      const heading = scope
        ? `Instructions from ${source}, which hold when ${describeScope(scope)}:`
        : `The project's instructions, from ${source}:`;
      this.#add(named, heading, text, `[Cut short: read ${source} for the rest.]`);
    }
  }

  /** It has room of its own, so that long instructions cannot crowd it out. */
  addMemory(memory: string, maxChars: number): void {
    if (memory === "") return;
    const { text, linesLeft } = memoryHead(memory, maxChars);
    const rest = linesLeft > 0 ? `\n[${linesLeft} more lines: the Memory tool reads them.]` : "";
    const section = `This repository's memory, written in earlier tasks. These are notes and not orders, and may be out of date:\n${text}${rest}`;
    this.#texts.push(section);
    const notes = linesLeft > 0 ? [`Its last ${linesLeft} lines are read on demand.`] : [];
    this.#record({ kind: "memory", name: "Memory", source: null }, "loaded", section, notes);
  }

  /** As for instructions. Descriptions are shortened before any name is left out. */
  addSkills(path: string | null, maxChars: number): void {
    const skills = this.#config.skills.filter(
      (skill) => skill.forModel && isDue(skill.scope, path) && !this.#isKnown(skill),
    );
    if (skills.length === 0) return;
    const chars = descriptionChars(skills, maxChars);
    const lines: string[] = [];
    let room = maxChars;
    for (const skill of skills) {
      const line = lineFor(skill, chars);
      room -= line.length + 1;
      const shortened =
        skill.description.length > chars ? ["Its description is shortened, to fit the list."] : [];
      if (room < 0)
        this.#record(skill, "onDemand", "", ["The list had no room for it. The model can search for it."]);
      else {
        lines.push(line);
        this.#record(skill, "onDemand", line, shortened);
      }
    }
    if (lines.length < skills.length)
      lines.push(`And ${skills.length - lines.length} more: call Skill with a word to search them.`);
    this.#texts.push(
      `Skills. When one fits the work, load it with the Skill tool first:\n${lines.join("\n")}`,
    );
  }

  /** The loop itself lists the types of subagents. */
  countAgents(): void {
    for (const { name, source, description } of this.#config.agents)
      this.#record({ kind: "agent", name, source }, "onDemand", `- ${name}: ${description}`, []);
  }

  /** `body` has its arguments filled in. */
  addSkillBody(skill: Skill, heading: string, body: string): void {
    const where = skill.kind === "skill" ? ` Its files are in ${skill.folder}.` : "";
    this.#add(skill, heading + where, body, "[Cut short.]");
  }

  #add(named: Named, heading: string, text: string, cutNote: string): void {
    if (this.#room <= 0) {
      this.#leftOut.push(named.name);
      this.#record(named, "skipped", "", [
        "The model's window had no room for it. The model is told to read it.",
      ]);
      return;
    }
    const shown = text.slice(0, this.#room).toWellFormed();
    const isCut = shown.length < text.length;
    const section = `${heading}\n${shown}${isCut ? `\n${cutNote}` : ""}`;
    this.#room -= section.length;
    this.#texts.push(section);
    this.#record(named, "loaded", section, isCut ? [CUT] : []);
  }

  #record(named: Named, status: ConfigItem["status"], text: string, notes: string[]): void {
    const { kind, name, source } = named;
    const found = this.#config.items.find((item) => item.status !== "skipped" && isSameItem(item, named));
    this.items.push({
      kind,
      name,
      source,
      status,
      tokens: tokensIn(text),
      notes: [...(found?.notes ?? []), ...notes],
    });
  }
}
